/* The forward and the inverse transform are complex and in place, and each rank has whole rows.
 * Both are verified, and the report shows them as one run. */
#include "src/job/filter.h"

#include "core/element.h"
#include "mpi/agree.h"
#include "src/job/report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORWARD, INVERSE, DIRECTIONS };

typedef struct {
    bf_input input;
    int outputs;
    bf_output output[2];
    bf_output *image, *spectrum; /* each points into `output`, or is null if it is not wanted */
    bf_run run[DIRECTIONS];
    bf_benchmark_case cases[DIRECTIONS];
    double seconds; /* the time of both transforms together */
    bf_range rows;  /* the image's rows that this rank has */
} filter;

static bf_status open_output(filter *self, bf_partial which, const char *path, int parts, int white)
{
    bf_contents contents = bf_output_contents(&self->run->problem, bf_format_of(path));
    contents.type.parts = parts;
    contents.white = white;
    if (contents.format != BF_NPY && (contents.format != BF_PGM || parts == 2))
        return bf_fail(BF_INVALID, "cannot write %s to '%s'; name a *.npy%s file",
                       parts == 2 ? "complex numbers" : "an image", path,
                       parts == 2 ? "" : " or *.pgm");
    bf_output *output = &self->output[self->outputs++];
    *(which == BF_DATA_FILE ? &self->image : &self->spectrum) = output;
    return bf_output_create(output, self->run->comm, which, path, contents, &self->input);
}

static bf_status open_image(filter *self)
{
    const bf_contents *input = &self->input.contents;
    int white = input->white                                        ? input->white
                : input->type.kind == 'u' && input->type.bytes == 2 ? 65535
                                                                    : 255;
    return open_output(self, BF_DATA_FILE, self->run->job->output, input->type.parts, white);
}

static bf_status open_files(filter *self)
{
    bf_run *run = self->run;
    const bigfft_job *job = run->job;
    const bf_shape *shape = &run->problem.shape;
    run->input = &self->input;
    bf_status status = bf_input_open(run->input, run->comm, bf_input_request_of(job));
    if (status)
        return status;
    status = bf_problem_of_job(job, &self->input.contents, &run->problem);
    if (!status && (shape->axes != 2 || bf_transformed_axes(shape) != 2 || bf_is_real(shape)))
        status =
            bf_fail(BF_INVALID, "'%s' is not an image; name a PGM or a 2-D .npy file", job->input);
    if (!(status = bf_agree(run->comm, status)) && job->filter.spectrum)
        status = open_output(self, BF_SPECTRUM_FILE, job->filter.spectrum, 1, 255);
    return status || !job->output ? status : open_image(self);
}

static bf_status prepare(filter *self)
{
    bf_status status = bf_case_plan(&self->cases[FORWARD], &self->run[FORWARD]);
    if (status)
        return status;
    self->run[FORWARD].threads = bigfft_plan_threads(self->cases[FORWARD].plan);
    self->run[INVERSE] = self->run[FORWARD];
    self->run[INVERSE].problem = bf_reversed_problem(&self->run[FORWARD].problem);
    if (self->image)
        status = bf_case_plan(&self->cases[INVERSE], &self->run[INVERSE]);
    for (int direction = 0; direction < DIRECTIONS && self->cases[direction].plan && !status;
         direction++)
        status = bf_case_allocate(&self->cases[direction], &self->run[direction], self->cases);
    if (status)
        return status;
    const bigfft_plan *plan = self->cases[FORWARD].plan;
    int64_t columns = self->run->problem.shape.length[1],
            first = bigfft_global_index(plan, BIGFFT_OUTPUT, 0);
    self->rows =
        (bf_range){first / columns, (first + bigfft_local_count(plan, BIGFFT_OUTPUT)) / columns};
    bf_flush_warnings(self->run->events, self->run->comm);
    return BF_OK;
}

static bf_status transform(filter *self, int direction)
{
    bf_benchmark_case *benchmark = &self->cases[direction];
    const bf_run *run = &self->run[direction];
    bf_probes probes, *before = self->run->job->verify == BF_VERIFY_NONE ? NULL : &probes;
    bf_cost cost;
    bf_status status = direction == FORWARD ? bf_case_load(benchmark, run, "image") : BF_OK;
    if (status || (status = bf_case_run(benchmark, run, "image", before, &cost)) ||
        (status = bf_case_conclude(benchmark, run, before, NULL)))
        return status;
    bf_case_add_run(&self->cases[FORWARD], benchmark->plan, cost);
    self->seconds += cost.seconds;
    if (direction == INVERSE && benchmark->verdict == BF_WRONG) {
        self->cases[FORWARD].verdict = BF_WRONG;
        memcpy(self->cases[FORWARD].reason, benchmark->reason, sizeof benchmark->reason);
    }
    return BF_OK;
}

static double log_magnitude(const filter *self, int64_t index)
{
    bf_complex bin = bf_element_at(self->cases->output, index, self->run->problem.precision);
    return log1p(hypot(bin.re, bin.im));
}

