/* The elements that count are those of the array once it is cut. Its leading axes that are not
 * transformed divide it into blocks, within which several transforms may be interleaved. Each block
 * is cut into parts, and one rank adds up a part, in order, into a sum for each of those
 * transforms. Every rank then adds the parts' sums, in order too. */
#include "src/io/means.h"

#include "mpi/agree.h"

#include <stdlib.h>

/* A block has as many parts of SHORTEST_PART elements or more as leave at most MOST_SUMS sums. */
enum { SHORTEST_PART = 1 << 16, MOST_SUMS = 1 << 19, CHUNK = 1 << 15 };

typedef struct {
    bf_padding cut; /* with no axis longer than the file's */
    int64_t blocks, block_length, interleaved;
    int64_t parts, part_length;
    long double *sums; /* [block][part][interleaved transform][real and imaginary] */
} summation;

static summation divide(const bf_padding *padding)
{
    summation self = {.cut = *padding, .blocks = 1, .block_length = 1, .interleaved = 1};
    bool leading = true;
    for (int a = 0; a < padding->axes; a++) {
        int64_t length = self.cut.length[a] = bf_min(padding->length[a], padding->stored[a]);
        leading &= !padding->transformed[a];
        *(leading ? &self.blocks : &self.block_length) *= length;
        self.interleaved *= leading || padding->transformed[a] ? 1 : length;
    }
    int64_t most_parts = MOST_SUMS / (self.blocks * self.interleaved);
    self.parts = bf_max(bf_min(self.block_length / SHORTEST_PART, most_parts), 1);
    self.part_length = bf_ceil_div(self.block_length, self.parts);
    return self;
}

/* Adds a range of complex elements to their sums, a run within one row and one part at a time. */
static void add_elements(const summation *self, bf_range range, const double *values)
{
    int64_t width = self->cut.length[self->cut.axes - 1];
    int64_t step = bf_mean_stride(&self->cut, self->cut.axes - 1);
    for (int64_t index = range.begin, count; index < range.end; index += count) {
        int64_t block = index / self->block_length, within = index % self->block_length;
        int64_t column = index % width, part = block * self->parts + within / self->part_length;
        int64_t transform = bf_first_mean_of_row(&self->cut, index / width) + step * column;
        long double *sum =
            self->sums + 2 * (part * self->interleaved + transform % self->interleaved);
        count = bf_min(bf_min(range.end - index, width - column),
                       self->part_length - within % self->part_length);
        const double *run = values + 2 * (index - range.begin);
        if (step) {
            for (int64_t i = 0; i < 2 * count; i++)
                sum[i] += run[i];
            continue;
        }
        long double re = sum[0], im = sum[1];
        for (int64_t i = 0; i < count; i++) {
            re += run[2 * i];
            im += run[2 * i + 1];
        }
        sum[0] = re;
        sum[1] = im;
    }
}

/* The first element of a part, where the parts of all blocks are counted together. */
static int64_t start_of_part(const summation *self, int64_t part)
{
    return part / self->parts * self->block_length +
           bf_min(part % self->parts * self->part_length, self->block_length);
}

static bf_status add_own_parts(const summation *self, bf_stored_array stored, MPI_Comm comm,
                               bf_means_progress progress)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    bf_range all = {0, self->blocks * self->parts};
    bf_range parts = bf_part(all, bf_ceil_div(all.end, ranks), rank);
    bf_range own = {start_of_part(self, parts.begin), start_of_part(self, parts.end)};
    double *values = malloc(2 * sizeof *values * CHUNK);
    bf_status status = values ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffer");
    for (int64_t done = 0; done < bf_length(own) && !status; done += CHUNK) {
        bf_range chunk = bf_part(own, CHUNK, done / CHUNK);
        progress.report(progress.context, (double)done / (double)bf_length(own));
        status =
            bf_padding_read(&self->cut, stored, chunk, (bf_element_kind){BF_DOUBLE, 2}, values);
        if (!status)
            add_elements(self, chunk, values);
    }
    free(values);
    return status;
}

static void divide_sums(const summation *self, double *means)
{
    int64_t reals = 2 * self->interleaved, count = self->block_length / self->interleaved;
    for (int64_t block = 0; block < self->blocks; block++) {
        for (int64_t real = 0; real < reals; real++) {
            long double sum = 0;
            for (int64_t part = 0; part < self->parts; part++)
                sum += self->sums[(block * self->parts + part) * reals + real];
            means[block * reals + real] = (double)(sum / count);
        }
    }
}

bf_status bf_find_means(bf_padding *padding, bf_stored_array stored, MPI_Comm comm,
                        bf_means_progress progress)
{
    summation self = divide(padding);
    int64_t reals = 2 * self.blocks * self.interleaved;
    self.sums = calloc((size_t)(reals * self.parts), sizeof *self.sums);
    padding->means = malloc((size_t)reals * sizeof *padding->means);
    bf_status status = self.sums && padding->means
                           ? add_own_parts(&self, stored, comm, progress)
                           : bf_fail(BF_NO_MEMORY, "cannot allocate the table of means");
    if (!(status = bf_agree(comm, status))) {
        /* Each sum is zero on all ranks but one, so this rounds nothing. */
        MPI_Allreduce(MPI_IN_PLACE, self.sums, (int)(reals * self.parts), MPI_LONG_DOUBLE, MPI_SUM,
                      comm);
        divide_sums(&self, padding->means);
    }
    free(self.sums);
    return status;
}
