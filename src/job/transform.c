#include "src/job/transform.h"

#include "mpi/agree.h"
#include "src/job/report.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* By default there are DEFAULT_RUNS timed runs, or as many fewer as let those of the slowest case
 * end in about DEFAULT_RUNS_SECONDS. */
enum { DEFAULT_RUNS = 5, DEFAULT_RUNS_SECONDS = 45 };

typedef struct {
    bf_run run;
    bf_input input;
    bf_output output;
    int count;
    /* The first case is the job's own algorithm. It writes the output, and is never skipped. */
    bf_benchmark_case cases[BF_MAX_CASES];
} driver;

static bf_status open_files(driver *self)
{
    bf_run *run = &self->run;
    const bigfft_job *job = run->job;
    bf_status status = BF_OK;
    if (job->input) {
        run->input = &self->input;
        if ((status = bf_input_open(run->input, run->comm, bf_input_request_of(job))))
            return status;
    }
    status = bf_problem_of_job(job, job->input ? &self->input.contents : NULL, &run->problem);
    status = bf_agree(run->comm, status ? status : bf_check_output(job, &run->problem));
    if (status || !job->output)
        return status;
    return bf_output_create(&self->output, run->comm, BF_DATA_FILE, job->output,
                            bf_output_contents(&run->problem, bf_output_format(job)), run->input);
}

static void skip(bf_benchmark_case *benchmark)
{
    benchmark->verdict = BF_SKIPPED;
    snprintf(benchmark->reason, sizeof benchmark->reason, "%s", bf_message());
    bf_case_release(benchmark);
}

/* All plans are made before any array is allocated, because a baseline allocates arrays of its own
 * while it measures its plans. */
static bf_status plan_and_allocate(driver *self)
{
    const bf_run *run = &self->run;
    const bigfft_job *job = run->job;
    bf_benchmark_case *first = self->cases, *end = first + 1;
    *first = (bf_benchmark_case){.algorithm = job->options->algorithm};
    bf_status status = bf_case_plan(first, run);
    /* The algorithm "auto" may have turned out to be one of those that are compared with it. */
    for (int i = 0; i < job->comparisons; i++)
        if (strcmp(job->compared[i], first->algorithm) != 0)
            *end++ = (bf_benchmark_case){.algorithm = job->compared[i]};
    self->count = (int)(end - first);
    for (bf_benchmark_case *other = first + 1; other < end && !status; other++)
        if (bf_case_plan(other, run))
            skip(other);
    if (!status)
        status = bf_case_allocate(first, run, first);
    for (bf_benchmark_case *other = first + 1; other < end && !status; other++)
        if (other->plan && bf_case_allocate(other, run, first))
            skip(other);
    for (bf_benchmark_case *each = first; each < end && status; each++)
        bf_case_release(each);
    return status;
}

static bf_status prepare(driver *self)
{
    bf_run *run = &self->run;
    bf_status status = plan_and_allocate(self);
    if (status == BF_NO_MEMORY && !run->problem.in_place) {
        if (!run->job->in_place_fallback)
            return bf_fail(status, "%s, or --in-place, which needs half", bf_message());
        run->problem.in_place = true;
        status = plan_and_allocate(self);
    }
    if (status)
        return status;
    run->threads = bigfft_plan_threads(self->cases[0].plan);
    bf_flush_warnings(run->events, run->comm);
    if (run->job->measures_energy)
        bf_meter_open(run->meter, run->comm);
    return BF_OK;
}

/* Runs each case once without timing it, and chooses the number of timed runs. A file that is
 * transformed only once gets no warm-up. */
static bf_status warm_up(driver *self, int *runs)
{
    const bigfft_job *job = self->run.job;
    *runs = job->repeat ? job->repeat : job->input ? 1 : DEFAULT_RUNS;
    if (job->input && !job->repeat)
        return BF_OK;
    for (bf_benchmark_case *each = self->cases; each < self->cases + self->count; each++) {
        bf_cost cost = {0};
        bf_status status = BF_OK;
        if (each->plan && ((status = bf_case_load(each, &self->run, "warm-up")) ||
                           (status = bf_case_run(each, &self->run, "warm-up", NULL, &cost))))
            return status;
        if (!job->repeat && *runs * cost.seconds > DEFAULT_RUNS_SECONDS)
            *runs = (int)ceil(DEFAULT_RUNS_SECONDS / cost.seconds);
    }
    return BF_OK;
}

/* Makes one timed run of a case. The result of the last one is verified and written. */
static bf_status time_once(driver *self, bf_benchmark_case *benchmark, int runs)
{
    const bf_run *run = &self->run;
    bool last = benchmark->runs == runs - 1, writes = benchmark == self->cases && run->job->output;
    bf_probes probes, *before = last && run->job->verify != BF_VERIFY_NONE ? &probes : NULL;
    char label[48];
    snprintf(label, sizeof label, "run %d of %d", benchmark->runs + 1, runs);
    bf_cost cost;
    bf_status status;
    if ((status = bf_case_load(benchmark, run, label)) ||
        (status = bf_case_run(benchmark, run, label, before, &cost)))
        return status;
    benchmark->seconds[benchmark->runs++] = cost.seconds;
    bf_case_add_run(benchmark, benchmark->plan, cost);
    bf_flush_warnings(run->events, run->comm);
    return last ? bf_case_conclude(benchmark, run, before, writes ? &self->output : NULL) : BF_OK;
}

/* The cases take turns, so that a change in the machine's load affects them alike. */
static bf_status measure(driver *self)
{
    int runs;
    bf_status status = warm_up(self, &runs);
    for (int i = 0; i < self->count && !status; i++)
        if (!(self->cases[i].seconds = calloc((size_t)runs, sizeof(double))))
            status = bf_fail(BF_NO_MEMORY, "cannot allocate the table of times");
    status = bf_agree(self->run.comm, status);
    for (int round = 0; round < runs; round++)
        for (int i = 0; i < self->count && !status; i++)
            if (self->cases[i].plan)
                status = time_once(self, &self->cases[i], runs);
    return status;
}

static bf_status conclude(driver *self, char **report, bool *wrong)
{
    const bf_run *run = &self->run;
    const bf_benchmark_case *failed = NULL;
    for (int i = self->count - 1; i >= 0; i--)
        if (self->cases[i].verdict == BF_WRONG)
            failed = &self->cases[i];
    bf_status status = run->job->output && !failed ? bf_output_publish(&self->output, 1) : BF_OK;
    if (!status)
        status = bf_make_report(run, self->cases, self->count, report);
    *wrong = failed && !status;
    if (!*wrong)
        return status;
    return bf_fail(BF_FAILED, "%s failed verification: %s%s; %s", failed->algorithm, failed->reason,
                   run->job->output ? ", so no output was written" : "",
                   run->problem.tolerance > 0 ? "check --tolerance"
                                              : "try --kernels portable, or other nodes");
}

bf_status bf_run_transform(const bf_run *run, char **report, bool *wrong)
{
    driver self = {.run = *run};
    bf_status status;
    if (!(status = open_files(&self)) && !(status = prepare(&self)) && !(status = measure(&self)))
        status = conclude(&self, report, wrong);
    for (int i = 0; i < self.count; i++) {
        bf_case_release(&self.cases[i]);
        free(self.cases[i].seconds);
    }
    bf_output_close(&self.output);
    bf_input_close(&self.input);
    return status;
}
