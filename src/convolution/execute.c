/* The public calls that transform a convolution's kernel, and that convolve an input with it. */
#include "mpi/agree.h"
#include "src/api/plan.h"
#include "src/convolution/convolution.h"

#include <omp.h>

/* Consecutive planes in each of some blocks of the padded array. The first of them stands for the
 * operand's plane `first`, and each block for `step` planes more than the one before. */
typedef struct {
    char *data;
    int64_t planes, blocks, step, first;
    int64_t position; /* of the first plane, in the whole padded array */
} stretch;

static int threads_of(const bigfft_convolution *self)
{
    return bigfft_plan_threads(self->circular.forward);
}

static bf_dense_array dense_array(char *data, int64_t planes, const int64_t *length)
{
    bf_dense_array array = {.data = data};
    memcpy(array.length, length, sizeof array.length);
    array.length[0] = planes;
    return array;
}

/* Some planes of the padded array. Its rows may end in the room for their last bin. */
static bf_dense_array padded_array(const bigfft_convolution *self, char *data, int64_t planes)
{
    bf_dense_array array = dense_array(data, planes, self->geometry.padded);
    int64_t *row = &array.length[self->geometry.axes - 1];
    *row += self->circular.forward->options.padded_rows ? 2 - *row % 2 : 0;
    return array;
}

static int64_t padded_plane_bytes(const bigfft_convolution *self)
{
    return bf_plane_elements(self->geometry.axes, padded_array(self, NULL, 1).length) *
           bf_operand_element_bytes(self) * (self->geometry.method == BF_RIGHT_ANGLE ? 2 : 1);
}

static char *block_of(const bigfft_convolution *self, const stretch *where, int64_t block)
{
    return where->data + block * self->geometry.padded[0] * padded_plane_bytes(self);
}

static void copy_windows(const bigfft_convolution *self, const stretch *where, bool pads)
{
    const bf_weights weights = {&self->weights, where->position,
                                (bf_precision)self->options.precision, threads_of(self)};
    if (self->geometry.method != BF_RIGHT_ANGLE)
        bf_copy_windows(self->windows, where->blocks, self->geometry.axes,
                        bf_operand_element_bytes(self), threads_of(self));
    else if (pads)
        bf_weigh_window(self->windows, &weights);
    else
        bf_unweigh_window(self->windows, &weights);
}

/* The operand's planes within `limit` that a stretch stands for. */
static bf_range planes_of(const stretch *where, bf_range limit)
{
    int64_t end = where->first + (where->blocks - 1) * where->step + where->planes;
    return bf_intersect((bf_range){where->first, end}, limit);
}

/* Collective. Fills a stretch with the operand's planes within `limit`, and otherwise with 0. */
static void pad(bigfft_convolution *self, int side, const void *data, bf_range limit,
                const stretch *where)
{
    const bf_geometry *geometry = &self->geometry;
    const bf_planes operand = bf_operand_planes(self, side, data);
    const bf_range planes = planes_of(where, limit);
    char *fetched = bf_fetch_planes(&self->exchange, &operand, planes);
    bf_phases_charge(&self->phases, "wait");
    for (int64_t block = 0; block < where->blocks; block++) {
        bf_array_window *window = &self->windows[block];
        window->target = padded_array(self, block_of(self, where, block), where->planes);
        window->source = dense_array(fetched, bf_length(planes), geometry->length[side]);
        memcpy(window->offset, geometry->offset[side], sizeof window->offset);
        window->offset[0] = where->first + block * where->step - planes.begin;
    }
    copy_windows(self, where, true);
    bf_phases_charge(&self->phases, "pad");
}

