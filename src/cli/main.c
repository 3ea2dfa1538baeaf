/* The bigfft command. It reaches the transform through the public API only. */
#include "bigfft.h"
#include "core/arith.h"
#include "mpi/agree.h"
#include "src/cli/devices.h"
#include "src/cli/run.h"

#include <stdlib.h>

enum { EXIT_WRONG = 1, EXIT_USAGE = 2, EXIT_RESOURCES = 3 };

static long environment_number(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

/* A launcher of another MPI starts copies that each believe they are alone, and would each do the
 * whole job. `rank` becomes the launcher's number for this copy, so that only one complains. */
static bf_status check_launcher(int *rank)
{
    static const struct {
        const char *size, *rank;
    } launchers[] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                     {"PMI_SIZE", "PMI_RANK"},
                     {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
    int ranks;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; ranks == 1 && i < BF_COUNT(launchers); i++) {
        long copies = environment_number(launchers[i].size);
        if (copies == 1) /* the innermost launcher meant it */
            break;
        if (copies > 1) {
            *rank = (int)environment_number(launchers[i].rank);
            return bf_fail(BF_INVALID,
                           "%ld copies were started, but each is alone in its MPI world; use the "
                           "mpirun of the MPI that bigfft was built with, or srun --mpi=pmix",
                           copies);
        }
    }
    return BF_OK;
}

/* Ranks may differ in threads, kernels and devices, but not in what makes them call MPI. */
static bf_status check_same_settings(const bf_settings *s)
{
    char summary[256];
    int length = snprintf(summary, sizeof summary, "%d %d %d %d %d %d %d %d %d %a", s->survey,
                          s->help, s->version, !s->input, !s->output, s->contenders, s->placement,
                          s->verify, s->repeat, s->tolerance);
    if (bf_same_everywhere(MPI_COMM_WORLD, summary, (size_t)length))
        return BF_OK;
    return bf_fail(BF_INVALID, "the ranks were given different flags; give them all the same");
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    bf_settings settings;
    bool wrong = false;
    bf_status status = check_launcher(&rank);
    if (!status)
        status = bf_agree(MPI_COMM_WORLD, bf_settings_parse(&settings, argc, argv));
    if (!status)
        status = check_same_settings(&settings);
    if (!status && !settings.help && !settings.version)
        status = settings.survey ? bf_list_devices(&settings, MPI_COMM_WORLD)
                                 : bf_run(&settings, MPI_COMM_WORLD, &wrong);
    else if (!status && rank == 0 && settings.help)
        bf_settings_print_help(stdout);
    else if (!status && rank == 0)
        printf("bigfft %s\n", bigfft_version());
    if (status && rank == 0)
        fprintf(stderr, "bigfft: %s\n", bf_message());

    MPI_Finalize();
    if (status == BF_INVALID || status == BF_UNSUPPORTED)
        return EXIT_USAGE;
    return wrong ? EXIT_WRONG : status ? EXIT_RESOURCES : EXIT_SUCCESS;
}
