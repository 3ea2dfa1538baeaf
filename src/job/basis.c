/* With the logical length M, sample j and bin k have the phase (j + a) (k + b) / M. The offsets a
 * and b are the distances of the first sample and the first bin from their mirrors. */
#include "src/job/basis.h"

__extension__ typedef unsigned __int128 wide_product;

/* The offsets are doubled, which makes them integers. */
static const struct {
    int sample_offset, bin_offset;
    bool sine;
} bases[BF_AXIS_KINDS] = {
    [BF_DCT1] = {0, 0, false}, [BF_DCT2] = {1, 0, false}, [BF_DCT3] = {0, 1, false},
    [BF_DCT4] = {1, 1, false}, [BF_DST1] = {2, 2, true},  [BF_DST2] = {1, 2, true},
    [BF_DST3] = {2, 1, true},  [BF_DST4] = {1, 1, true}};

/* The phase is reduced exactly, in integers. A sine is a cosine that lags by a quarter turn. */
long double bf_basis_phase(const bf_shape *shape, int axis, int64_t sample, int64_t bin)
{
    bf_axis_kind kind = shape->kind[axis];
    int64_t turn = 4 * bf_logical_length(kind, shape->length[axis]);
    wide_product product =
        (wide_product)(2 * sample + bases[kind].sample_offset) * (2 * bin + bases[kind].bin_offset);
    return (long double)(int64_t)(product % turn) / turn - (bases[kind].sine ? 0.25L : 0);
}

/* The mirrors are at 0 and M / 2. */
bf_edges bf_edges_of_axis(const bf_shape *shape, int axis, bool spectrum)
{
    bf_axis_kind kind = shape->kind[axis];
    if (!bf_is_cosine_or_sine(kind) && !(spectrum && kind == BF_REAL_DFT))
        return (bf_edges){-1, -1};
    int offset = spectrum ? bases[kind].bin_offset : bases[kind].sample_offset;
    int64_t last = bf_axis_length(shape, axis, spectrum) - 1;
    bool ends_on_mirror = 2 * last + offset == bf_logical_length(kind, shape->length[axis]);
    return (bf_edges){offset == 0 ? 0 : -1, ends_on_mirror ? last : -1};
}
