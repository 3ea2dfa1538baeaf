/* How a convolution becomes circular convolutions of padded arrays. This is computed from sizes
 * alone, without MPI.
 *
 * The output is a part of the full convolution. The padded arrays are only so long that what wraps
 * around lands outside that part. A correlation multiplies by the conjugate of the kernel's
 * spectrum, so its kernel is never reversed, and only the offsets differ. */
#ifndef BF_GEOMETRY_H
#define BF_GEOMETRY_H

#include "core/box.h"
#include "core/status.h"
#include "src/api/options.h"

/* The input, the output and the kernel, which are numbered as in bigfft_side. */
enum { BF_OPERANDS = BIGFFT_KERNEL + 1 };

typedef enum {
    BF_WHOLE, /* all ranks transform one padded array together */
    /* The same for a real series, whose padded samples are weighted so that they make half as many
     * complex points (window.h). It needs no real split, and so no natural order. */
    BF_RIGHT_ANGLE,
    /* The first axis is cut into blocks, which overlap by the kernel's length less one. Each rank
     * transforms the blocks of its own output, a batch of them in each round. */
    BF_OVERLAP_SAVE
} bf_convolution_method;

typedef struct {
    int axes;
    int64_t length[BF_OPERANDS][BF_MAX_AXES];
    int64_t start[BF_MAX_AXES]; /* the output's first index in the full convolution */

    bf_convolution_method method;
    int64_t padded[BF_MAX_AXES]; /* the lengths of the padded array, or of one block */
    /* Position p of the padded array stands for index p + offset of an operand. */
    int64_t offset[BF_OPERANDS][BF_MAX_AXES];

    /* A rank transforms `blocks` blocks in each of `rounds` rounds, and each block gives `step`
     * planes of the output. Both counts are 1 unless the method is overlap-save. */
    int64_t blocks, rounds, step;
} bf_geometry;

/* Checks the shapes against the options' mode, and gives the lengths and the start. */
bf_status bf_geometry_of(int axes, const int64_t *input, const int64_t *kernel,
                         const bigfft_options *options, bf_geometry *geometry);

/* Fills in the rest. `share` is the most planes of the output that a rank has, and `round_points`
 * the most points that it should transform in one round. */
void bf_choose_padding(bf_geometry *geometry, const bigfft_options *options, int ranks,
                       int64_t share, int64_t round_points);

/* The elements that one index of the first axis stands for. */
static inline int64_t bf_plane_elements(int axes, const int64_t *length)
{
    int64_t elements = 1;
    for (int a = 1; a < axes; a++)
        elements *= length[a];
    return elements;
}

#endif
