#include "src/job/saved_work.h"

#include "mpi/agree.h"
#include "src/io/interrupt.h"
#include "src/job/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_size(const char *path, int64_t bytes)
{
    struct stat about;
    return !bytes || (lstat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size == bytes);
}

static int64_t needed_scratch_bytes(const bf_journal *journal)
{
    return journal->done < bf_all_panels(&journal->plan) ? bf_scratch_file_bytes(&journal->plan)
                                                         : 0;
}

static void drop(bf_saved_work *work, const char *reason)
{
    char text[sizeof work->scratch.folder + 128];
    work->journal = (bf_journal){0};
    if (!work->scratch.lock.open)
        return;
    bf_scratch_clear(&work->scratch);
    if (!reason)
        return;
    snprintf(text, sizeof text, "starting afresh, without the work saved in '%s': %s",
             work->scratch.folder, reason);
    bf_take_event(BIGFFT_WARNING, text, 0, work->run->events);
}

void bf_drop_saved_work(bf_saved_work *work, const char *reason)
{
    drop(work, reason);
    bf_flush_warnings(work->run->events, work->run->comm);
}

static bf_status load(bf_saved_work *work)
{
    bf_scratch *scratch = &work->scratch;
    bf_journal *journal = &work->journal;
    const char *fault;
    bf_status status = bf_scratch_open(scratch, work->run, false);
    if (status || !scratch->lock.open)
        return status;
    if ((status =
             bf_journal_load(scratch->journal, work->run, work->description, journal, &fault))) {
        bf_scratch_close(scratch);
        return status;
    }
    if (journal->done && !(has_size(scratch->data, needed_scratch_bytes(journal)) &&
                           has_size(scratch->partial[BF_DATA_FILE], journal->output.bytes)))
        fault = "the scratch file or the unfinished output is missing or has another size";
    if (fault || !journal->done)
        drop(work, fault);
    return BF_OK;
}

bf_status bf_find_saved_work(bf_saved_work *work, const bf_run *run)
{
    work->run = run;
    MPI_Comm_rank(run->comm, &work->rank);
    fstat(run->input->file.descriptor, &work->input);
    if (work->rank == 0)
        work->description = bf_describe_work(run);
    bf_status status = bf_agree(run->comm, work->rank == 0 ? load(work) : BF_OK);
    MPI_Bcast(&work->journal, sizeof work->journal, MPI_BYTE, 0, run->comm);
    bf_flush_warnings(run->events, run->comm);
    return status;
}

static bf_status open_scratch_file(bf_saved_work *work)
{
    const char *path = work->scratch.data;
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0)
        return work->rank ? bf_file_unshared(path, strerror(errno))
                          : bf_fail(BF_FAILED, "cannot open '%s': %s", path, strerror(errno));
    work->data = bf_file_adopt(descriptor, path);
    bf_file_expect_jumps(&work->data);
    return BF_OK;
}

/* A folder that this job has only now taken may have the work of one that ended meanwhile. */
static bf_status take_folder(bf_saved_work *work)
{
    if (work->rank || work->scratch.lock.open)
        return BF_OK;
    bf_status status = bf_scratch_open(&work->scratch, work->run, true);
    if (!status)
        bf_scratch_clear(&work->scratch);
    return status;
}

bf_status bf_open_work_files(bf_saved_work *work, bf_output *output)
{
    const bf_run *run = work->run;
    bf_scratch *scratch = &work->scratch;
    bf_journal *journal = &work->journal;
    bf_status status = bf_agree(run->comm, take_folder(work));
    if (status)
        return status;
    MPI_Bcast(scratch->tag, sizeof scratch->tag, MPI_CHAR, 0, run->comm);
    MPI_Bcast(scratch->data, sizeof scratch->data, MPI_CHAR, 0, run->comm);
    if (run->job->output)
        status =
            bf_output_resume(output, run->comm, run->job->output, bf_result_contents(run, true),
                             run->input, scratch->tag, &journal->output);
    int64_t bytes = needed_scratch_bytes(journal);
    if (status || !bytes)
        return status;
    if (!journal->done && work->rank == 0)
        status = bf_scratch_create_file(scratch, bytes);
    if ((status = bf_agree(run->comm, status)))
        return status;
    return bf_agree(run->comm, open_scratch_file(work));
}

