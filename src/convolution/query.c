/* What a convolution says about itself. */
#include "src/convolution/convolution.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_lengths(FILE *stream, const char *before, int axes, const int64_t *length)
{
    for (int a = 0; a < axes; a++)
        fprintf(stream, "%s%" PRId64, a ? " x " : before, length[a]);
}

bool bf_write_convolution_text(bigfft_convolution *self)
{
    const bf_geometry *geometry = &self->geometry;
    size_t size;
    FILE *stream = open_memstream(&self->text, &size);
    if (!stream)
        return false;
    if (geometry->method == BF_OVERLAP_SAVE)
        fprintf(stream, "Overlap-save: each rank has %" PRId64 " x %" PRId64 " blocks",
                geometry->rounds, geometry->blocks);
    print_lengths(stream, geometry->method == BF_OVERLAP_SAVE ? " of " : "One padded array of ",
                  geometry->axes, geometry->padded);
    fprintf(stream, "%s.\nForward:\n%sInverse:\n%s",
            geometry->method == BF_RIGHT_ANGLE ? " reals, as half as many complex points" : "",
            bigfft_plan_text(self->circular.forward), bigfft_plan_text(self->circular.inverse));
    return fclose(stream) == 0;
}

int bigfft_convolution_shape(const bigfft_convolution *convolution, int side, int64_t *shape)
{
    if (side < 0 || side >= BF_OPERANDS)
        return 0;
    const bf_geometry *geometry = &convolution->geometry;
    memcpy(shape, geometry->length[side], (size_t)geometry->axes * sizeof *shape);
    return geometry->axes;
}

int bigfft_convolution_box(const bigfft_convolution *convolution, int side, int64_t *start,
                           int64_t *count)
{
    int dimensions = bigfft_convolution_shape(convolution, side, count);
    if (!dimensions)
        return 0;
    memset(start, 0, (size_t)dimensions * sizeof *start);
    start[0] = convolution->borders[side][convolution->rank];
    count[0] = convolution->borders[side][convolution->rank + 1] - start[0];
    return dimensions;
}

int64_t bigfft_convolution_workspace_bytes(const bigfft_convolution *convolution)
{
    return convolution->workspace_bytes;
}

const char *bigfft_convolution_text(const bigfft_convolution *convolution)
{
    return convolution->text;
}
