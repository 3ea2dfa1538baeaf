#include "src/job/many_files.h"

#include "mpi/agree.h"
#include "src/io/interrupt.h"
#include "src/job/file_needs.h"
#include "src/job/kept_plans.h"
#include "src/job/many_reports.h"
#include "src/job/transform.h"

#include <stdio.h>
#include <stdlib.h>

/* A group with up to so many files reports each step of each. With more, it reports how far it is
 * through all of them. */
enum { FEW_FILES = 4 };

typedef struct {
    const bf_run *whole; /* the run of all ranks */
    bf_team team;        /* of all ranks */
    bf_file_list list;
    bf_file_need *needs; /* of each input */
    bigfft_job job;      /* with the settings that the files share */
    bigfft_options options;

    /* The rest is of the present round, and of this rank's group in it. */
    bf_own_files own;
    MPI_Comm group;
    bf_events events; /* kept plans point to them */
    bf_kept_plans kept;
    int present; /* the place among the group's files of the one in progress */
    double work, work_done;
} driver;

static bf_status list_files(driver *self)
{
    const bigfft_job *job = self->whole->job;
    bf_status status = bf_file_list_make(job, &self->list);
    if (!status && !(self->needs = calloc((size_t)self->list.count, sizeof *self->needs)))
        status = bf_fail(BF_NO_MEMORY, "cannot allocate the list of files");
    if (!status && self->team.rank == 0 && job->many.folder)
        status = bf_prepare_outputs(&self->list, job->many.folder);
    return bf_agree(self->team.comm, status);
}

/* A group's plan sees only its own ranks, and would take all of a node for them. So all ranks of
 * the job divide their nodes first. A wrong thread count is left for planning to refuse. A
 * node's energy counters cannot tell one group from another, so they are not read. */
static bf_status divide_nodes(driver *self)
{
    const bf_run *whole = self->whole;
    bigfft_options *options = &self->options;
    *options = *whole->job->options;
    self->job = *whole->job;
    self->job.options = options;
    self->job.measures_energy = false;
    bf_topology topology = {0};
    bf_status status = bf_agree(whole->comm, bf_topology_load(&topology));
    if (!status) {
        bf_thread_choice choice = bf_choose_threads(&self->team, &topology, options->threads,
                                                    options->ignore_thread_level);
        options->threads = options->threads ? options->threads : choice.threads;
        options->shares_processors = !choice.exclusive;
        if (choice.warning[0])
            bf_take_event(BIGFFT_WARNING, choice.warning, 0, whole->events);
        bf_flush_warnings(whole->events, whole->comm);
    }
    bf_topology_release(&topology);
    return status;
}

/* The callback of a file's job. Its warnings wait until all ranks meet again. */
static void pass_on_event(int event, const char *text, double fraction, void *context)
{
    const driver *self = context;
    bf_events *events = self->whole->events;
    if (event != BIGFFT_PROGRESS) {
        bf_take_event(event, text, fraction, events);
    } else if (self->own.count <= FEW_FILES) {
        snprintf(events->work, sizeof events->work, "file %d of %d: %.200s",
                 self->own.files[self->present] + 1, self->list.count, text);
        bf_report_progress(events, fraction);
    } else {
        snprintf(events->work, sizeof events->work, "transforming %d files", self->own.round_files);
        bf_report_progress(events, self->work_done / self->work);
    }
}

/* Collective in the group, whose first rank keeps the outcome. */
static void transform_file(driver *self, int place, json_t *outcomes)
{
    bigfft_job job = bf_job_of_file(&self->job, &self->list, place);
    bf_run run = *self->whole;
    run.job = &job;
    run.comm = self->group;
    run.events = &self->events;
    run.kept = &self->kept;
    char *report = NULL;
    bool wrong = false;
    double started = MPI_Wtime();
    self->kept.reused = false;
    bf_status status = bf_agree(run.comm, bf_interrupt_check());
    if (!status)
        status = bf_run_transform(&run, &report, &wrong);
    const bf_file_outcome outcome = {.place = place,
                                     .input = job.input,
                                     .output = job.output,
                                     .status = wrong ? BIGFFT_VERIFICATION_FAILED : (int)status,
                                     .report = status && !wrong ? NULL : report,
                                     .seconds = MPI_Wtime() - started,
                                     .reused_plan = self->kept.reused};
    if (bf_rank_in(self->group) == 0)
        bf_add_outcome(outcomes, &outcome);
    free(report);
}

static void transform_own_files(driver *self, json_t *outcomes)
{
    const int *files = self->own.files;
    MPI_Comm_split(self->team.comm, self->own.group, 0, &self->group);
    self->events = (bf_events){.callback = pass_on_event, .context = self};
    self->work = self->work_done = 0;
    for (int i = 0; i < self->own.count; i++)
        self->work += bf_work_of_file(self->needs[files[i]]);
    for (self->present = 0; self->present < self->own.count; self->present++) {
        transform_file(self, files[self->present], outcomes);
        self->work_done += bf_work_of_file(self->needs[files[self->present]]);
    }
    bf_release_kept_plans(&self->kept);
    MPI_Comm_free(&self->group);
}

/* The vote that starts a round also waits until all ranks have freed the last round's arrays. */
static bf_status run_rounds(driver *self, json_t *outcomes)
{
    const bf_team *team = &self->team;
    const bf_workload workload = {self->needs, self->list.count, team->ranks};
    for (int size = 1;; size = bf_next_group_size(size, team->ranks)) {
        bf_status status =
            bf_agree(team->comm, bf_divide_files(workload, size, team->rank, &self->own));
        if (!status && self->own.round_files)
            transform_own_files(self, outcomes);
        free(self->own.files);
        if (status || size == team->ranks)
            return status;
    }
}

bf_status bf_run_many_files(const bf_run *run, char **report, bool *wrong)
{
    driver self = {.whole = run, .team = bf_team_create(run->comm)};
    json_t *outcomes = json_array();
    bf_status status;
    if (!(status = list_files(&self)) && !(status = divide_nodes(&self))) {
        bf_find_file_needs(&self.team, &self.job, &self.list, self.needs);
        status = run_rounds(&self, outcomes);
        bf_flush_warnings(run->events, run->comm);
    }
    if (!status)
        status = bf_join_outcomes(run->comm, outcomes, self.list.count, report, wrong);
    json_decref(outcomes);
    free(self.needs);
    bf_file_list_release(&self.list);
    bf_team_release(&self.team);
    return status;
}