/* The journal in memory advances only once that on disk has. */
bf_status bf_record_panel(bf_saved_work *work, const bf_panel_sums *sums)
{
    const bf_run *run = work->run;
    bf_journal next = work->journal;
    next.done++;
    next.peak = run->input->peak;
    MPI_Allreduce(MPI_IN_PLACE, &next.peak, 1, MPI_DOUBLE, MPI_MAX, run->comm);
    for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
        bf_probe_sums all;
        MPI_Allreduce(sums->probes[side].number, all.number, BF_PROBE_NUMBERS, MPI_LONG_DOUBLE,
                      MPI_SUM, run->comm);
        bf_add_probe_sums(&next.sums.probes[side], &all);
    }
    uint64_t checksum;
    MPI_Allreduce(&sums->scratch_checksum, &checksum, 1, MPI_UINT64_T, MPI_SUM, run->comm);
    next.sums.scratch_checksum += checksum;
    bf_status status = bf_agree(
        run->comm,
        work->rank ? BF_OK : bf_journal_save(work->scratch.journal, work->description, &next));
    if (!status)
        work->journal = next;
    return status;
}

static bool is_same_time(struct timespec first, struct timespec second)
{
    return first.tv_sec == second.tv_sec && first.tv_nsec == second.tv_nsec;
}

/* A file whose name has gone to another, as when a job adds a dataset to it, has a new status but
 * keeps its contents. */
static bool input_has_changed(const bf_saved_work *work)
{
    const struct stat *before = &work->input;
    struct stat now;
    return fstat(work->run->input->file.descriptor, &now) || now.st_size != before->st_size ||
           !is_same_time(now.st_mtim, before->st_mtim) ||
           (now.st_nlink == before->st_nlink && !is_same_time(now.st_ctim, before->st_ctim));
}

bf_status bf_end_reading(const bf_saved_work *work)
{
    const bf_run *run = work->run;
    bf_status status = BF_OK;
    if (work->rank == 0 && input_has_changed(work))
        status =
            bf_fail(BF_INVALID, "'%s' has changed during the job; run it again", run->job->input);
    if ((status = bf_agree(run->comm, status)))
        return status;
    return bf_input_check_range(run->input, run->comm, run->problem.precision);
}

bf_status bf_end_sweeps(bf_saved_work *work)
{
    bf_status status = BF_OK;
    work->is_finished = work->journal.sums.scratch_checksum != 0;
    if (work->is_finished)
        status =
            bf_fail(BF_FAILED,
                    "'%s' did not read back as it was written, so no output was written; check "
                    "the disk, and run the job again",
                    work->scratch.data);
    bf_file_close(&work->data, false);
    MPI_Barrier(work->run->comm);
    if (work->rank == 0)
        unlink(work->scratch.data);
    return status;
}

bf_status bf_leave_saved_work(bf_saved_work *work, bf_status status)
{
    if (!work->run)
        return status;
    bool keeps = !work->is_finished && work->journal.done;
    bf_file_close(&work->data, false);
    MPI_Barrier(work->run->comm);
    if (!keeps && work->scratch.lock.open)
        bf_scratch_clear(&work->scratch);
    bf_scratch_close(&work->scratch);
    json_decref(work->description);
    bf_stop_unwatch();
    if (!keeps && status != BF_STOPPED)
        return status;
    MPI_Bcast(work->scratch.folder, sizeof work->scratch.folder, MPI_CHAR, 0, work->run->comm);
    if (!keeps)
        return bf_fail(status, "%s before any work was done; run the same command again",
                       bf_message());
    return bf_fail(status, "%s; %d%% of the work is saved in '%s', and the same command resumes it",
                   bf_message(),
                   (int)(100 * bf_fraction_done(&work->journal.plan, work->journal.done)),
                   work->scratch.folder);
}
