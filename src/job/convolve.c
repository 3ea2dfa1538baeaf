/* The convolution hands each of its transforms to the job, which verifies it as it would any other.
 * The report shows them all as one run. */
#include "src/job/convolve.h"

#include "src/api/query.h"
#include "src/common/handlers.h"
#include "src/convolution/convolution.h"
#include "src/job/convolution_files.h"
#include "src/job/convolution_report.h"
#include "src/job/grey_levels.h"
#include "src/job/operand.h"

#include <math.h>
#include <string.h>

typedef struct {
    bf_run run; /* its problem is that of the forward transform */
    bf_convolution_files files;
    bigfft_convolution *convolution;
    bf_operand operand[BF_OPERANDS];
    bf_benchmark_case all; /* the sums over the transforms, and their worst errors */
} driver;

/* The limit that is kept is that of the transform with the worst error. */
static void add_transform(bf_benchmark_case *all, const bf_benchmark_case *one, bf_cost cost)
{
    bf_case_add_run(all, one->plan, cost);
    all->verify_seconds += one->verify_seconds;
    if (all->verdict == BF_WRONG)
        return;
    if (one->verdict == BF_WRONG || bf_worst_error(&one->errors) >= bf_worst_error(&all->errors)) {
        all->errors = one->errors;
        all->error_limit = one->error_limit;
    }
    all->verdict = one->verdict;
    memcpy(all->reason, one->reason, sizeof all->reason);
}

/* The convolution reports the progress, so the run of one transform is silent. */
static bf_status run_and_verify(bigfft_plan *plan, void *input, void *output, void *context)
{
    driver *self = context;
    bf_events silent = {0};
    bf_run run = self->run;
    run.problem = *bf_problem_of_plan(plan);
    run.events = &silent;
    bf_benchmark_case one = {
        .algorithm = self->all.algorithm, .plan = plan, .input = input, .output = output};
    bf_probes probes, *before = run.job->verify == BF_VERIFY_NONE ? NULL : &probes;
    bf_cost cost;
    bf_status status = bf_case_run(&one, &run, "", before, &cost);
    if (!status && before && !isfinite(before->norm))
        status = bf_fail(BF_INVALID,
                         "the data is so large that its convolution overflows; scale it down%s",
                         run.problem.precision == BF_SINGLE ? ", or use --precision double" : "");
    if (status || (status = bf_case_conclude(&one, &run, before, NULL)))
        return status;
    add_transform(&self->all, &one, cost);
    self->run.transforms++;
    return BF_OK;
}

static bf_status create_convolution(driver *self)
{
    const bf_run *run = &self->run;
    const bf_problem *input = &self->files.problem[BIGFFT_INPUT];
    bigfft_options options = *run->job->options;
    bigfft_set_batch(&options, 1);
    bigfft_set_precision(&options, input->precision);
    bigfft_set_real(&options, bf_is_real(&input->shape));
    bigfft_set_callback(&options, bf_take_event, run->events);
    bool keeps_handlers = run->job->signals;
    bf_signal_handlers handlers;
    if (keeps_handlers)
        bf_save_handlers(&handlers);
    double start = MPI_Wtime();
    int status = bigfft_convolution_create(run->comm, input->shape.axes, input->shape.length,
                                           self->files.problem[BIGFFT_KERNEL].shape.length,
                                           &options, &self->convolution);
    self->all.plan_seconds = bf_slowest_since(run, start);
    if (keeps_handlers)
        bf_restore_handlers(&handlers);
    return (bf_status)status;
}

/* The kernel is freed before the other two arrays are allocated. Their memory is checked here, so
 * that a job that is too large is refused before it reads anything. */
static bf_status plan_operands(driver *self)
{
    bf_input *const files[] = {&self->files.input, NULL, &self->files.kernel};
    int64_t bytes[BF_OPERANDS];
    for (int side = 0; side < BF_OPERANDS; side++) {
        bf_operand *operand = &self->operand[side];
        operand->run = self->run;
        operand->run.problem = self->files.problem[side];
        operand->run.input = files[side];
        bf_status status = bf_operand_plan(operand, self->convolution, side);
        if (status)
            return status;
        bytes[side] = bigfft_array_bytes(operand->plan);
    }
    return bf_check_free_memory(
        self->all.plan, bf_max(bytes[BIGFFT_KERNEL], bytes[BIGFFT_INPUT] + bytes[BIGFFT_OUTPUT]));
}

