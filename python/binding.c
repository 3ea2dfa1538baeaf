/* What the Python package needs beside the public calls: MPI's lifetime, warnings, and the
 * command's way with files. The package makes one call at a time. */
#include "bigfft.h"
#include "mpi/agree.h"
#include "src/api/plan.h"
#include "src/cli/run.h"
#include "src/io/fatal.h"
#include "src/io/interrupt.h"

#include <locale.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t starter; /* a forked child leaves MPI to this process */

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

/* Open MPI appends to the environment, after which an mpirun that the program starts would take
 * itself for a rank. */
static void start_mpi(void)
{
    int level, variables = 0;
    while (environ[variables])
        variables++;
    bf_fatal_handlers handlers;
    bf_fatal_save(&handlers);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    bf_fatal_put_back(&handlers);
    for (int i = 0; environ[i];) {
        char name[256];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(environ[i], "="), environ[i]);
        if (i < variables || !getenv(name) || unsetenv(name))
            i++;
    }
    starter = getpid();
    atexit(finish_mpi);
}

/* OpenMP's threads do not survive a fork, and the child would wait for them. */
BIGFFT_API void bigfft_python_end_threads(void)
{
    omp_pause_resource_all(omp_pause_soft);
}

static bf_status agree_on(MPI_Comm comm, const char *complaint)
{
    return bf_agree(comm, complaint ? bf_fail(BF_INVALID, "%s", complaint) : BF_OK);
}

/* Collective, as is the next. Every rank fails if one has a complaint about its arguments. */
BIGFFT_API int bigfft_python_agree(MPI_Fint handle, const char *complaint)
{
    return agree_on(MPI_Comm_f2c(handle), complaint);
}

BIGFFT_API int bigfft_python_execute(bigfft_plan *plan, void *input, void *output,
                                     const char *complaint)
{
    bf_status status = agree_on(plan->resources.team.comm, complaint);
    return status ? (int)status : bigfft_execute(plan, input, output);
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

/* A bigfft_callback that adds warnings to its context, of BF_MESSAGE_BYTES, a line each. One
 * written in Python would take the interpreter's lock for every report of progress. */
BIGFFT_API void bigfft_python_keep_warning(int event, const char *text, double fraction, void *kept)
{
    (void)fraction;
    size_t used = strlen(kept);
    if (event != BIGFFT_PROGRESS)
        snprintf((char *)kept + used, BF_MESSAGE_BYTES - used, "%s\n", text);
}

static bool stops_at_interrupt, ends_at_terminate;

/* Tells bigfft_python_run whether Python has left SIGINT and SIGTERM at its defaults. The first
 * then stops the run on every rank, and the second removes a partial output before the process
 * ends. */
BIGFFT_API void bigfft_python_set_default_signals(int interrupt, int terminate)
{
    stops_at_interrupt = interrupt;
    ends_at_terminate = terminate;
}

static bf_status run_with_signals(const bf_settings *settings, MPI_Comm comm, json_t **records)
{
    struct sigaction before; /* it may be a driver's, from when mpi4py started MPI */
    bool wrong = false;
    if (ends_at_terminate)
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    if (stops_at_interrupt)
        bf_interrupt_watch();
    bf_status status = bf_run(settings, comm, records, &wrong);
    if (ends_at_terminate)
        sigaction(SIGTERM, &before, NULL);
    if (stops_at_interrupt)
        bf_interrupt_unwatch();
    return status;
}

/* Collective. Runs the command's flags, and gives its record to `receive` as JSON, if it made one.
 */
BIGFFT_API int bigfft_python_run(MPI_Fint handle, int argc, char **argv,
                                 void (*receive)(const char *record))
{
    if (!bigfft_python_mpi_runs())
        return bf_fail(BF_INVALID, "MPI has been finalised");
    /* The flags and the files have decimal points, whatever the program's locale. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), callers = uselocale(plain);
    MPI_Comm comm;
    MPI_Comm_dup(MPI_Comm_f2c(handle), &comm);
    bf_settings settings;
    json_t *records = NULL;
    bf_status status = bf_agree(comm, bf_settings_parse(&settings, argc, argv));
    if (!status && !(status = bf_check_same_settings(&settings, comm)))
        status = run_with_signals(&settings, comm, &records);
    char *text = json_dumps(json_array_get(records, 0), 0);
    if (text)
        receive(text);
    free(text);
    json_decref(records);
    MPI_Comm_free(&comm);
    uselocale(callers);
    freelocale(plain);
    return status;
}
