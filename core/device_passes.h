/* How a programmable device computes a block in its own memory: by a list of Stockham passes
 * between two buffers, with the block's twiddle and scale fused into them. Nothing here depends on
 * the device's programming interface. */
#ifndef BF_DEVICE_PASSES_H
#define BF_DEVICE_PASSES_H

#include "core/pass.h"
#include "core/shape.h"

/* A device's pass is a bf_pass with four axes that count its DFTs. Its first axis is BF_POINTS. A
 * work-group takes neighbouring indices of the second. */
enum { BF_COLUMNS = 1, BF_DEVICE_AXES = 5, BF_MAX_DEVICE_PASSES = 32 };

typedef struct {
    bf_axis axis[BF_DEVICE_AXES];
    int buffer[BF_SIDES]; /* 0 or 1; each side starts at the beginning of its buffer */
    int64_t twiddle;
    int64_t order; /* 0 for a pass without a twiddle factor */
    bool inverse;
    double scale;
} bf_device_pass;

/* The longest DFTs that a device computes in one pass: of adjacent points, and of any others. A
 * longer DFT takes several passes, whose lengths are at most `factor`. */
typedef struct {
    int64_t row, column, factor;
} bf_longest_dfts;

/* The block starts in buffer 0, and ends in the last pass's target. */
typedef struct {
    int count;
    bf_device_pass pass[BF_MAX_DEVICE_PASSES];
} bf_device_passes;

/* Returns the pass with both sides packed without gaps from address 0, in the same order of axes.
 */
bf_pass bf_dense_pass(const bf_pass *pass);

/* Lists the passes for a dense block. If `shape` has axes, each DFT of the block is a transform of
 * that shape. A prime factor beyond the limits gets a pass of its own. */
void bf_list_device_passes(const bf_pass *dense, const bf_shape *shape, bf_longest_dfts longest,
                           bf_device_passes *list);

#endif
