/* Long runs of a file are moved directly, by enough threads that some convert and probe their
 * blocks while others wait for the storage. Short runs go through the system's cache, which reads
 * the next panel and writes the last while the threads work on the present one. The journal records
 * a panel once it is flushed, so a job that is killed loses at most two. */
#include "src/job/out_of_core.h"

#include "mpi/agree.h"
#include "src/io/background.h"
#include "src/io/interrupt.h"
#include "src/job/files.h"
#include "src/job/panel_plan.h"
#include "src/job/panel_transfer.h"
#include "src/job/plans.h"

#include <stdlib.h>
#include <string.h>

/* A node moves a panel with all of its threads, and at least so many, as far as memory allows. */
enum { USUAL_MOVERS = 16 };

typedef struct {
    bf_file_probe probe[BF_SIDES];
    bf_panel_sums unrecorded; /* this rank's sums over the panel that was last written */
    bool has_unrecorded;      /* whether the journal lacks that panel */
    bool has_written;         /* whether this run has written any */

    bf_run *run;
    bf_saved_work *work;
    bf_benchmark_case *benchmark; /* has the plan and the array of the present sweep */
    int64_t allowance;            /* the least of the ranks' bytes for a panel's plan */
    bf_panel_files files;

    bf_background reader, flusher;
    int64_t panel_ahead; /* the reader's */

    int64_t sent_bytes, exchanges;
    FILE *text; /* of the plan */
} sweeper;

const char *bf_obstacle_to_out_of_core(const bigfft_job *job)
{
    if (!bf_allows_pipeline(job->options))
        return "--algorithm";
    if (job->verify == BF_VERIFY_FULL)
        return "--verify full";
    if (job->repeat || job->comparisons)
        return job->repeat ? "--repeat" : "--compare";
    return job->in_place_fallback || job->options->in_place ? NULL : "--out-of-place";
}

/* ---- Planning ---- */

static bf_status plan_sweep(sweeper *self, int sweep)
{
    bf_benchmark_case *benchmark = self->benchmark;
    bf_case_release(benchmark);
    double start = MPI_Wtime();
    bf_status status =
        bf_create_panel_plan(self->run, self->files.plan, sweep, self->allowance, &benchmark->plan);
    benchmark->plan_seconds += bf_slowest_since(self->run, start);
    return status;
}

static bf_status try_sweeps(sweeper *self)
{
    bf_status status = BF_OK;
    for (int s = 0; s < self->files.plan->sweeps && !status; s++)
        if (!(status = plan_sweep(self, s))) {
            bf_print_file_sweep(self->files.plan, s, self->text);
            fputs(bigfft_plan_text(self->benchmark->plan), self->text);
        }
    if (status)
        rewind(self->text);
    return status;
}

/* Takes the largest panels whose plans fit, with their workspace. */
static bf_status plan_afresh(sweeper *self)
{
    const bf_run *run = self->run;
    bf_journal *journal = &self->work->journal;
    int ranks;
    int64_t bytes = run->memory.panel;
    MPI_Comm_size(run->comm, &ranks);
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MIN, run->comm);
    if (run->input->hdf5)
        bytes = bf_max(bytes - BF_HDF5_CACHE_BYTES, bytes / 2);
    journal->memory = run->job->memory;
    for (bytes *= ranks;; bytes = bf_largest_panel_bytes(&journal->plan) * 2 / 3) {
        bf_status status = bf_plan_out_of_core(&run->problem, run->input->contents.column_major,
                                               bytes, &journal->plan);
        if (status || (status = try_sweeps(self)) != BF_NO_MEMORY)
            return status;
    }
}

