/* What the Python package needs beside the public calls: it starts and ends MPI, agrees on errors
 * in Python's arguments, and runs jobs. The package makes one of these calls at a time. */
#include "bigfft_file.h"
#include "mpi/agree.h"
#include "src/api/plan.h"
#include "src/cli/cache.h"
#include "src/cli/console.h"
#include "src/cli/launcher.h"
#include "src/common/handlers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t starter; /* the process that started MPI; its forked children must not finalise it */

BIGFFT_API int bigfft_python_mpi_runs(void)
{
    int started, finished;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

static void finish_mpi(void)
{
    if (getpid() == starter && bigfft_python_mpi_runs())
        MPI_Finalize();
}

/* The variables that are set for Open MPI, and those that it adds, are taken out of the environment
 * again. An mpirun that the program starts later would otherwise take itself for a rank. */
static void start_mpi(void)
{
    int level, variables = 0;
    while (environ[variables])
        variables++;
    bf_prepare_lone_start();
    bf_signal_handlers handlers;
    bf_save_handlers(&handlers);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    bf_restore_handlers(&handlers);
    for (int i = 0; environ[i];) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(environ[i], "="), environ[i]);
        if (i < variables || !getenv(name) || unsetenv(name))
            i++;
    }
    starter = getpid();
    atexit(finish_mpi);
}

static bf_status agree_on(MPI_Comm comm, const char *complaint)
{
    return bf_agree(comm, complaint ? bf_fail(BF_INVALID, "%s", complaint) : BF_OK);
}

/* Collective. Fails on every rank if any rank has a complaint about its arguments. */
BIGFFT_API int bigfft_python_agree(MPI_Fint handle, const char *complaint)
{
    return agree_on(MPI_Comm_f2c(handle), complaint);
}

/* Collective. Does the same on a plan's ranks, for a complaint about its arrays. */
BIGFFT_API int bigfft_python_agree_on_arrays(const bigfft_plan *plan, const char *complaint)
{
    return agree_on(plan->resources.team.comm, complaint);
}

/* The handle of MPI_COMM_SELF. Starts MPI if nothing has. */
BIGFFT_API MPI_Fint bigfft_python_self(void)
{
    int started;
    MPI_Initialized(&started);
    if (!started)
        start_mpi();
    return bigfft_python_mpi_runs() ? MPI_Comm_c2f(MPI_COMM_SELF) : 0;
}

/* Collective. Runs a job as the command does: with progress and warnings on standard error, with
 * the user's cache of measured plans, and with the energy counters. `tunes` says whether the job
 * measures its plans. The last two arguments say whether Python has left SIGINT and SIGTERM at its
 * defaults. If so, SIGINT stops the job on every rank, and SIGTERM removes the unfinished output
 * before it ends the process. */
BIGFFT_API int bigfft_python_run_job(MPI_Fint handle, bigfft_job *job, int tunes,
                                     int default_interrupt, int default_terminate)
{
    if (!bigfft_python_mpi_runs())
        return bf_fail(BF_INVALID, "MPI has been finalised");
    bf_console console = bf_console_start(MPI_Comm_f2c(handle));
    bigfft_set_callback(bigfft_job_options(job), bf_console_callback, &console);
    bf_use_cache(bigfft_job_options(job), tunes);
    bigfft_job_set_energy(job, 1);
    bigfft_job_set_signals(job,
                           BIGFFT_CLEAN_UP | (default_interrupt ? BIGFFT_STOP_ON_INTERRUPT : 0));
    /* When mpi4py started MPI, an OpenCL driver may have installed a handler that Python does not
     * know of. The job would take that for the program's own, and leave SIGTERM alone. */
    struct sigaction drivers;
    if (default_terminate)
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = SIG_DFL}, &drivers);
    int status = bigfft_job_run_f(handle, job);
    bf_console_clear(&console);
    if (default_terminate)
        sigaction(SIGTERM, &drivers, NULL);
    return status;
}
