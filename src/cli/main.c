/* The bigfft command. It reaches the transform through the public API only. */
#include "bigfft.h"
#include "core/arith.h"
#include "mpi/agree.h"
#include "src/cli/calibrate.h"
#include "src/cli/devices.h"
#include "src/cli/dry_run.h"
#include "src/cli/filter.h"
#include "src/cli/launcher.h"
#include "src/cli/run.h"
#include "src/io/fatal.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_WRONG = 1, EXIT_USAGE = 2, EXIT_RESOURCES = 3 };

static bf_status inform(const bf_settings *settings)
{
    if (settings->help)
        bf_flags_print_help(stdout);
    else
        printf("bigfft %s\n", bigfft_version());
    return BF_OK;
}

static bf_status run_on_all_ranks(const bf_settings *settings, bf_status parsed, int rank,
                                  bool *wrong)
{
    bf_status status = bf_agree(MPI_COMM_WORLD, parsed);
    if (status || (status = bf_check_same_settings(settings, MPI_COMM_WORLD)))
        return status;
    if (settings->help || settings->version)
        return rank == 0 ? inform(settings) : BF_OK;
    if (settings->command == BF_LIST_DEVICES)
        return bf_list_devices(settings, MPI_COMM_WORLD);
    if (settings->command == BF_CALIBRATE)
        return bf_calibrate_machine(settings, MPI_COMM_WORLD);
    if (settings->command == BF_FILTER_IMAGE)
        return bf_filter(settings, MPI_COMM_WORLD, wrong);
    return bf_run(settings, MPI_COMM_WORLD, NULL, wrong);
}

static int exit_code(bf_status status, int rank, bool wrong)
{
    if (status && rank == 0)
        fprintf(stderr, "bigfft: %s\n", bf_message());
    if (status == BF_INVALID || status == BF_UNSUPPORTED)
        return EXIT_USAGE;
    return wrong ? EXIT_WRONG : status ? EXIT_RESOURCES : EXIT_SUCCESS;
}

static int run_command(int argc, char **argv)
{
    bf_settings settings;
    bf_launch launch = bf_launch_of_this_process();
    bf_status status = bf_settings_parse(&settings, argc, argv);
    if (!status && launch.rank <= 0 && settings.unused_flags[0])
        fprintf(stderr, "bigfft: warning: %s\n", settings.unused_flags);
    bool informing = settings.help || settings.version;
    if (settings.dry_run && launch.rank > 0)
        return EXIT_SUCCESS;
    /* On a login node, MPI may not start. */
    if (settings.dry_run || (launch.copies == 1 && informing)) {
        if (!status)
            status = informing ? inform(&settings) : bf_dry_run(&settings, launch.copies);
        return exit_code(status, 0, false);
    }

    int level, rank, ranks;
    bool wrong = false;
    bf_fatal_handlers handlers;
    bf_fatal_save(&handlers);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    bf_fatal_put_back(&handlers);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks == 1 && launch.copies > 1) { /* each would do the whole job */
        rank = launch.rank;
        status = bf_fail(BF_INVALID,
                         "%d copies were started, but each is alone in its MPI world; use the "
                         "mpirun of the MPI that bigfft was built with, or srun --mpi=pmix",
                         launch.copies);
    } else {
        status = run_on_all_ranks(&settings, status, rank, &wrong);
    }
    int code = exit_code(status, rank, wrong);
    if (code) /* Slurm ends the other ranks once one has failed, and reports the highest code */
        signal(SIGTERM, SIG_IGN);
    MPI_Finalize();
    return code;
}

static pid_t unfinished; /* this process, until the command has its exit code */

/* A library may call exit, as OpenMP's does when it cannot create a thread. Its code, usually 1,
 * would read as a failed verification. Handlers run in reverse order, so any partial output has
 * been removed by the time this one runs. */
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
    unfinished = getpid();
    atexit(on_early_exit);
    int code = run_command(argc, argv);
    unfinished = 0;
    return code;
}
