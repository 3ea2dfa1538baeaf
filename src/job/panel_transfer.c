#include "src/job/panel_transfer.h"

#include "core/copy.h"
#include "core/element.h"
#include "core/first_failure.h"
#include "core/sweep.h"
#include "sixstep/plan/file_regions.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    BLOCK_BYTES = 512 << 10,
    /* A block has at least so many neighbours in the array, so that a transposition moves whole
     * cache lines. */
    LEAST_NEIGHBOURS = 16
};

/* One thread's part in a transfer. */
typedef struct {
    const bf_panel_files *files;
    bf_side side;
    bf_element_kind kind;
    bool in_scratch;
    char *buffer; /* holds a block in the order of the file, without gaps */
    bf_probe_sums sums;
    uint64_t checksum;
    int64_t tasks; /* in the regions so far */
    bf_first_failure *failure;
} mover;

static int64_t volume_of(const bf_file_region *region)
{
    int64_t volume = 1;
    for (int a = 0; a < region->axes; a++)
        volume *= region->count[a];
    return volume;
}

/* The axis along which the array's elements are closest. */
static int inner_axis(const bf_file_region *region)
{
    int inner = region->axes - 1;
    for (int a = inner - 1; a >= 0; a--)
        if (region->count[a] > 1 &&
            (region->count[inner] == 1 ||
             llabs(region->array_stride[a]) < llabs(region->array_stride[inner])))
            inner = a;
    return inner;
}

/* The number of elements that lie side by side with these strides. */
static int64_t run_length(const bf_file_region *region, const int64_t *stride)
{
    int64_t run = 1;
    for (int a = region->axes - 1; a >= 0 && (region->count[a] == 1 || stride[a] == run); a--)
        run *= region->count[a];
    return run;
}

/* The offset, by these strides, of the element with this row-major number. */
static int64_t offset_of(const bf_file_region *region, const int64_t *stride, int64_t number)
{
    int64_t offset = 0;
    for (int a = region->axes - 1; a >= 0; number /= region->count[a--])
        offset += number % region->count[a] * stride[a];
    return offset;
}

/* ---- Between the buffer and the array ---- */

/* Copies elements times the powers of a root of unity, whose exponents rise by `step`. */
static inline __attribute__((always_inline)) void
copy_twiddled(const bf_panel_files *files, bf_precision precision, void *to, int64_t to_stride,
              const void *from, int64_t from_stride, int64_t count, int64_t exponent, int64_t step)
{
    double sign = files->plan->problem.inverse ? -1 : 1;
    for (int64_t i = 0; i < count; i++) {
        bf_complex x = bf_element_at(from, i * from_stride, precision);
        bf_complex w = bf_root_minus_one(&files->roots, exponent + i * step);
        bf_complex change = bf_times(x, (bf_complex){w.re, sign * w.im});
        bf_set_element(to, i * to_stride, precision,
                       (bf_complex){x.re + change.re, x.im + change.im});
    }
}

static void conjugate_buffer(const mover *self, int64_t count)
{
    bf_precision precision = self->kind.precision;
    for (int64_t i = 1; i < 2 * count; i += 2)
        bf_set_real(self->buffer, i, precision, -bf_real_at(self->buffer, i, precision));
}

/* Copies the line along an axis that starts at these indices of a block. */
static void copy_line(const mover *self, const bf_file_region *block, const int64_t *buffer_stride,
                      const int64_t *index, int axis)
{
    int64_t size = bf_kind_bytes(self->kind), count = block->count[axis];
    int64_t in_array = block->array_stride[axis], in_buffer = buffer_stride[axis];
    char *array = self->files->array + block->array_origin * size, *buffer = self->buffer;
    for (int a = 0; a < block->axes; a++) {
        array += index[a] * block->array_stride[a] * size;
        buffer += index[a] * buffer_stride[a] * size;
    }
    const int *digit = block->twiddle_axis;
    int64_t a = block->twiddle_first[0] + index[digit[0]],
            b = block->twiddle_first[1] + index[digit[1]];
    int64_t step = axis == digit[0] ? b : axis == digit[1] ? a : 0;
    if (self->side == BF_TARGET)
        bf_copy_run(buffer, in_buffer * size, array, in_array * size, count, size);
    else if (!block->twiddled)
        bf_copy_run(array, in_array * size, buffer, in_buffer * size, count, size);
    else if (self->kind.precision == BF_DOUBLE)
        copy_twiddled(self->files, BF_DOUBLE, array, in_array, buffer, in_buffer, count, a * b,
                      step);
    else
        copy_twiddled(self->files, BF_SINGLE, array, in_array, buffer, in_buffer, count, a * b,
                      step);
}

