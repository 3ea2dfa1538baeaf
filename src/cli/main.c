/* The bigfft command. It reaches transforms and files through the public API only. */
#include "mpi/agree.h"
#include "src/cli/cache.h"
#include "src/cli/calibrate.h"
#include "src/cli/commit.h"
#include "src/cli/console.h"
#include "src/cli/devices.h"
#include "src/cli/dry_run.h"
#include "src/cli/fast_length.h"
#include "src/cli/file_table.h"
#include "src/cli/launcher.h"
#include "src/cli/library.h"
#include "src/cli/table.h"
#include "src/common/handlers.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { EXIT_WRONG = 1, EXIT_USAGE = 2, EXIT_RESOURCES = 3, EXIT_STOPPED = 75 };

static double process_started; /* by clock_seconds */

/* MPI_Wtime would miss the time that MPI takes to start. */
static double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bf_status inform(const bf_settings *settings)
{
    if (settings->help)
        bf_flags_print_help(stdout);
    else
        printf("bigfft %s\n", bigfft_version());
    return BF_OK;
}

static bf_status print_report(const bf_settings *settings, bool written)
{
    json_t *records, *record;
    size_t i;
    bf_status status = bf_read_report(settings->job, &records);
    if (status)
        return status;
    bool has_commit = strcmp(BF_COMMIT, "unknown") != 0;
    json_array_foreach (records, i, record) {
        if (!settings->verbose)
            json_object_del(record, "plan");
        json_object_set_new(record, "commit", has_commit ? json_string(BF_COMMIT) : json_null());
    }
    bf_set_in_all(records, "total_seconds", clock_seconds() - process_started);
    if (settings->command == BF_TRANSFORM)
        bf_suggest_fast_length(records, settings->reads_files);
    if (!settings->json && settings->many_files)
        bf_print_file_table(records, settings->verbose);
    else if (!settings->json)
        bf_print_table(records, settings, written);
    status = bf_print_json_lines(settings->json ? records : NULL);
    json_decref(records);
    return status;
}

/* A job has a report too if some of many files fail, or if its verification fails, which sets
 * `wrong`. */
static bf_status run_job(const bf_settings *settings, int rank, bool *wrong)
{
    bf_console console = bf_console_start(MPI_COMM_WORLD);
    bigfft_options *options = bigfft_job_options(settings->job);
    bigfft_set_callback(options, bf_console_callback, &console);
    bf_use_cache(options, settings->measures);
    bigfft_job_set_signals(settings->job, BIGFFT_CLEAN_UP | BIGFFT_SAVE_ON_SIGNAL);
    bigfft_job_set_memory(settings->job, (int64_t)settings->memory_bytes);
    bigfft_job_set_energy(settings->job, 1);
    int outcome = bigfft_job_run(MPI_COMM_WORLD, settings->job);
    bf_console_clear(&console);
    if (!bigfft_job_report(settings->job))
        return bf_from_library(outcome);
    bf_status status =
        bf_agree(MPI_COMM_WORLD, rank == 0 ? print_report(settings, outcome == BIGFFT_OK) : BF_OK);
    *wrong = !status && outcome == BIGFFT_VERIFICATION_FAILED;
    return status ? status : bf_from_library(outcome);
}

static bf_status run_on_all_ranks(const bf_settings *settings, bf_status parsed, int rank,
                                  bool *wrong)
{
    bf_status status = bf_agree(MPI_COMM_WORLD, parsed);
    if (status || (status = bf_check_same_command(settings, MPI_COMM_WORLD)))
        return status;
    if (settings->help || settings->version)
        return rank == 0 ? inform(settings) : BF_OK;
    if (settings->command == BF_LIST_DEVICES)
        return bf_list_devices(settings, MPI_COMM_WORLD);
    if (settings->command == BF_CALIBRATE)
        return bf_calibrate_machine(settings, MPI_COMM_WORLD);
    return run_job(settings, rank, wrong);
}

static int exit_code(bf_status status, int rank, bool wrong)
{
    if (status && rank == 0)
        fprintf(stderr, "bigfft: %s\n", bf_message());
    if (status == BF_INVALID || status == BF_UNSUPPORTED)
        return EXIT_USAGE;
    if (status == BF_STOPPED)
        return EXIT_STOPPED;
    return wrong ? EXIT_WRONG : status ? EXIT_RESOURCES : EXIT_SUCCESS;
}

static int run_command(bf_settings *settings, int argc, char **argv)
{
    bf_launch launch = bf_launch_of_this_process();
    bf_status status = bf_settings_parse(settings, argc, argv);
    if (!status && launch.rank <= 0 && settings->unused_flags[0])
        fprintf(stderr, "bigfft: warning: %s\n", settings->unused_flags);
    bool informing = settings->help || settings->version;
    if (settings->dry_run && launch.rank > 0)
        return EXIT_SUCCESS;
    /* A dry run, the help and the version avoid MPI, which may not start on a login node. */
    if (settings->dry_run || (launch.copies == 1 && informing)) {
        if (!status)
            status = informing ? inform(settings) : bf_dry_run(settings, launch.copies);
        return exit_code(status, 0, false);
    }

    int level, rank, ranks;
    bool wrong = false;
    bf_signal_handlers handlers;
    bf_prepare_lone_start();
    if (launch.copies == 1) /* it spares Open MPI the search for a fabric */
        setenv("OMPI_MCA_pml", "ob1", 0);
    bf_save_handlers(&handlers);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    bf_restore_handlers(&handlers);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* Under the launcher of another MPI, every copy would do the whole job by itself. */
    if (ranks == 1 && launch.copies > 1) {
        rank = launch.rank;
        status = bf_fail(BF_INVALID,
                         "%d copies were started, but each is alone in its MPI world; use the "
                         "mpirun of the MPI that bigfft was built with, or srun --mpi=pmix",
                         launch.copies);
    } else {
        status = run_on_all_ranks(settings, status, rank, &wrong);
    }
    int code = exit_code(status, rank, wrong);
    /* Once one rank has failed, Slurm sends the others SIGTERM, whose exit code would hide ours. */
    if (code) {
        signal(SIGTERM, SIG_IGN);
        signal(SIGUSR1, SIG_IGN);
    }
    MPI_Finalize();
    return code;
}

static pid_t unfinished; /* this process's id, or 0 once the command has its exit code */

/* A library may call exit, as OpenMP's run-time library does when it cannot create a thread. Its
 * code, usually 1, would read as a failed verification. Handlers run in reverse order, so any
 * partial output has been removed by the time this one runs. */
static void on_early_exit(void)
{
    if (getpid() != unfinished)
        return;
    fputs("bigfft: a library ended the run; if it could not get threads or memory, lower --threads "
          "or raise the limits that ulimit -a shows\n",
          stderr);
    fflush(stdout);
    _exit(EXIT_RESOURCES);
}

int main(int argc, char **argv)
{
    process_started = clock_seconds();
    unfinished = getpid();
    atexit(on_early_exit);
    bf_settings settings;
    int code = run_command(&settings, argc, argv);
    bigfft_job_destroy(settings.job);
    unfinished = 0;
    return code;
}
