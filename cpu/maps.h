/* The passes that work element by element, as bf_operation defines them. */
#ifndef BF_MAPS_H
#define BF_MAPS_H

#include "cpu/tile.h"

void bf_map(const bf_tile *tile, bf_precision precision);

#endif
