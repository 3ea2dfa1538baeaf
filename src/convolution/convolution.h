/* The public convolution: its geometry, its circular convolution, and what moves the operands to
 * and from the padded arrays. */
#ifndef BF_CONVOLUTION_H
#define BF_CONVOLUTION_H

#include "src/convolution/circular.h"
#include "src/convolution/geometry.h"
#include "src/convolution/planes.h"
#include "src/convolution/window.h"

/* Executes one of a convolution's transforms in place of bigfft_execute. */
typedef bf_status bf_transform_hook(bigfft_plan *plan, void *input, void *output, void *context);

struct bigfft_convolution {
    bigfft_options options;
    MPI_Comm comm; /* MPI_COMM_NULL for a serial convolution */
    int rank, ranks;
    bf_geometry geometry;
    int64_t *borders[BF_OPERANDS]; /* between the ranks' planes */

    bf_circular circular;
    bf_roots weights; /* for a right-angle convolution */
    /* Unless the method is overlap-save: this rank's planes of the padded array, which it fills and
     * empties in so many chunks of so many planes. All ranks have the same two numbers. */
    bf_range own;
    int64_t chunks, chunk_planes;
    bf_plane_exchange exchange;
    bf_array_window *windows; /* one for each block of a round */
    int64_t workspace_bytes;
    char *text;

    bool has_kernel, planning_inverse;
    int64_t transforms_done, transforms_due; /* in the call under way, for its progress */
    bf_phases phases;                        /* since the kernel was set */
    bf_transform_hook *hook;                 /* null, unless a job verifies the transforms */
    void *hook_context;
};

/* Sets `text`, once there are plans. Returns false if memory runs out. */
bool bf_write_convolution_text(bigfft_convolution *self);

static inline int64_t bf_operand_element_bytes(const bigfft_convolution *self)
{
    return bf_element_bytes((bf_precision)self->options.precision) / (self->options.real ? 2 : 1);
}

/* An operand whose share on this rank is `data`. Only a circular convolution's input is periodic.
 */
static inline bf_planes bf_operand_planes(const bigfft_convolution *self, int side,
                                          const void *data)
{
    const bf_geometry *geometry = &self->geometry;
    return (bf_planes){.borders = self->borders[side],
                       .plane_bytes = bf_plane_elements(geometry->axes, geometry->length[side]) *
                                      bf_operand_element_bytes(self),
                       .periodic = side == BIGFFT_INPUT &&
                                   self->options.convolution_mode == BIGFFT_CIRCULAR,
                       .data = (char *)data};
}

#endif