/* Saved work that needs more memory than there is now is given up only for a lower limit. */
static bf_status plan(sweeper *self)
{
    const bf_journal *journal = &self->work->journal;
    self->allowance = self->run->memory.plan;
    MPI_Allreduce(MPI_IN_PLACE, &self->allowance, 1, MPI_INT64_T, MPI_MIN, self->run->comm);
    if (journal->done) {
        bf_status status = try_sweeps(self);
        int64_t limit = self->run->job->memory;
        int lowered = limit && (!journal->memory || limit < journal->memory);
        MPI_Bcast(&lowered, 1, MPI_INT, 0, self->run->comm);
        if (status != BF_NO_MEMORY)
            return status;
        if (!lowered)
            return bf_fail(status,
                           "not enough memory to resume: the job began by holding %s of the file "
                           "in memory at a time; give it more, or fewer ranks on a node, or start "
                           "afresh with a --memory below the first run's",
                           bf_format_bytes((double)bf_largest_panel_bytes(&journal->plan)).text);
        bf_drop_saved_work(
            self->work,
            "it held more of the file in memory at a time than the new --memory allows");
    }
    return plan_afresh(self);
}

/* ---- Sweeping ---- */

static bf_status read_ahead(void *context)
{
    const sweeper *self = context;
    bf_read_panel_ahead(&self->files, self->panel_ahead);
    return BF_OK;
}

static bf_status flush(void *files)
{
    return bf_flush_panels(files);
}

/* Waits until the panel that was last written is flushed, and records it. */
static bf_status record(sweeper *self)
{
    if (!self->has_unrecorded)
        return BF_OK;
    self->has_unrecorded = false;
    double start = MPI_Wtime();
    bf_status status = bf_agree(self->run->comm, bf_background_join(&self->flusher));
    if (!status)
        status = bf_record_panel(self->work, &self->unrecorded);
    self->benchmark->write_seconds += bf_slowest_since(self->run, start);
    return status;
}

static bf_status transfer(sweeper *self, bf_side side, int64_t panel, bf_panel_sums *sums)
{
    bf_benchmark_case *benchmark = self->benchmark;
    double start = MPI_Wtime();
    bf_status status = bf_transfer_panel(&self->files, side, panel, sums);
    *(side == BF_SOURCE ? &benchmark->read_seconds : &benchmark->write_seconds) +=
        bf_slowest_since(self->run, start);
    return bf_agree(self->run->comm, status);
}

static bf_status execute(sweeper *self)
{
    bf_benchmark_case *benchmark = self->benchmark;
    bf_status status =
        (bf_status)bigfft_execute(benchmark->plan, benchmark->input, benchmark->input);
    bf_case_add_run(benchmark, benchmark->plan, (bf_cost){0});
    self->sent_bytes += bigfft_sent_bytes(benchmark->plan);
    return status;
}

/* A run that stops has finished a panel, so that a job that requeues itself comes to an end. */
static bf_status stop_if_asked(const sweeper *self)
{
    return self->has_written ? bf_agree(self->run->comm, bf_stop_check()) : BF_OK;
}

/* The plan also transforms the part of the array that a short panel leaves unfilled. Zeros there
 * keep the result independent of the panel before. */
static void clear_unfilled(const sweeper *self, int64_t panel)
{
    const bf_panel_files *files = &self->files;
    const bf_box first = bf_file_panel(files->plan, files->sweep, BF_SOURCE, 0);
    const bf_box own = bf_file_panel(files->plan, files->sweep, BF_SOURCE, panel);
    if (bf_box_volume(&own) < bf_box_volume(&first))
        memset(files->array, 0, (size_t)bigfft_array_bytes(self->benchmark->plan));
}

static bf_status transform_panel(sweeper *self, int64_t panel)
{
    bf_panel_sums sums = {0};
    bf_background_join(&self->reader);
    self->panel_ahead = panel + 1;
    if (self->panel_ahead < bf_sweep_panels(self->files.plan, self->files.sweep))
        bf_background_start(&self->reader, read_ahead, self);
    clear_unfilled(self, panel);
    bf_status status;
    if ((status = stop_if_asked(self)) || (status = transfer(self, BF_SOURCE, panel, &sums)) ||
        (status = stop_if_asked(self)) || (status = execute(self)) || (status = record(self)) ||
        (status = transfer(self, BF_TARGET, panel, &sums)))
        return status;
    self->unrecorded = sums;
    self->has_written = self->has_unrecorded = true;
    bf_background_start(&self->flusher, flush, &self->files);
    return BF_OK;
}