/* Collective. Stores what a stretch has of the output's planes within `limit`. */
static void crop(bigfft_convolution *self, void *data, bf_range limit, const stretch *where)
{
    const bf_geometry *geometry = &self->geometry;
    const bf_planes output = bf_operand_planes(self, BIGFFT_OUTPUT, data);
    const bf_range planes = planes_of(where, limit);
    char *place = bf_place_of_planes(&self->exchange, &output, planes);
    for (int64_t block = 0; block < where->blocks; block++) {
        bf_array_window *window = &self->windows[block];
        bf_range part = bf_part(planes, where->planes, block);
        window->target = dense_array(place + (part.begin - planes.begin) * output.plane_bytes,
                                     bf_length(part), geometry->length[BIGFFT_OUTPUT]);
        window->source = padded_array(self, block_of(self, where, block), where->planes);
        for (int a = 1; a < geometry->axes; a++)
            window->offset[a] = -geometry->offset[BIGFFT_OUTPUT][a];
        window->offset[0] = planes.begin - where->first;
    }
    copy_windows(self, where, false);
    bf_phases_charge(&self->phases, "crop");
    bf_deliver_planes(&self->exchange, &output, planes);
    bf_phases_charge(&self->phases, "wait");
}

static bf_range all_planes(const bigfft_convolution *self, int side)
{
    return (bf_range){0, self->geometry.length[side][0]};
}

/* Collective. Pads the input or the kernel to the whole of `padded`, or crops that to the output. A
 * complex point of a right-angle convolution stands for a sample in each half of the array. */
static void move_whole(bigfft_convolution *self, int side, const void *data, char *padded)
{
    const bf_geometry *geometry = &self->geometry;
    int halves = geometry->method == BF_RIGHT_ANGLE ? 2 : 1;
    for (int64_t chunk = 0; chunk < self->chunks; chunk++) {
        bf_range planes = bf_part(self->own, self->chunk_planes, chunk);
        stretch where = {.data =
                             padded + (planes.begin - self->own.begin) * padded_plane_bytes(self),
                         .planes = bf_length(planes),
                         .blocks = 1};
        for (int half = 0; half < halves; half++) {
            where.position = planes.begin + half * geometry->padded[0] / 2;
            where.first = where.position + geometry->offset[side][0];
            if (side == BIGFFT_OUTPUT)
                crop(self, (void *)data, all_planes(self, side), &where);
            else
                pad(self, side, data, all_planes(self, side), &where);
        }
    }
}

static bf_status transform(bigfft_convolution *self, bigfft_plan *plan, void *input, void *output)
{
    bf_phases *phases = &self->phases;
    bf_status status = self->hook ? self->hook(plan, input, output, self->hook_context)
                                  : (bf_status)bigfft_execute(plan, input, output);
    for (int phase = 0; phase < bigfft_phase_count(plan); phase++)
        bf_phases_add(phases, bigfft_phase_name(plan, phase), bigfft_phase_seconds(plan, phase));
    phases->mark = omp_get_wtime();
    phases->exchanges += bigfft_exchanges(plan);
    phases->sent_bytes += bigfft_sent_bytes(plan);
    phases->sent_messages += bigfft_sent_messages(plan);
    self->transforms_done++;
    return status;
}

/* Convolves the padded array with the kernel, where it lies. */
static bf_status convolve_padded(bigfft_convolution *self)
{
    const bf_circular *circular = &self->circular;
    bf_status status = transform(self, circular->forward, circular->samples, circular->spectrum);
    if (status)
        return status;
    bf_circular_multiply(circular, self->geometry.blocks, self->options.correlate,
                         self->options.scale / bigfft_round_trip_factor(circular->forward));
    bf_phases_charge(&self->phases, "multiply");
    return transform(self, circular->inverse, circular->spectrum, circular->samples);
}

static bf_status convolve_whole(bigfft_convolution *self, const void *input, void *output)
{
    move_whole(self, BIGFFT_INPUT, input, self->circular.samples);
    bf_status status = convolve_padded(self);
    if (!status)
        move_whole(self, BIGFFT_OUTPUT, output, self->circular.samples);
    return status;
}