static void copy_block(const mover *self, const bf_file_region *block)
{
    int64_t index[BF_MAX_AXES] = {0}, buffer_stride[BF_MAX_AXES] = {0}, volume = 1;
    for (int a = block->axes - 1; a >= 0; volume *= block->count[a--])
        buffer_stride[a] = volume;
    int inner = inner_axis(block);
    if (block->conjugated && self->side == BF_SOURCE)
        conjugate_buffer(self, volume);
    for (int64_t line = 0; line < volume; line += block->count[inner]) {
        copy_line(self, block, buffer_stride, index, inner);
        for (int a = block->axes - 1; a >= 0 && (a == inner || ++index[a] == block->count[a]); a--)
            index[a] = 0;
    }
    if (block->conjugated && self->side == BF_TARGET)
        conjugate_buffer(self, volume);
}

/* ---- Between memory and the file ---- */

/* Each word of four bytes counts times an odd number that tells its place in the file. */
BF_SWEEP static uint64_t checksum_of(const char *data, bf_range bytes)
{
    uint64_t sum = 0;
    uint32_t first = (uint32_t)(bytes.begin / 2 + 1);
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < bf_length(bytes) / 4; i++) {
        uint32_t word;
        memcpy(&word, data + 4 * i, sizeof word);
        sum += (uint64_t)word * (first + 2 * (uint32_t)i);
    }
    return sum;
}

static bf_status transfer_run(mover *self, bf_range run, char *data, bool probes)
{
    const bf_panel_files *files = self->files;
    const bf_range bytes = bf_scaled(run, bf_kind_bytes(self->kind));
    bool reads = self->side == BF_SOURCE;
    bf_status status = BF_OK;
    if (self->in_scratch && reads) {
        status = bf_file_read(files->scratch, bytes.begin, data, bf_length(bytes));
    } else if (self->in_scratch) {
        status = bf_file_write(files->scratch, bytes.begin, data, bf_length(bytes));
        bf_file_start_flushing(files->scratch, bytes.begin, bf_length(bytes));
    } else if (reads) {
        status = bf_input_read(files->input, run, self->kind, data);
    } else if (files->output) {
        status = bf_output_write(files->output, run, self->kind.precision, data);
    }
    if (!status && self->in_scratch)
        self->checksum += checksum_of(data, bytes);
    else if (!status && probes && files->probe)
        bf_probe_run(&files->probe[self->side], run, data, &self->sums);
    return status;
}

/* A block whose runs lie in the array as they do in the file needs no buffer. */
static bf_status transfer_block(mover *self, const bf_file_region *block)
{
    int64_t run = run_length(block, block->file_stride), volume = volume_of(block);
    bool unbuffered =
        !block->conjugated && !block->twiddled && run_length(block, block->array_stride) >= run;
    bf_status status = BF_OK;
    if (!unbuffered && self->side == BF_TARGET)
        copy_block(self, block);
    for (int64_t done = 0; done < volume && !status; done += run) {
        int64_t first = block->file_origin + offset_of(block, block->file_stride, done);
        int64_t place =
            unbuffered ? block->array_origin + offset_of(block, block->array_stride, done) : done;
        char *data =
            (unbuffered ? self->files->array : self->buffer) + place * bf_kind_bytes(self->kind);
        status = transfer_run(self, (bf_range){first, first + run}, data, !block->repeated);
    }
    if (!unbuffered && self->side == BF_SOURCE && !status)
        copy_block(self, block);
    return status;
}

/* The first block of a region, which has runs as long as fit. */
static bf_file_region first_block(const bf_file_region *region, int64_t elements)
{
    bf_file_region block = *region;
    int inner = inner_axis(region);
    for (int a = 0; a < block.axes; a++)
        block.count[a] = a == inner ? bf_min(region->count[a], LEAST_NEIGHBOURS) : 1;
    for (int a = block.axes - 1; a >= 0; a--) {
        int64_t others = volume_of(&block) / block.count[a];
        block.count[a] = bf_min(region->count[a], elements / others);
    }
    return block;
}