static bf_status prepare_sweep(sweeper *self, int sweep)
{
    bf_benchmark_case *benchmark = self->benchmark;
    bf_panel_files *files = &self->files;
    bf_status status = plan_sweep(self, sweep);
    if (status || (status = bf_case_allocate(benchmark, self->run, benchmark)))
        return status;
    files->sweep = sweep;
    files->array = benchmark->input;
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++)
        files->held[side] = bf_held_box(files->plan, sweep, benchmark->plan, side);
    self->exchanges += bigfft_exchanges(benchmark->plan);
    bf_flush_warnings(self->run->events, self->run->comm);
    return BF_OK;
}

/* The panels `left` are counted through all sweeps, and this sweep's start at `first`. A sweep ends
 * with all of its panels flushed, so that the other nodes can read them. */
static bf_status sweep_panels(sweeper *self, int sweep, int64_t first, bf_range left)
{
    const bf_run *run = self->run;
    bf_status status = prepare_sweep(self, sweep);
    if (status)
        return status;
    bf_begin_work(run->events, "transforming out of core");
    bf_read_panel_ahead(&self->files, left.begin - first);
    for (int64_t panel = left.begin; panel < left.end && !status; panel++) {
        bf_report_progress(run->events, bf_fraction_done(self->files.plan, panel));
        status = transform_panel(self, panel - first);
    }
    bf_background_join(&self->reader);
    bf_first_failure failure = {0};
    bf_note_status(&failure, status == BF_STOPPED, status);
    bf_note_status(&failure, 0, record(self));
    return bf_first_status(&failure);
}

/* A file that is read in short runs keeps to the cache, so that those can be read ahead. */
static void choose_direct_reads(const sweeper *self)
{
    const bf_out_of_core_plan *plan = self->files.plan;
    bf_input *input = self->run->input;
    int64_t size = bf_kind_bytes(bf_kind_of_domain(&plan->problem, plan->problem.inverse));
    int64_t stored_size = bf_type_bytes(input->stored.type) * input->stored.channels;
    bf_file_expect_jumps(&input->file);
    if (bf_run_bytes(plan, 0, BF_SOURCE) / size * stored_size >= BF_LEAST_DIRECT_BYTES)
        bf_file_bypass_cache(&input->file);
    if (self->work->data.open && bf_run_bytes(plan, 1, BF_SOURCE) >= BF_LEAST_DIRECT_BYTES)
        bf_file_bypass_cache(&self->work->data);
}

static bf_status sweep_files(sweeper *self)
{
    const bf_run *run = self->run;
    const bf_out_of_core_plan *plan = self->files.plan;
    const bf_journal *journal = &self->work->journal;
    bf_status status = journal->done < bf_sweep_panels(plan, 0) ? bf_pad_input(run) : BF_OK;
    choose_direct_reads(self);
    run->input->peak = journal->peak;
    for (int64_t sweep = 0, first = 0; sweep < plan->sweeps && !status; sweep++) {
        const bf_range left = {bf_max(journal->done, first),
                               first + bf_sweep_panels(plan, (int)sweep)};
        if (left.begin < left.end)
            status = sweep_panels(self, (int)sweep, first, left);
        if (!status && sweep == 0)
            status = bf_end_reading(self->work);
        first = left.end;
    }
    return status ? status : bf_end_sweeps(self->work);
}

/* ---- The job ---- */