/* Writes log(1 + |X|) with bin (0, 0) at the centre, as NumPy's fftshift has it. In a PGM file, the
 * largest value is white. */
static bf_status write_spectrum(filter *self)
{
    const bf_run *run = self->run;
    int64_t rows = run->problem.shape.length[0], columns = run->problem.shape.length[1];
    double largest = DBL_MIN, *row = malloc((size_t)columns * sizeof *row);
    for (int64_t i = 0; i < bf_length(self->rows) * columns; i++)
        largest = fmax(largest, log_magnitude(self, i));
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, run->comm);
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
    return bf_agree(run->comm, status);
}

/* A low-pass keeps the bins at the radius and a high-pass does not, so the results of the two add
 * up to the image. */
static void cut_spectrum(const filter *self)
{
    const bf_run *run = self->run;
    int64_t rows = run->problem.shape.length[0], columns = run->problem.shape.length[1];
    double radius = run->job->filter.radius;
#pragma omp parallel for num_threads(run->threads)
    for (int64_t r = self->rows.begin; r < self->rows.end; r++) {
        int64_t down = bf_min(r, rows - r);
        for (int64_t c = 0; c < columns; c++) {
            int64_t along = bf_min(c, columns - c);
            bool is_low = (double)(down * down + along * along) <= radius * radius;
            if (is_low == run->job->filter.highpass)
                bf_set_element(self->cases->output, (r - self->rows.begin) * columns + c,
                               run->problem.precision, (bf_complex){0, 0});
        }
    }
}

/* Collective. Warns if rounding to the image's grey levels will lose much of the result. */
static void warn_of_lost_levels(const filter *self, int64_t pixels)
{
    const bf_run *run = self->run;
    int white = self->image->contents.white;
    int64_t clipped = 0, bright = 0, all = bf_transform_points(&run->problem.shape);
    for (int64_t i = 0; i < pixels; i++) {
        double value = bf_real_at(self->cases->output, i, run->problem.precision);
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
                 "no pixel is over 1 of %d, so the image is black; a .npy file keeps fractions",
                 white);
    if (text[0])
        bf_take_event(BIGFFT_WARNING, text, 0, run->events);
}

/* A real image gets only the real parts, which are packed together in place. */
static bf_status write_image(filter *self)
{
    const bf_run *run = self->run;
    bf_precision precision = run->problem.precision;
    bf_range pixels = bf_scaled(self->rows, run->problem.shape.length[1]);
    void *image = self->cases->output;
    for (int64_t i = 0; self->input.contents.type.parts == 1 && i < bf_length(pixels); i++)
        bf_set_real(image, i, precision, bf_real_at(image, 2 * i, precision));
    if (self->image->contents.format == BF_PGM)
        warn_of_lost_levels(self, bf_length(pixels));
    return bf_agree(run->comm, bf_output_write(self->image, pixels, precision, image));
}

static bf_status report_as_one_run(filter *self, char **report)
{
    bf_benchmark_case *both = &self->cases[FORWARD];
    const bf_benchmark_case *back = &self->cases[INVERSE];
    both->runs = 1;
    both->seconds = &self->seconds;
    both->plan_seconds += back->plan_seconds;
    both->verify_seconds += back->verify_seconds;
    both->errors.bins = fmax(both->errors.bins, back->errors.bins);
    both->errors.samples = fmax(both->errors.samples, back->errors.samples);
    both->second_plan = back->plan;
    self->run->transforms = self->image ? 2 : 1;
    return bf_make_report(self->run, both, 1, report);
}

static bf_status filter_image(filter *self, char **report, bool *wrong)
{
    bf_status status;
    if ((status = open_files(self)) || (status = prepare(self)) ||
        (status = transform(self, FORWARD)) || (self->spectrum && (status = write_spectrum(self))))
        return status;
    if (self->image) {
        cut_spectrum(self);
        if ((status = transform(self, INVERSE)) || (status = write_image(self)))
            return status;
    }
    bf_flush_warnings(self->run->events, self->run->comm);
    bool passed = self->cases[FORWARD].verdict == BF_PASSED;
    if ((passed && (status = bf_output_publish(self->output, self->outputs))) ||
        (status = report_as_one_run(self, report)) || passed)
        return status;
    *wrong = true;
    return bf_fail(BF_FAILED, "a transform failed verification: %s, so nothing was written",
                   self->cases[FORWARD].reason);
}

bf_status bf_run_filter(const bf_run *run, char **report, bool *wrong)
{
    const char *algorithm = run->job->options->algorithm;
    filter self = {
        .cases = {{.algorithm = algorithm}, {.algorithm = algorithm, .errors = BF_UNCHECKED}}};
    self.run[FORWARD] = *run;
    if (run->job->measures_energy)
        bf_meter_open(run->meter, run->comm);
    bf_status status = filter_image(&self, report, wrong);
    bf_case_release(&self.cases[INVERSE]);
    bf_case_release(&self.cases[FORWARD]);
    for (int i = 0; i < self.outputs; i++)
        bf_output_close(&self.output[i]);
    bf_input_close(&self.input);
    return status;
}