static bf_file_region block_of(const bf_file_region *region, const bf_file_region *first,
                               int64_t number)
{
    bf_file_region block = *region;
    for (int a = block.axes - 1; a >= 0; a--) {
        int64_t parts = bf_ceil_div(region->count[a], first->count[a]);
        bf_range part = bf_part((bf_range){0, region->count[a]}, first->count[a], number % parts);
        block.count[a] = bf_length(part);
        block.file_origin += part.begin * block.file_stride[a];
        block.array_origin += part.begin * block.array_stride[a];
        for (int digit = 0; digit < 2; digit++)
            block.twiddle_first[digit] += block.twiddle_axis[digit] == a ? part.begin : 0;
        number /= parts;
    }
    return block;
}

/* All threads visit every region, and share its blocks. */
static void transfer_region(const bf_file_region *region, void *context)
{
    mover *self = context;
    const bf_file_region first = first_block(region, BLOCK_BYTES / bf_kind_bytes(self->kind));
    int64_t blocks = 1;
    for (int a = 0; a < region->axes; a++)
        blocks *= bf_ceil_div(region->count[a], first.count[a]);
#pragma omp for schedule(dynamic) nowait
    for (int64_t number = 0; number < blocks; number++) {
        const bf_file_region block = block_of(region, &first, number);
        if (self->buffer && !bf_follows_failure(self->failure, self->tasks + number))
            bf_note_status(self->failure, self->tasks + number, transfer_block(self, &block));
    }
    self->tasks += blocks;
}

static mover mover_of(const bf_panel_files *files, bf_side side)
{
    const bf_out_of_core_plan *plan = files->plan;
    return (mover){
        .files = files,
        .side = side,
        .kind = {plan->problem.precision, bf_sweep_has_reals(plan, files->sweep, side) ? 1 : 2},
        .in_scratch = bf_is_scratch_side(plan, files->sweep, side)};
}

bf_status bf_transfer_panel(const bf_panel_files *files, bf_side side, int64_t panel,
                            bf_panel_sums *sums)
{
    bf_first_failure failure = {0};
    pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
#pragma omp parallel num_threads(files->threads)
    {
        mover self = mover_of(files, side);
        self.failure = &failure;
        const bf_aligned_buffer buffer = bf_aligned_buffer_allocate(BLOCK_BYTES);
        if (!(self.buffer = buffer.data))
            bf_note_status(&failure, 0, bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffer"));
        bf_visit_file_regions(files->plan, files->sweep, side, panel, &files->held[side],
                              transfer_region, &self);
        pthread_mutex_lock(&adding);
        bf_add_probe_sums(&sums->probes[side], &self.sums);
        sums->scratch_checksum += side == BF_TARGET ? self.checksum : -self.checksum;
        pthread_mutex_unlock(&adding);
        free(buffer.block);
    }
    return bf_first_status(&failure);
}

static void read_region_ahead(const bf_file_region *region, void *context)
{
    const mover *self = context;
    int64_t run = run_length(region, region->file_stride), size = bf_kind_bytes(self->kind);
    for (int64_t done = 0; done < volume_of(region); done += run) {
        int64_t first = region->file_origin + offset_of(region, region->file_stride, done);
        if (self->in_scratch)
            bf_file_read_ahead(self->files->scratch, first * size, run * size);
        else
            bf_input_read_ahead(self->files->input, (bf_range){first, first + run});
    }
}

void bf_read_panel_ahead(const bf_panel_files *files, int64_t panel)
{
    mover self = mover_of(files, BF_SOURCE);
    bf_visit_file_regions(files->plan, files->sweep, BF_SOURCE, panel, &files->held[BF_SOURCE],
                          read_region_ahead, &self);
}

bf_status bf_flush_panels(const bf_panel_files *files)
{
    if (bf_is_scratch_side(files->plan, files->sweep, BF_TARGET))
        return bf_file_flush(files->scratch);
    return files->output ? bf_file_flush(&files->output->file) : BF_OK;
}
