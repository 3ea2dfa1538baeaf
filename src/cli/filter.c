/* Both transforms are complex and in place, on whole rows, and both are verified. They are reported
 * as one run. */
#include "src/cli/filter.h"

#include "core/element.h"
#include "mpi/agree.h"
#include "src/cli/console.h"
#include "src/cli/report.h"
#include "src/io/fatal.h"

#include <stdlib.h>
#include <string.h>

enum { FORTH, BACK, WAYS };

typedef struct {
    const bf_settings *settings;
    bf_input input;
    int outputs;
    bf_output output[2], *image, *spectrum; /* the last two are null unless asked for */
    bf_meter meter;
    bf_job job[WAYS];
    bf_benchmark_case way[WAYS];
    double seconds;
    bf_range rows; /* of this rank */
} filter;

static bf_status open_output(filter *self, bf_partial which, const char *path, int parts, int white)
{
    const bf_job *job = self->job;
    bf_contents contents = {
        .format = bf_format_of(path),
        .type = {'f', (int)bf_element_bytes(job->task.precision) / 2, parts, false},
        .dimensions = 2,
        .rows = job->task.rows,
        .columns = job->task.length,
        .white = white};
    if (contents.format != BF_NPY && (contents.format != BF_PGM || parts == 2))
        return bf_fail(BF_INVALID, "cannot write %s to '%s'; name a *.npy%s file",
                       parts == 2 ? "complex numbers" : "an image", path,
                       parts == 2 ? "" : " or *.pgm");
    bf_output *output = &self->output[self->outputs++];
    *(which == BF_DATA_FILE ? &self->image : &self->spectrum) = output;
    return bf_output_create(output, job->comm, which, path, contents, &self->input);
}

static bf_status open_image(filter *self)
{
    const bf_contents *input = &self->input.contents;
    int white = input->white                                        ? input->white
                : input->type.kind == 'u' && input->type.bytes == 2 ? 65535
                                                                    : 255;
    return open_output(self, BF_DATA_FILE, self->settings->output, input->type.parts, white);
}

static bf_status open_files(filter *self, bf_job *job)
{
    bf_settings plain = *self->settings;
    plain.output = NULL;
    bf_status status = bf_input_open(&self->input, job->comm, bf_input_request_of(&plain));
    if (status)
        return status;
    status = bf_task_of(&plain, &self->input.contents, &job->task);
    if (!status && (!job->task.planar || job->task.real))
        status =
            bf_fail(BF_INVALID, "'%s' is not an image; name a PGM or a 2-D .npy file", plain.input);
    if (!(status = bf_agree(job->comm, status)) && plain.spectrum)
        status = open_output(self, BF_SPECTRUM_FILE, plain.spectrum, 1, 255);
    return status || !self->settings->output ? status : open_image(self);
}

static bf_status prepare(filter *self)
{
    bf_status status = bf_case_plan(&self->way[FORTH], &self->job[FORTH]);
    if (status)
        return status;
    self->job[FORTH].source.threads = bigfft_plan_threads(self->way[FORTH].plan);
    self->job[BACK] = self->job[FORTH];
    self->job[BACK].task.inverse = true;
    if (self->image)
        status = bf_case_plan(&self->way[BACK], &self->job[BACK]);
    for (int way = 0; way < WAYS && self->way[way].plan && !status; way++)
        status = bf_case_allocate(&self->way[way], &self->job[way], self->way);
    if (status)
        return status;
    const bigfft_plan *plan = self->way[FORTH].plan;
    int64_t columns = self->job->task.length, first = bigfft_global_index(plan, BIGFFT_OUTPUT, 0);
    self->rows =
        (bf_range){first / columns, (first + bigfft_local_count(plan, BIGFFT_OUTPUT)) / columns};
    bf_console_flush_warnings();
    return BF_OK;
}

static bf_status transform(filter *self, int way)
{
    bf_benchmark_case *contender = &self->way[way];
    const bf_job *job = &self->job[way];
    bf_probes probes, *before = self->settings->verify == BF_VERIFY_NONE ? NULL : &probes;
    bf_expense expense;
    bf_status status = way == FORTH ? bf_case_load(contender, job, "image") : BF_OK;
    if (status || (status = bf_case_run(contender, job, "image", before, &expense)) ||
        (status = bf_case_conclude(contender, job, before, NULL)))
        return status;
    bf_case_charge(&self->way[FORTH], contender->plan, expense);
    self->seconds += expense.seconds;
    if (way == BACK && contender->verdict == BF_WRONG) {
        self->way[FORTH].verdict = BF_WRONG;
        memcpy(self->way[FORTH].reason, contender->reason, sizeof contender->reason);
    }
    return BF_OK;
}

static double log_magnitude(const filter *self, int64_t index)
{
    bf_complex bin = bf_element_at(self->way->output, index, self->job->task.precision);
    return log1p(hypot(bin.re, bin.im));
}

/* Bin (0, 0) goes to the centre, as in NumPy's fftshift. In a picture, the largest is white. */
static bf_status write_spectrum(filter *self)
{
    const bf_job *job = self->job;
    int64_t rows = job->task.rows, columns = job->task.length;
    double largest = DBL_MIN, *row = malloc((size_t)columns * sizeof *row);
    for (int64_t i = 0; i < bf_length(self->rows) * columns; i++)
        largest = fmax(largest, log_magnitude(self, i));
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, job->comm);
    bf_status status = row ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a row of the spectrum");
    double unit = self->spectrum->contents.format == BF_PGM ? largest / 255 : 1;
    for (int64_t r = 0; r < bf_length(self->rows) && !status; r++) {
        int64_t centred = (self->rows.begin + r + rows / 2) % rows;
        for (int64_t c = 0; c < columns; c++)
            row[(c + columns / 2) % columns] = log_magnitude(self, r * columns + c) / unit;
        status = bf_output_write(
            self->spectrum, bf_scaled((bf_range){centred, centred + 1}, columns), BF_DOUBLE, row);
    }
    free(row);
    return bf_agree(job->comm, status);
}

