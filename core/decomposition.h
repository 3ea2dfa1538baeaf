/* A decomposition lists the passes by which one engine computes a block of DFTs that it cannot take
 * as they are. The CPU does a long DFT as several short ones. A device of a fixed length gets its
 * operands gathered into staging memory, and has its results combined from there. The planner makes
 * the decompositions. */
#ifndef BF_DECOMPOSITION_H
#define BF_DECOMPOSITION_H

#include "core/pass.h"
#include "core/shape.h"

typedef enum { BF_BLOCK_SOURCE, BF_BLOCK_TARGET, BF_STAGING } bf_block_memory;

enum { BF_NO_AXIS = -1, BF_MAX_SUBPASSES = BF_MAX_AXES };

/* One of those passes, described for a single DFT of the block. In the block's source and target,
 * its strides count the points of that DFT, wherever they lie. */
typedef struct {
    bf_pass pass;
    bf_block_memory memory[BF_SIDES];
    /* The axes of the pass that take the block's lanes and its batch. A pass that has no axis free
     * for one of them is run once for each of its indices. */
    int lanes_axis, batch_axis;
    int64_t
        twiddle_factor; /* the pass adds this multiple of the block's twiddle index to its own */
    bool is_last;       /* it applies the block's scale, and may use streaming stores */
} bf_subpass;

/* A device's decomposition has these passes. The device itself runs the second. The third is left
 * out where the second leaves the finished DFTs in the target. */
enum { BF_GATHER, BF_DEVICE_DFT, BF_COMBINE };

typedef struct {
    int64_t device_length; /* of the device's DFTs, or 0 for the CPU */
    int64_t staging;       /* the elements of the staging buffer that each DFT of the block takes */
    bool lanes_adjacent;   /* in the staging buffer; otherwise each DFT's points are */
    int subpasses;
    bf_subpass subpass[BF_MAX_SUBPASSES];
} bf_decomposition;

/* A block is the unit of work that an engine takes: a slice of a pass, and its memory. */
typedef struct {
    bf_pass pass;
    /* If this has axes, each DFT of the pass is a transform of this shape, in row-major order. */
    bf_shape shape;
    const void *source;
    void *target;
    const bf_decomposition *decomposition; /* one for each kind of engine that needs one */
    int decompositions;
    bool staged; /* the target is staging memory, in which the devices themselves work */
} bf_block;

/* The most indices of each axis that a block has. A block has whole DFTs, so that of BF_POINTS is
 * not used. */
typedef struct {
    int64_t length[BF_AXES];
} bf_block_size;

/* Returns the first block of a pass. */
bf_pass bf_first_block(const bf_pass *pass, bf_block_size size);

/* The block's decomposition for a device of this length, or for the CPU if that is 0. Null if there
 * is none. */
const bf_decomposition *bf_find_decomposition(const bf_block *block, int64_t device_length);

/* How often a subpass runs for a block; and the block that it is in one of those runs. */
int64_t bf_subpass_runs(const bf_subpass *subpass, const bf_block *block);
bf_block bf_subpass_block(const bf_decomposition *decomposition, int subpass, const bf_block *block,
                          void *staging, int64_t run);

#endif