/* A rank fetches only those planes of the input that reach its own output. */
static bf_status convolve_blocks(bigfft_convolution *self, const void *input, void *output)
{
    const bf_geometry *geometry = &self->geometry;
    const bf_planes result = bf_operand_planes(self, BIGFFT_OUTPUT, output);
    const bf_range own = bf_planes_of_rank(&result, self->rank);
    int64_t offset = geometry->offset[BIGFFT_INPUT][0], step = geometry->step;
    int64_t overlap = bf_length(own) ? geometry->padded[0] - step : 0;
    bf_range needed = {own.begin + offset, own.end + offset + overlap};
    if (!bf_operand_planes(self, BIGFFT_INPUT, input).periodic)
        needed = bf_intersect(needed, all_planes(self, BIGFFT_INPUT));
    char *samples = self->circular.samples;
    char *kept = samples - geometry->offset[BIGFFT_OUTPUT][0] * padded_plane_bytes(self);
    bf_status status = BF_OK;
    for (int64_t round = 0; round < geometry->rounds && !status; round++) {
        int64_t first = own.begin + round * geometry->blocks * step;
        pad(self, BIGFFT_INPUT, input, needed,
            &(stretch){samples, geometry->padded[0], geometry->blocks, step, first + offset, 0});
        if (!(status = convolve_padded(self)))
            crop(self, output, own, &(stretch){kept, step, geometry->blocks, step, first, 0});
    }
    return status;
}

static int64_t share_bytes(const bigfft_convolution *self, int side)
{
    const bf_planes operand = bf_operand_planes(self, side, NULL);
    return bf_length(bf_planes_of_rank(&operand, self->rank)) * operand.plane_bytes;
}

static bf_status check_array(const bigfft_convolution *self, int side, const void *array)
{
    if (array || !share_bytes(self, side))
        return BF_OK;
    return bf_fail(BF_INVALID, "an array is null on rank %d", self->rank);
}

static bf_status check_arrays(const bigfft_convolution *self, const void *input, const void *output)
{
    uintptr_t read = (uintptr_t)share_bytes(self, BIGFFT_INPUT), from = (uintptr_t)input;
    uintptr_t written = (uintptr_t)share_bytes(self, BIGFFT_OUTPUT), to = (uintptr_t)output;
    if (!self->has_kernel)
        return bf_fail(BF_INVALID, "the convolution has no kernel yet; set it first");
    bf_status status = check_array(self, BIGFFT_INPUT, input);
    if (status || (status = check_array(self, BIGFFT_OUTPUT, output)))
        return status;
    if (read && written && from < to + written && to < from + read)
        return bf_fail(BF_INVALID, "the input and the output of a convolution must not overlap");
    return BF_OK;
}

static void begin_call(bigfft_convolution *self, int64_t transforms)
{
    self->transforms_done = 0;
    self->transforms_due = transforms;
    self->phases.mark = omp_get_wtime();
}

int bigfft_convolution_set_kernel(bigfft_convolution *convolution, const void *kernel)
{
    bigfft_convolution *self = convolution;
    if (!self)
        return bf_fail(BF_INVALID, "the convolution is null");
    bf_status status = bf_agree(self->comm, check_array(self, BIGFFT_KERNEL, kernel));
    if (status)
        return status;
    const bf_circular *circular = &self->circular;
    char *padded = circular->forward->problem.in_place ? circular->kernel : circular->samples;
    bf_phases_start(&self->phases);
    begin_call(self, 1);
    if (self->geometry.method == BF_OVERLAP_SAVE) {
        int64_t block = self->geometry.padded[0];
        pad(self, BIGFFT_KERNEL, kernel, all_planes(self, BIGFFT_KERNEL),
            &(stretch){padded, block, self->geometry.blocks, block, 0, 0});
    } else {
        move_whole(self, BIGFFT_KERNEL, kernel, padded);
    }
    status = transform(self, circular->forward, padded, circular->kernel);
    self->has_kernel = !status;
    return status;
}

int bigfft_convolution_execute(bigfft_convolution *convolution, const void *input, void *output)
{
    if (!convolution)
        return bf_fail(BF_INVALID, "the convolution is null");
    bf_status status = bf_agree(convolution->comm, check_arrays(convolution, input, output));
    if (status)
        return status;
    begin_call(convolution, 2 * convolution->geometry.rounds);
    return convolution->geometry.method == BF_OVERLAP_SAVE
               ? (int)convolve_blocks(convolution, input, output)
               : (int)convolve_whole(convolution, input, output);
}
