/* Passes that only move their elements. Source and target do not overlap. */
#ifndef BF_MOVE_H
#define BF_MOVE_H

#include "core/pass.h"

enum { BF_MOVE_SCRATCH_ELEMENTS = 24 * 1024 };

/* A move, cut into boxes that each fit the scratch. Its axes are renamed: the points are the axis
 * along which the target is written, and the lanes the one along which the source is read, unless
 * that is the same. */
typedef struct {
    bf_pass pass;
    bool transposes, streams;
    int64_t edge[BF_AXES], boxes;
    int64_t element_bytes;
} bf_move;

bf_move bf_move_of(const bf_pass *pass, bf_precision precision);
void bf_move_box(const bf_move *move, int64_t box, const void *source, void *target, void *scratch);

#endif
