/* Passes that only copy or transpose their elements. Source and target do not overlap. */
#ifndef BF_MOVE_H
#define BF_MOVE_H

#include "core/pass.h"

enum { BF_MOVE_SCRATCH_ELEMENTS = 24 * 1024 };

/* A move, cut into boxes that each fit a thread's scratch. The pass's axes are reordered: the
 * points are the axis along which the target is written, and the lanes are the axis along which the
 * source is read, if that is a different one. */
typedef struct {
    bf_pass pass;
    bool transposes, streams;
    int64_t edge[BF_AXES], boxes;
    int64_t element_bytes;
} bf_move;

bf_move bf_move_of(const bf_pass *pass, bf_precision precision);
void bf_move_box(const bf_move *move, int64_t box, const void *source, void *target, void *scratch);

#endif
