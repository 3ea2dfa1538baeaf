/* The filter is a circular convolution whose kernel is given by its frequency response. Both
 * transforms are complex and in place. Each is verified, and the report shows them as one run. */
#include "src/job/filter.h"

#include "core/element.h"
#include "mpi/agree.h"
#include "src/job/grey_levels.h"
#include "src/job/report.h"

#include <stdlib.h>
#include <string.h>

enum { FORWARD, INVERSE, DIRECTIONS };

typedef struct {
    bf_input input;
    int outputs;
    bf_output output[2];
    bf_output *image, *spectrum; /* each points into `output`, or is null if it is not wanted */
    bf_run run[DIRECTIONS];
    bf_circular circular;
    bf_benchmark_case cases[DIRECTIONS]; /* they run its plans on its array */
    double seconds;                      /* the time of both transforms together */
    bf_range rows; /* this rank's rows of the image, and of a spectrum in natural order */
} filter;

static bf_status open_output(filter *self, bf_partial which, const char *path, int parts, int white)
{
    bf_contents contents = bf_output_contents(&self->run->problem, bf_format_of(path));
    contents.type.parts = parts;
    contents.white = white;
    if (contents.format != BF_NPY && contents.format != BF_HDF5 &&
        (contents.format != BF_PGM || parts == 2))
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
    return open_output(self, BF_DATA_FILE, self->run->job->output, input->type.parts,
                       bf_white_of(input));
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
            bf_fail(BF_INVALID, "'%s' is not an image; name a PGM, or a 2-D .npy file or dataset",
                    job->input);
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
    if (status || (status = bf_circular_allocate(&self->circular, false)))
        return status;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        self->cases[direction].input = self->cases[direction].output = self->circular.samples;
    const bigfft_plan *plan = self->cases[FORWARD].plan;
    int64_t columns = self->run->problem.shape.length[1],
            first = bigfft_global_index(plan, BIGFFT_INPUT, 0);
    self->rows =
        (bf_range){first / columns, (first + bigfft_local_count(plan, BIGFFT_INPUT)) / columns};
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

/* The frequency response of a job's filter. A low-pass keeps the bins at the radius and a high-pass
 * does not, so the results of the two add up to the image. */
static double gain_at(const int64_t *wavenumber, const void *context)
{
    const bigfft_job *job = context;
    double square = (double)(wavenumber[0] * wavenumber[0] + wavenumber[1] * wavenumber[1]);
    bool is_low = square <= job->filter.radius * job->filter.radius;
    return is_low != job->filter.highpass && square <= job->filter.outer * job->filter.outer;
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
        bf_warn_of_lost_levels(run, &self->image->contents, image, bf_length(pixels));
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

static bf_status publish(filter *self)
{
    return bf_output_publish(self->output, self->outputs);
}

static bf_status timed_as_writing(filter *self, bf_status (*step)(filter *self))
{
    double start = MPI_Wtime();
    bf_status status = step(self);
    self->cases[FORWARD].write_seconds += bf_slowest_since(self->run, start);
    return status;
}

static bf_status filter_image(filter *self, char **report, bool *wrong)
{
    bf_status status;
    if ((status = open_files(self)) || (status = prepare(self)) ||
        (status = transform(self, FORWARD)) ||
        (self->spectrum && (status = timed_as_writing(self, write_spectrum))))
        return status;
    if (self->image) {
        bf_circular_apply_response(&self->circular, gain_at, self->run->job);
        if ((status = transform(self, INVERSE)) || (status = timed_as_writing(self, write_image)))
            return status;
    }
    bf_flush_warnings(self->run->events, self->run->comm);
    bool passed = self->cases[FORWARD].verdict == BF_PASSED;
    if ((passed && (status = timed_as_writing(self, publish))) ||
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
    self.circular.natural_order = run->job->filter.spectrum;
    self.cases[FORWARD].circular = self.cases[INVERSE].circular = &self.circular;
    if (run->job->measures_energy)
        bf_meter_open(run->meter, run->comm);
    bf_status status = filter_image(&self, report, wrong);
    bf_circular_release(&self.circular);
    for (int i = 0; i < self.outputs; i++)
        bf_output_close(&self.output[i]);
    bf_input_close(&self.input);
    return status;
}