static bf_status prepare_files(sweeper *self, bf_output *output)
{
    bf_run *run = self->run;
    bf_panel_files *files = &self->files;
    const bf_out_of_core_plan *plan = files->plan;
    int ranks;
    MPI_Comm_size(run->comm, &ranks);
    run->threads = bigfft_plan_threads(self->benchmark->plan);
    int64_t movers =
        bf_max(run->threads, USUAL_MOVERS * bigfft_plan_nodes(self->benchmark->plan) / ranks);
    files->threads =
        (int)bf_min(movers, bf_max(run->memory.buffers / BF_MOVER_BYTES, BF_LEAST_MOVERS));
    files->input = run->input;
    files->scratch = &self->work->data;
    files->output = run->job->output ? output : NULL;
    files->probe = run->job->verify == BF_VERIFY_NONE ? NULL : self->probe;
    for (bf_side side = BF_SOURCE; side < BF_SIDES && files->probe; side++)
        bf_prepare_file_probe(&self->probe[side], run, side);
    bool has_roots =
        plan->split_axis == BF_NO_SPLIT ||
        bf_roots_init(&files->roots, run->problem.shape.length[plan->split_axis], run->threads);
    bf_status status =
        bf_agree(run->comm,
                 has_roots ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the twiddle factors"));
    return status ? status : bf_open_work_files(self->work, output);
}

static bf_status measure(sweeper *self)
{
    bf_run *run = self->run;
    bf_benchmark_case *benchmark = self->benchmark;
    const bf_journal *journal = &self->work->journal;
    benchmark->resumed = bf_fraction_done(&journal->plan, journal->done);
    if (run->job->measures_energy)
        bf_meter_open(run->meter, run->comm);
    double joules = bf_meter_read(run->meter), start = MPI_Wtime();
    bf_status status = sweep_files(self);
    benchmark->cost = (bf_cost){bf_slowest_since(run, start), bf_meter_read(run->meter) - joules};
    benchmark->seconds[benchmark->runs++] = benchmark->cost.seconds;
    if (!status) {
        bool inverse = run->problem.inverse;
        const bf_probes before =
            bf_probes_of_sums(&run->problem.shape, inverse, &journal->sums.probes[BF_SOURCE]);
        const bf_probes after =
            bf_probes_of_sums(&run->problem.shape, !inverse, &journal->sums.probes[BF_TARGET]);
        status = bf_case_judge(benchmark, run, &before, &after);
    }
    /* Data that is refused now would be refused again. */
    self->work->is_finished |= status == BF_INVALID;
    return status;
}

static json_t *describe(sweeper *self, const char *text)
{
    MPI_Allreduce(MPI_IN_PLACE, &self->sent_bytes, 1, MPI_INT64_T, MPI_MAX, self->run->comm);
    return json_pack("{ss ss ss sI sI sI}", "plan", text, "choice", "out of core", "layout",
                     "block", "sent_bytes_per_rank", (json_int_t)self->sent_bytes, "exchanges",
                     (json_int_t)self->exchanges, "scratch_bytes",
                     (json_int_t)bf_scratch_file_bytes(self->files.plan));
}

bf_status bf_transform_out_of_core(bf_run *run, bf_saved_work *work, bf_output *output,
                                   bf_benchmark_case *benchmark)
{
    char *text = NULL;
    size_t length;
    run->problem.in_place = true;
    *benchmark = (bf_benchmark_case){.algorithm = "pipeline", .seconds = calloc(1, sizeof(double))};
    sweeper self = {.run = run,
                    .work = work,
                    .benchmark = benchmark,
                    .files.plan = &work->journal.plan,
                    .text = open_memstream(&text, &length)};
    if (run->job->signals & BIGFFT_SAVE_ON_SIGNAL)
        bf_stop_watch();
    if (bf_asks_for_devices(run->job))
        bf_take_event(BIGFFT_WARNING,
                      "the file is transformed out of core (a part at a time, since it exceeds "
                      "memory), where the disks set the speed and no device is used",
                      0, run->events);
    bf_status status =
        bf_agree(run->comm, benchmark->seconds && self.text
                                ? BF_OK
                                : bf_fail(BF_NO_MEMORY, "cannot allocate the report"));
    if (!status && !(status = plan(&self)) && !(status = prepare_files(&self, output)))
        status = measure(&self);
    if (self.text)
        fclose(self.text);
    if (!status)
        benchmark->out_of_core = describe(&self, text);
    bf_roots_release(&self.files.roots);
    free(text);
    return status;
}
