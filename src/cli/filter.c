/* Both transforms are complex and in place, on whole rows, and both are verified. They are reported
 * as one run. */
#include "src/cli/filter.h"

#include "core/element.h"
#include "mpi/agree.h"
#include "src/cli/console.h"
#include "src/cli/report.h"

#include <stdlib.h>

enum { FORTH, BACK, WAYS };

typedef struct {
    const bf_settings *settings;
    bf_input input;
    bf_output output;
    bf_meter meter;
    bf_job job[WAYS];
    bf_contender way[WAYS];
    double seconds;
    bf_range rows; /* of this rank */
} filter;

static bf_status open_output(filter *self, const char *path, int parts, int white)
{
    const bf_job *job = self->job;
    bf_contents contents = {
        .format = bf_format_of(path),
        .type = {'f', (int)bf_element_bytes(job->task.precision) / 2, parts, false},
        .dimensions = 2,
        .rows = job->task.rows,
        .columns = job->task.length,
        .white = white};
    bf_output_close(&self->output);
    if (contents.format != BF_NPY && (contents.format != BF_PGM || parts == 2))
        return bf_fail(BF_INVALID, "cannot write %s to '%s'; name a *.npy%s file",
                       parts == 2 ? "complex numbers" : "an image", path,
                       parts == 2 ? "" : " or *.pgm");
    return bf_output_create(&self->output, job->comm, path, contents, NULL);
}

static bf_status open_image(filter *self)
{
    const bf_contents *input = &self->input.contents;
    int white = input->white                                        ? input->white
                : input->type.kind == 'u' && input->type.bytes == 2 ? 65535
                                                                    : 255;
    return open_output(self, self->settings->output, input->type.parts, white);
}

static bf_status open_spectrum(filter *self)
{
    return open_output(self, self->settings->spectrum, 1, 255);
}

/* A process writes one file at a time, so both are only tried here. */
static bf_status open_files(filter *self, bf_job *job)
{
    bf_settings plain = *self->settings;
    plain.output = NULL;
    bf_status status = bf_input_open(&self->input, job->comm, bf_input_request_of(&plain));
    if (status ||
        (status = bf_agree(job->comm, bf_task_of(&plain, &self->input.contents, &job->task))))
        return status;
    if (!job->task.planar || job->task.real)
        return bf_fail(BF_INVALID, "'%s' is not an image; name a PGM or a 2-D .npy file",
                       plain.input);
    if (plain.spectrum)
        status = open_spectrum(self);
    return status || !self->settings->output ? status : open_image(self);
}

static bf_status prepare(filter *self)
{
    bf_status status = bf_contender_plan(&self->way[FORTH], &self->job[FORTH]);
    if (status)
        return status;
    self->job[FORTH].source.threads = bigfft_plan_threads(self->way[FORTH].plan);
    self->job[BACK] = self->job[FORTH];
    self->job[BACK].task.inverse = true;
    status = bf_contender_plan(&self->way[BACK], &self->job[BACK]);
    for (int way = 0; way < WAYS && !status; way++)
        status = bf_contender_allocate(&self->way[way], &self->job[way], self->way);
    if (status)
        return status;
    const bigfft_plan *plan = self->way[FORTH].plan;
    int64_t columns = self->job->task.length, first = bigfft_global_index(plan, BIGFFT_OUTPUT, 0);
    self->rows =
        (bf_range){first / columns, (first + bigfft_local_count(plan, BIGFFT_OUTPUT)) / columns};
    bf_console_flush_warnings();
    return BF_OK;
}

static bf_status transform(filter *self, int way, bool *wrong)
{
    bf_contender *contender = &self->way[way];
    const bf_job *job = &self->job[way];
    bf_probes probes, *before = self->settings->verify == BF_VERIFY_NONE ? NULL : &probes;
    bf_expense expense;
    bf_status status = way == FORTH ? bf_contender_load(contender, job, "image") : BF_OK;
    if (status || (status = bf_contender_run(contender, job, "image", before, &expense)) ||
        (status = bf_contender_conclude(contender, job, before, NULL)))
        return status;
    bf_contender_charge(&self->way[FORTH], contender->plan, expense);
    self->seconds += expense.seconds;
    *wrong = contender->verdict == BF_WRONG;
    return *wrong
               ? bf_fail(BF_FAILED, "the %s transform failed verification: %s; check --tolerance",
                         way == FORTH ? "forward" : "inverse", contender->reason)
               : BF_OK;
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
    bf_status status = open_spectrum(self);
    if (!status && !row)
        status = bf_fail(BF_NO_MEMORY, "cannot allocate a row of the spectrum");
    double unit = self->output.contents.format == BF_PGM ? largest / 255 : 1;
    for (int64_t r = 0; r < bf_length(self->rows) && !status; r++) {
        int64_t centred = (self->rows.begin + r + rows / 2) % rows;
        for (int64_t c = 0; c < columns; c++)
            row[(c + columns / 2) % columns] = log_magnitude(self, r * columns + c) / unit;
        status = bf_output_write(
            &self->output, bf_scaled((bf_range){centred, centred + 1}, columns), BF_DOUBLE, row);
    }
    free(row);
    status = bf_agree(job->comm, status);
    return status ? status : bf_output_publish(&self->output);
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

static bf_status write_image(filter *self)
{
    const bf_job *job = self->job;
    bf_precision precision = job->task.precision;
    bf_range pixels = bf_scaled(self->rows, job->task.length);
    void *image = self->way->output;
    for (int64_t i = 0; self->input.contents.type.parts == 1 && i < bf_length(pixels); i++)
        bf_set_real(image, i, precision, bf_real_at(image, 2 * i, precision));
    bf_status status = open_image(self);
    if (!status)
        status = bf_agree(job->comm, bf_output_write(&self->output, pixels, precision, image));
    return status ? status : bf_output_publish(&self->output);
}

static bf_status report(filter *self)
{
    bf_contender *both = &self->way[FORTH];
    const bf_contender *back = &self->way[BACK];
    both->runs = 1;
    both->seconds = &self->seconds;
    both->plan_seconds += back->plan_seconds;
    both->verify_seconds += back->verify_seconds;
    both->errors.bins = fmax(both->errors.bins, back->errors.bins);
    both->errors.samples = fmax(both->errors.samples, back->errors.samples);
    both->later = back->plan;
    self->job->task.and_back = self->settings->output;
    return bf_report(self->job, both, 1, self->settings->output, NULL);
}

static bf_status run(filter *self, bool *wrong)
{
    const bf_settings *settings = self->settings;
    bf_status status;
    if ((status = open_files(self, self->job)) || (status = prepare(self)) ||
        (status = transform(self, FORTH, wrong)) ||
        (settings->spectrum && (status = write_spectrum(self))))
        return status;
    if (settings->output) {
        cut_spectrum(self);
        if ((status = transform(self, BACK, wrong)) || (status = write_image(self)))
            return status;
    }
    bf_console_flush_warnings();
    return report(self);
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
    bf_contender_release(&self.way[BACK]);
    bf_contender_release(&self.way[FORTH]);
    bf_meter_close(&self.meter);
    bf_output_close(&self.output);
    bf_input_close(&self.input);
    return status;
}