/* The two filters of one radius add up to the image. */
static void cut_spectrum(const filter *self)
{
    const bf_task *task = &self->job->task;
    double radius = self->settings->radius;
#pragma omp parallel for num_threads(self->job->source.threads)
    for (int64_t r = self->rows.begin; r < self->rows.end; r++) {
        int64_t down = bf_min(r, task->rows - r);
        for (int64_t c = 0; c < task->length; c++) {
            int64_t along = bf_min(c, task->length - c);
            if (((double)(down * down + along * along) <= radius * radius) ==
                self->settings->highpass)
                bf_set_element(self->way->output, (r - self->rows.begin) * task->length + c,
                               task->precision, (bf_complex){0, 0});
        }
    }
}

static void warn_of_lost_levels(const filter *self, int64_t pixels)
{
    const bf_task *task = &self->job->task;
    int white = self->image->contents.white;
    int64_t clipped_and_bright[2] = {0, 0}, all = bf_task_points(task);
    for (int64_t i = 0; i < pixels; i++) {
        double value = bf_real_at(self->way->output, i, task->precision);
        clipped_and_bright[0] += value < -0.5 || value > white + 0.5;
        clipped_and_bright[1] += value > 1.5;
    }
    MPI_Allreduce(MPI_IN_PLACE, clipped_and_bright, 2, MPI_INT64_T, MPI_SUM, self->job->comm);
    if (self->image->rank == 0 && clipped_and_bright[0] > all / 20)
        fprintf(stderr,
                "bigfft: warning: %.0f%% of the pixels lie outside 0 to %d, and are clipped; a "
                ".npy file keeps them\n",
                100.0 * (double)clipped_and_bright[0] / (double)all, white);
    else if (self->image->rank == 0 && !clipped_and_bright[1] && white > 1)
        fprintf(stderr,
                "bigfft: warning: no pixel is over 1 of %d, so the image is black; a .npy "
                "file keeps fractions\n",
                white);
}

static bf_status write_image(filter *self)
{
    const bf_job *job = self->job;
    bf_precision precision = job->task.precision;
    bf_range pixels = bf_scaled(self->rows, job->task.length);
    void *image = self->way->output;
    for (int64_t i = 0; self->input.contents.type.parts == 1 && i < bf_length(pixels); i++)
        bf_set_real(image, i, precision, bf_real_at(image, 2 * i, precision));
    if (self->image->contents.format == BF_PGM)
        warn_of_lost_levels(self, bf_length(pixels));
    return bf_agree(job->comm, bf_output_write(self->image, pixels, precision, image));
}

static bf_status report(filter *self, bool written)
{
    bf_benchmark_case *both = &self->way[FORTH];
    const bf_benchmark_case *back = &self->way[BACK];
    both->runs = 1;
    both->seconds = &self->seconds;
    both->plan_seconds += back->plan_seconds;
    both->verify_seconds += back->verify_seconds;
    both->errors.bins = fmax(both->errors.bins, back->errors.bins);
    both->errors.samples = fmax(both->errors.samples, back->errors.samples);
    both->later = back->plan;
    self->job->task.and_back = self->image;
    return bf_report(self->job, both, 1, written, NULL);
}

static bf_status run(filter *self, bool *wrong)
{
    bf_status status = open_files(self, self->job);
    bf_fatal_handlers handlers;
    bf_fatal_save(&handlers);
    if (!status)
        status = prepare(self);
    bf_fatal_put_back(&handlers);
    if (status || (status = transform(self, FORTH)) ||
        (self->spectrum && (status = write_spectrum(self))))
        return status;
    if (self->image) {
        cut_spectrum(self);
        if ((status = transform(self, BACK)) || (status = write_image(self)))
            return status;
    }
    bf_console_flush_warnings();
    bool passed = self->way[FORTH].verdict == BF_PASSED;
    if ((passed && (status = bf_output_publish(self->output, self->outputs))) ||
        (status = report(self, passed)) || passed)
        return status;
    *wrong = true;
    return bf_fail(BF_FAILED, "a transform failed verification: %s, so nothing was written",
                   self->way[FORTH].reason);
}

bf_status bf_filter(const bf_settings *settings, MPI_Comm comm, bool *wrong)
{
    filter self = {.settings = settings,
                   .way = {{.name = settings->algorithm[0]},
                           {.name = settings->algorithm[0], .errors = {-1, -1, -1, -1}}}};
    self.job[FORTH] = (bf_job){.settings = settings,
                               .comm = comm,
                               .source = {&self.input, 1},
                               .in_place = true,
                               .meter = &self.meter};
    bf_console_init(comm);
    bf_meter_open(&self.meter, comm);
    bf_status status = run(&self, wrong);
    bf_case_release(&self.way[BACK]);
    bf_case_release(&self.way[FORTH]);
    bf_meter_close(&self.meter);
    for (int i = 0; i < self.outputs; i++)
        bf_output_close(&self.output[i]);
    bf_input_close(&self.input);
    return status;
}
