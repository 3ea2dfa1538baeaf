#include "src/convolution/geometry.h"

#include "core/factors.h"
#include "src/api/checks.h"

#include <inttypes.h>

/* A block is at least BLOCK_IN_KERNELS times as long as the kernel, so that most of it is kept.
 * Fewer than FEW_BLOCKS blocks are shortened, so that the last one is not mostly padding. */
enum {
    BLOCK_IN_KERNELS = 4,
    LEAST_BLOCK_POINTS = 2048,
    LEAST_BLOCK_PLANES = 32,
    LONGEST_BLOCK = 1 << 30,
    FEW_BLOCKS = 16
};

static bf_status check_shape(const char *name, int axes, const int64_t *length,
                             const bigfft_options *options)
{
    bf_shape shape;
    bf_status status = bf_check_shape(axes, length, options, &shape);
    return status ? bf_fail(status, "the %s's shape is wrong: %s", name, bf_message()) : BF_OK;
}

/* As in SciPy, an axis on which either array has one element suits any mode but the circular. */
static bf_status check_mode(const bf_geometry *geometry, int mode)
{
    const int64_t *input = geometry->length[BIGFFT_INPUT],
                  *kernel = geometry->length[BIGFFT_KERNEL];
    int longer = -1, shorter = -1;
    for (int a = 0; a < geometry->axes; a++) {
        if (mode == BIGFFT_CIRCULAR && kernel[a] > input[a])
            return bf_fail(BF_INVALID,
                           "a circular convolution needs a kernel that is no longer than the "
                           "input, but axis %d has %" PRId64 " against %" PRId64
                           "; exchange the two, or pad the input",
                           a, kernel[a], input[a]);
        if (bf_min(input[a], kernel[a]) > 1 && kernel[a] != input[a])
            *(kernel[a] > input[a] ? &longer : &shorter) = a;
    }
    if (mode == BIGFFT_VALID && longer >= 0 && shorter >= 0)
        return bf_fail(BF_INVALID,
                       "the mode 'valid' needs one array to fit within the other, but the kernel "
                       "is the longer on axis %d and the shorter on axis %d; use full or same",
                       longer, shorter);
    return BF_OK;
}

/* The indices of the full convolution that the output has on one axis. */
static bf_range kept_indices(int64_t input, int64_t kernel, const bigfft_options *options)
{
    switch (options->convolution_mode) {
    case BIGFFT_FULL:
        return (bf_range){0, input + kernel - 1};
    case BIGFFT_SAME:
        return (bf_range){(kernel - 1) / 2, (kernel - 1) / 2 + input};
    case BIGFFT_VALID:
        return (bf_range){bf_min(input, kernel) - 1, bf_max(input, kernel)};
    default:
        return options->correlate ? (bf_range){kernel - 1, kernel - 1 + input}
                                  : (bf_range){0, input};
    }
}

bf_status bf_geometry_of(int axes, const int64_t *input, const int64_t *kernel,
                         const bigfft_options *options, bf_geometry *geometry)
{
    if (options->convolution_mode < BIGFFT_FULL || options->convolution_mode > BIGFFT_CIRCULAR)
        return bf_fail(BF_INVALID, "a convolution's mode must be BIGFFT_FULL, BIGFFT_SAME, "
                                   "BIGFFT_VALID or BIGFFT_CIRCULAR");
    bf_status status;
    if ((status = check_shape("input", axes, input, options)) ||
        (status = check_shape("kernel", axes, kernel, options)))
        return status;
    *geometry = (bf_geometry){.axes = axes};
    for (int a = 0; a < axes; a++) {
        bf_range kept = kept_indices(input[a], kernel[a], options);
        geometry->length[BIGFFT_INPUT][a] = input[a];
        geometry->length[BIGFFT_KERNEL][a] = kernel[a];
        geometry->length[BIGFFT_OUTPUT][a] = bf_length(kept);
        geometry->start[a] = kept.begin;
    }
    status = check_mode(geometry, options->convolution_mode);
    return status ? status : check_shape("output", axes, geometry->length[BIGFFT_OUTPUT], options);
}

/* Sets the offsets of one axis, and returns the least length to which it can be padded. The ends of
 * a long kernel may never reach the output, and are then left out. */
static int64_t place_operands(bf_geometry *geometry, const bigfft_options *options, int a)
{
    int64_t input = geometry->length[BIGFFT_INPUT][a], kernel = geometry->length[BIGFFT_KERNEL][a],
            output = geometry->length[BIGFFT_OUTPUT][a], start = geometry->start[a];
    if (options->convolution_mode == BIGFFT_CIRCULAR)
        return input;
    bf_range taps =
        bf_intersect((bf_range){0, kernel}, (bf_range){start - (input - 1), start + output});
    int64_t before = start - taps.begin, after = taps.end - 1 - start;
    geometry->offset[BIGFFT_KERNEL][a] = options->correlate ? kernel - taps.end : taps.begin;
    geometry->offset[BIGFFT_INPUT][a] = options->correlate ? -after : 0;
    geometry->offset[BIGFFT_OUTPUT][a] = options->correlate ? 0 : -before;
    return bf_max(before + output, input + after);
}

/* Takes overlap-save if the kernel is short beside a rank's share, unless a lone rank would have a
 * single block. A kernel of one plane needs no transform along the first axis. */
static void try_overlap_save(bf_geometry *geometry, bool correlate, int ranks, int64_t share,
                             int64_t round_points)
{
    int64_t overlap = geometry->length[BIGFFT_KERNEL][0] - 1;
    if (BLOCK_IN_KERNELS * overlap > share || geometry->axes == BF_MAX_AXES)
        return;
    int64_t block = geometry->axes == 1 ? LEAST_BLOCK_POINTS : overlap ? LEAST_BLOCK_PLANES : 1;
    while (block < BLOCK_IN_KERNELS * overlap)
        block *= 2;
    int64_t count = bf_ceil_div(share, block - overlap);
    if (count < FEW_BLOCKS)
        block = bf_next_fast_length(bf_ceil_div(share, count) + overlap);
    if ((ranks == 1 && count == 1) || block > LONGEST_BLOCK)
        return;
    int64_t fitting = round_points / (block * bf_plane_elements(geometry->axes, geometry->padded));
    geometry->method = BF_OVERLAP_SAVE;
    geometry->padded[0] = block;
    geometry->step = block - overlap;
    geometry->rounds = bf_ceil_div(count, bf_max(fitting, 1));
    geometry->blocks = bf_ceil_div(count, geometry->rounds);
    geometry->offset[BIGFFT_KERNEL][0] = 0;
    geometry->offset[BIGFFT_INPUT][0] = geometry->start[0] - overlap;
    geometry->offset[BIGFFT_OUTPUT][0] = correlate ? 0 : -overlap;
}

void bf_choose_padding(bf_geometry *geometry, const bigfft_options *options, int ranks,
                       int64_t share, int64_t round_points)
{
    bool circular = options->convolution_mode == BIGFFT_CIRCULAR;
    bool right_angle = options->real && geometry->axes == 1 && !circular;
    geometry->method = right_angle ? BF_RIGHT_ANGLE : BF_WHOLE;
    geometry->blocks = geometry->rounds = 1;
    for (int a = 0; a < geometry->axes; a++) {
        int64_t least = place_operands(geometry, options, a);
        geometry->padded[a] = circular      ? least
                              : right_angle ? 2 * bf_next_fast_length(bf_ceil_div(least, 2))
                                            : bf_next_fast_length(least);
    }
    try_overlap_save(geometry, options->correlate, ranks, share, round_points);
}