static bf_status prepare(driver *self)
{
    bf_run *run = &self->run;
    bf_status status = create_convolution(self);
    if (status)
        return status;
    self->convolution->hook = run_and_verify;
    self->convolution->hook_context = self;
    self->all.circular = &self->convolution->circular;
    self->all.plan = self->convolution->circular.forward;
    self->all.second_plan = self->convolution->circular.inverse;
    self->all.algorithm = bigfft_plan_algorithm(self->all.plan);
    run->problem = *bf_problem_of_plan(self->all.plan);
    run->threads = bigfft_plan_threads(self->all.plan);
    run->input = &self->files.input;
    run->transforms = 0;
    bf_flush_warnings(run->events, run->comm);
    if (run->job->measures_energy)
        bf_meter_open(run->meter, run->comm);
    return plan_operands(self);
}

static double array_bytes(const driver *self, int side)
{
    const bf_problem *problem = &self->files.problem[side];
    return (double)bf_shape_elements(&problem->shape, false) *
           (double)bf_element_bytes(problem->precision) / (bf_is_real(&problem->shape) ? 2 : 1);
}

/* Users expect a large file to be done out of core, as for a transform. And memory is checked a few
 * arrays at a time, so the figure of the check that failed is not the whole need. */
static bf_status explain_lack_of_memory(const driver *self)
{
    double bytes = array_bytes(self, BIGFFT_INPUT) + array_bytes(self, BIGFFT_OUTPUT);
    return bf_fail(BF_NO_MEMORY,
                   "convolution works in memory only: it needs %s for the input and the output, "
                   "plus work arrays. At the first allocation that does not fit: %s",
                   bf_format_bytes(bytes).text, bf_message());
}

static bf_status read_operand(driver *self, int side)
{
    bf_begin_work(self->run.events, "reading the %s", side == BIGFFT_KERNEL ? "kernel" : "input");
    bf_status status = bf_operand_allocate(&self->operand[side]);
    if (status)
        return status;
    double start = MPI_Wtime();
    status = bf_operand_read(&self->operand[side]);
    self->all.read_seconds += bf_slowest_since(&self->run, start);
    return status;
}

static bf_status take_kernel(driver *self)
{
    bf_operand *kernel = &self->operand[BIGFFT_KERNEL];
    bf_status status = read_operand(self, BIGFFT_KERNEL);
    if (status)
        return status;
    bf_begin_work(self->run.events, "transforming the kernel");
    status = (bf_status)bigfft_convolution_set_kernel(self->convolution, kernel->data);
    bf_operand_release(kernel);
    return status;
}

static bf_status convolve_input(driver *self)
{
    bf_operand *input = &self->operand[BIGFFT_INPUT], *output = &self->operand[BIGFFT_OUTPUT];
    bf_status status;
    if ((status = read_operand(self, BIGFFT_INPUT)) || (status = bf_operand_allocate(output)))
        return status;
    bf_begin_work(self->run.events, "convolving");
    return (bf_status)bigfft_convolution_execute(self->convolution, input->data, output->data);
}

static bf_status write_output(driver *self)
{
    const bf_operand *result = &self->operand[BIGFFT_OUTPUT];
    bf_output *output = &self->files.output;
    if (output->contents.format == BF_PGM)
        bf_warn_of_lost_levels(&self->run, &output->contents, result->data,
                               bigfft_local_count(result->plan, BIGFFT_OUTPUT));
    bf_begin_work(self->run.events, "writing the output");
    double start = MPI_Wtime();
    bf_status status = bf_operand_write(result, output);
    if (!status)
        status = bf_output_publish(output, 1);
    self->all.write_seconds = bf_slowest_since(&self->run, start);
    return status;
}

static bf_status convolve_files(driver *self, char **report, bool *wrong)
{
    bf_status status = bf_convolution_files_open(&self->files, &self->run);
    if (status)
        return status;
    if ((status = prepare(self)) || (status = take_kernel(self)) || (status = convolve_input(self)))
        return status == BF_NO_MEMORY ? explain_lack_of_memory(self) : status;
    bool passed = self->all.verdict == BF_PASSED;
    if (passed && (status = write_output(self)))
        return status;
    bf_flush_warnings(self->run.events, self->run.comm);
    if ((status = bf_report_convolution(&self->run, self->all, self->convolution, report)) ||
        passed)
        return status;
    *wrong = true;
    return bf_fail(BF_FAILED, "a transform failed verification: %s, so nothing was written",
                   self->all.reason);
}

bf_status bf_run_convolution(const bf_run *run, char **report, bool *wrong)
{
    driver self = {.run = *run, .all = {.errors = BF_UNCHECKED}};
    bf_status status = convolve_files(&self, report, wrong);
    for (int side = 0; side < BF_OPERANDS; side++)
        bf_operand_release(&self.operand[side]);
    bigfft_convolution_destroy(self.convolution);
    bf_convolution_files_close(&self.files);
    return status;
}
