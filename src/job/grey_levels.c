#include "src/job/grey_levels.h"

#include "core/element.h"

#include <stdio.h>

int bf_white_of(const bf_contents *input)
{
    if (input->white)
        return input->white;
    return input->type.kind == 'u' && input->type.bytes == 2 ? 65535 : 255;
}

void bf_warn_of_lost_levels(const bf_run *run, const bf_contents *image, const void *pixels,
                            int64_t count)
{
    int white = image->white;
    int64_t clipped = 0, bright = 0, all = bf_contents_elements(image);
    for (int64_t i = 0; i < count; i++) {
        double value = bf_real_at(pixels, i, run->problem.precision);
        clipped += value < -0.5 || value > white + 0.5;
        bright += value > 1.5;
    }
    MPI_Allreduce(MPI_IN_PLACE, &clipped, 1, MPI_INT64_T, MPI_SUM, run->comm);
    MPI_Allreduce(MPI_IN_PLACE, &bright, 1, MPI_INT64_T, MPI_SUM, run->comm);
    char text[BF_WARNING_BYTES] = "";
    if (clipped > all / 20)
        snprintf(
            text, sizeof text,
            "%.0f%% of the pixels lie outside 0 to %d, and are clipped; a .npy file keeps them",
            100.0 * (double)clipped / (double)all, white);
    else if (!bright && white > 1)
        snprintf(text, sizeof text,
                 "no pixel is over 1 on a scale to %d, so the image is black; a .npy file keeps "
                 "fractions",
                 white);
    if (text[0])
        bf_take_event(BIGFFT_WARNING, text, 0, run->events);
}
