#include "src/job/transform.h"

#include "mpi/agree.h"
#include "src/job/files.h"
#include "src/job/kept_plans.h"
#include "src/job/out_of_core.h"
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
    bf_saved_work work;
    int count;
    /* The first case is the job's own algorithm. It writes the output, and is never skipped. */
    bf_benchmark_case cases[BF_MAX_CASES];
} driver;

static bf_status open_input(driver *self)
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
    return bf_agree(run->comm, status ? status : bf_check_output(job, &run->problem));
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
    self->count = 1;
    if (bf_take_kept_plans(&self->run, first))
        return BF_OK;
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
    return bf_pad_input(run);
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

/* The output is created before the plans, which may take long, so that its faults show at once. */
static bf_status start_in_memory(driver *self)
{
    const bf_run *run = &self->run;
    const char *path = run->job->output;
    bf_status status = path ? bf_output_create(&self->output, run->comm, BF_DATA_FILE, path,
                                               bf_result_contents(run, false), run->input)
                            : BF_OK;
    return status ? status : prepare(self);
}

/* A job goes out of core if it has saved work to resume, or does not fit in memory. */
static bf_status transform(driver *self)
{
    bf_run *run = &self->run;
    const char *obstacle = run->input ? bf_obstacle_to_out_of_core(run->job) : NULL;
    bool may_leave = run->input && !obstacle;
    bf_status status = may_leave ? bf_find_saved_work(&self->work, run) : BF_OK;
    if (status)
        return status;
    if (!may_leave ||
        (!self->work.journal.done && !bf_exceeds_memory(run->comm, &run->memory, &run->problem))) {
        if (!(status = start_in_memory(self)))
            return measure(self);
        if (status == BF_NO_MEMORY && obstacle)
            return bf_fail(status,
                           "%s; without %s, a file is transformed out of core, a part at a time",
                           bf_message(), obstacle);
        if (status != BF_NO_MEMORY || !may_leave)
            return status;
        bf_case_release(self->cases);
        bf_output_close(&self->output);
    }
    if (run->kept)
        bf_release_kept_plans(run->kept);
    run->kept = NULL;
    self->count = 1;
    return bf_transform_out_of_core(run, &self->work, &self->output, self->cases);
}

static bf_status publish(driver *self)
{
    double start = MPI_Wtime();
    bf_status status = bf_output_publish(&self->output, 1);
    self->cases->write_seconds += bf_slowest_since(&self->run, start);
    return status;
}

static bf_status conclude(driver *self, char **report, bool *wrong)
{
    const bf_run *run = &self->run;
    const bf_benchmark_case *failed = NULL;
    for (int i = self->count - 1; i >= 0; i--)
        if (self->cases[i].verdict == BF_WRONG)
            failed = &self->cases[i];
    bf_status status = run->job->output && !failed ? publish(self) : BF_OK;
    self->work.is_finished = !status;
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
    if (!(status = open_input(&self)) && !(status = transform(&self)))
        status = conclude(&self, report, wrong);
    bf_keep_plans(&self.run, self.cases, status);
    for (int i = 0; i < self.count; i++) {
        bf_case_release(&self.cases[i]);
        free(self.cases[i].seconds);
    }
    json_decref(self.cases->out_of_core);
    bf_output_close(&self.output);
    status = bf_leave_saved_work(&self.work, status);
    bf_input_close(&self.input);
    return status;
}
