/* The public calls that run a job. They set up the process around the driver in transform.c,
 * filter.c or convolve.c, and leave it as they found it. */
#include "mpi/agree.h"
#include "src/api/checks.h"
#include "src/io/fatal.h"
#include "src/io/interrupt.h"
#include "src/job/convolve.h"
#include "src/job/filter.h"
#include "src/job/many_files.h"
#include "src/job/prediction.h"
#include "src/job/report.h"
#include "src/job/transform.h"

#include <locale.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Unfinished outputs and signal handlers belong to the whole process, so jobs cannot overlap. */
static atomic_flag a_job_runs = ATOMIC_FLAG_INIT;

/* Numbers in headers and reports have decimal points, whatever the program's locale. Returns the
 * calling thread's locale, for restore_locale. */
static locale_t use_c_locale(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static void restore_locale(locale_t callers)
{
    locale_t own = uselocale(callers);
    if (own != callers)
        freelocale(own);
}

static void forget_report(bigfft_job *job)
{
    if (job) {
        free(job->report);
        job->report = NULL;
    }
}

static bf_status run_checked_job(MPI_Comm comm, bigfft_job *job, bool *wrong)
{
    bf_events events = {.callback = job->options->callback, .context = job->options->context};
    bf_meter meter = {.comm = comm, .idle_watts = NAN};
    bf_run run = {.job = job, .comm = comm, .events = &events, .meter = &meter, .transforms = 1};
    run.memory = bf_share_memory(comm, job->memory, &events);
    job->options->memory_limit = run.memory.limit;
    bf_fatal_allow_handlers(job->signals & BIGFFT_CLEAN_UP);
    if (job->signals & BIGFFT_STOP_ON_INTERRUPT)
        bf_interrupt_watch();
    double started = MPI_Wtime();
    bf_status status = bf_has_many_files(job) ? bf_run_many_files(&run, &job->report, wrong)
                       : job->kernel          ? bf_run_convolution(&run, &job->report, wrong)
                       : job->filter.wanted   ? bf_run_filter(&run, &job->report, wrong)
                                              : bf_run_transform(&run, &job->report, wrong);
    bf_meter_close(&meter);
    bf_add_total_seconds(comm, MPI_Wtime() - started, &job->report);
    return status;
}

int bigfft_job_run(MPI_Comm comm, bigfft_job *job)
{
    forget_report(job);
    bf_status status = bf_check_communicator(comm);
    if (status)
        return status;
    locale_t callers = use_c_locale();
    MPI_Comm own;
    MPI_Comm_dup(comm, &own);
    bool alone = !atomic_flag_test_and_set(&a_job_runs), wrong = false;
    status = alone
                 ? bf_check_job(job)
                 : bf_fail(BF_INVALID, "this process is already running a job; run one at a time");
    bool starts = !(status = bf_agree(own, status)) && !(status = bf_check_same_job(job, own));
    if (starts)
        status = run_checked_job(own, job, &wrong);
    if (status && !wrong && !(starts && bf_has_many_files(job)))
        forget_report(job);
    MPI_Comm_free(&own);
    restore_locale(callers);
    if (starts && job->signals & BIGFFT_STOP_ON_INTERRUPT)
        bf_interrupt_unwatch();
    if (alone)
        atomic_flag_clear(&a_job_runs);
    return wrong ? BIGFFT_VERIFICATION_FAILED : (int)status;
}

int bigfft_job_run_f(MPI_Fint comm, bigfft_job *job)
{
    bool mpi_runs = bf_check_communicator(MPI_COMM_SELF) == BF_OK;
    return bigfft_job_run(mpi_runs ? MPI_Comm_f2c(comm) : MPI_COMM_NULL, job);
}

int bigfft_transform_file(MPI_Comm comm, const char *input, const char *output)
{
    bigfft_job *job = bigfft_job_create(input, output);
    int status = bigfft_job_run(comm, job);
    bigfft_job_destroy(job);
    return status;
}

int bigfft_job_predict(const bigfft_machine *machine, bigfft_job *job)
{
    forget_report(job);
    locale_t callers = use_c_locale();
    bf_status status = bf_check_job(job);
    if (!status)
        status = bf_predict_job(machine, job, &job->report);
    restore_locale(callers);
    return status;
}

const char *bigfft_job_report(const bigfft_job *job)
{
    return job ? job->report : NULL;
}
