#include "src/cli/run.h"

#include "mpi/agree.h"
#include "src/cli/console.h"
#include "src/cli/report.h"
#include "src/io/fatal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* By default, the timed runs of the slowest contender last about this long at most. */
enum { DEFAULT_RUNS = 5, DEFAULT_RUNS_SECONDS = 45 };

typedef struct {
    bf_job job;
    bf_input input;
    bf_output output;
    bf_meter meter;
    int count;
    bf_benchmark_case contenders[BF_MAX_CASES]; /* the first is never skipped */
} run;

static bf_status open_files(run *self)
{
    bf_job *job = &self->job;
    const bf_settings *settings = job->settings;
    bf_status status = BF_OK;
    if (settings->input) {
        status = bf_input_open(&self->input, job->comm, bf_input_request_of(settings));
        job->source.file = &self->input;
    }
    if (!status)
        status =
            bf_agree(job->comm, bf_task_of(settings, settings->input ? &self->input.contents : NULL,
                                           &job->task));
    if (status || !settings->output)
        return status;
    return bf_output_create(&self->output, job->comm, BF_DATA_FILE, settings->output,
                            bf_task_output(&job->task, settings), job->source.file);
}

static void skip(bf_benchmark_case *contender)
{
    contender->verdict = BF_SKIPPED;
    snprintf(contender->reason, sizeof contender->reason, "%s", bf_message());
    bf_case_release(contender);
}

/* All plans come before any array, since a baseline measures on arrays of its own. */
static bf_status prepare_placement(run *self, bool in_place)
{
    bf_job *job = &self->job;
    bf_benchmark_case *first = self->contenders, *end = first + 1;
    job->in_place = in_place;
    *first = (bf_benchmark_case){.name = job->settings->algorithm[0]};
    bf_status status = bf_case_plan(first, job);
    for (int i = 1; i < job->settings->contenders; i++)
        if (strcmp(job->settings->algorithm[i], first->name) != 0) /* as auto has turned out */
            *end++ = (bf_benchmark_case){.name = job->settings->algorithm[i]};
    self->count = (int)(end - first);
    for (bf_benchmark_case *other = first + 1; other < end && !status; other++)
        if (bf_case_plan(other, job))
            skip(other);
    if (!status)
        status = bf_case_allocate(first, job, first);
    for (bf_benchmark_case *other = first + 1; other < end && !status; other++)
        if (other->plan && bf_case_allocate(other, job, first))
            skip(other);
    for (bf_benchmark_case *each = first; each < end && status; each++)
        bf_case_release(each);
    return status;
}

static bf_status prepare(run *self)
{
    bf_placement placement = self->job.settings->placement;
    bf_status status = prepare_placement(self, placement == BF_IN_PLACE);
    if (status == BF_NO_MEMORY && placement == BF_FASTEST_THAT_FITS)
        status = prepare_placement(self, true);
    if (status == BF_NO_MEMORY && placement == BF_OUT_OF_PLACE)
        return bf_fail(status, "%s, or --in-place, which needs half", bf_message());
    if (status)
        return status;
    self->job.source.threads = bigfft_plan_threads(self->contenders[0].plan);
    bf_console_flush_warnings();
    return BF_OK;
}

/* Runs each contender once, untimed, and finds the number of timed runs. */
static bf_status warm_up(run *self, int *runs)
{
    const bf_settings *settings = self->job.settings;
    *runs = settings->repeat ? settings->repeat : settings->input ? 1 : DEFAULT_RUNS;
    if (settings->input && !settings->repeat)
        return BF_OK;
    for (bf_benchmark_case *each = self->contenders; each < self->contenders + self->count;
         each++) {
        bf_expense expense = {0};
        bf_status status = BF_OK;
        if (each->plan && ((status = bf_case_load(each, &self->job, "warm-up")) ||
                           (status = bf_case_run(each, &self->job, "warm-up", NULL, &expense))))
            return status;
        if (!settings->repeat && *runs * expense.seconds > DEFAULT_RUNS_SECONDS)
            *runs = (int)ceil(DEFAULT_RUNS_SECONDS / expense.seconds);
    }
    return BF_OK;
}

/* The last run is the one that is verified and written. */
static bf_status time_once(run *self, bf_benchmark_case *contender, int runs)
{
    const bf_settings *settings = self->job.settings;
    bool last = contender->runs == runs - 1, writes = contender == self->contenders;
    bf_probes probes, *before = last && settings->verify != BF_VERIFY_NONE ? &probes : NULL;
    char label[48];
    snprintf(label, sizeof label, "run %d of %d", contender->runs + 1, runs);
    bf_expense expense;
    bf_status status;
    if ((status = bf_case_load(contender, &self->job, label)) ||
        (status = bf_case_run(contender, &self->job, label, before, &expense)))
        return status;
    contender->seconds[contender->runs++] = expense.seconds;
    bf_case_charge(contender, contender->plan, expense);
    bf_console_flush_warnings();
    if (!last)
        return BF_OK;
    return bf_case_conclude(contender, &self->job, before,
                            writes && settings->output ? &self->output : NULL);
}

static bf_status measure(run *self)
{
    int runs;
    bf_status status = warm_up(self, &runs);
    for (int i = 0; i < self->count && !status; i++)
        if (!(self->contenders[i].seconds = calloc((size_t)runs, sizeof(double))))
            status = bf_fail(BF_NO_MEMORY, "cannot allocate the table of times");
    status = bf_agree(self->job.comm, status);
    for (int round = 0; round < runs; round++)
        for (int i = 0; i < self->count && !status; i++)
            if (self->contenders[i].plan)
                status = time_once(self, &self->contenders[i], runs);
    return status;
}

static bf_status conclude(run *self, json_t **records, bool *wrong)
{
    const bf_settings *settings = self->job.settings;
    const bf_benchmark_case *failed = NULL;
    for (int i = self->count - 1; i >= 0; i--)
        if (self->contenders[i].verdict == BF_WRONG)
            failed = &self->contenders[i];
    bf_status status = settings->output && !failed ? bf_output_publish(&self->output, 1) : BF_OK;
    if (!status)
        status = bf_report(&self->job, self->contenders, self->count, settings->output && !failed,
                           records);
    *wrong = failed && !status;
    if (!*wrong)
        return status;
    return bf_fail(BF_FAILED, "%s failed verification: %s%s; %s", failed->name, failed->reason,
                   settings->output ? ", so no output was written" : "",
                   settings->tolerance > 0 ? "check --tolerance"
                                           : "try --kernels portable, or other nodes");
}

bf_status bf_run(const bf_settings *settings, MPI_Comm comm, json_t **records, bool *wrong)
{
    run self = {.job = {.settings = settings, .comm = comm, .meter = &self.meter}};
    bf_console_init(comm);
    bf_status status = open_files(&self);
    bf_fatal_handlers handlers;
    bf_fatal_save(&handlers);
    if (!status)
        status = prepare(&self);
    bf_fatal_put_back(&handlers);
    if (!status) {
        bf_meter_open(&self.meter, comm);
        status = measure(&self);
    }
    if (!status)
        status = conclude(&self, records, wrong);
    for (int i = 0; i < self.count; i++) {
        bf_case_release(&self.contenders[i]);
        free(self.contenders[i].seconds);
    }
    bf_meter_close(&self.meter);
    bf_output_close(&self.output);
    bf_input_close(&self.input);
    return status;
}
