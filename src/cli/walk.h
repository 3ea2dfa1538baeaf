/* Takes a distributed array piece by piece, to fill it or to look at it. Files are in natural
 * order, so for them the pieces of another layout are put together from all ranks. */
#ifndef BF_WALK_H
#define BF_WALK_H

#include "core/status.h"
#include "src/cli/view.h"

typedef struct {
    bool natural;    /* pieces are ranges of indices, and otherwise of local positions */
    bool by_columns; /* those indices count column by column */
    bool fills;
    bf_status (*visit)(const void *context, const bf_array_view *array, bf_range piece, void *data);
    const void *context;
} bf_walker;

/* Collective. Shows its progress. */
bf_status bf_walk(const bf_array_view *array, const bf_walker *walker);

#endif
