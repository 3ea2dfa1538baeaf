#include "src/cli/launcher.h"

#include "core/arith.h"

#include <limits.h>
#include <stdlib.h>

static int environment_number(const char *name)
{
    const char *text = getenv(name);
    return text ? (int)bf_clamp(strtol(text, NULL, 10), 0, INT_MAX) : 0;
}

bf_launch bf_launch_of_this_process(void)
{
    /* mpirun may itself run inside a Slurm step, so its variables are tried before Slurm's. */
    static const struct {
        const char *size, *rank;
    } launchers[] = {{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                     {"PMI_SIZE", "PMI_RANK"},
                     {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}};
    for (int i = 0; i < BF_COUNT(launchers); i++)
        if (environment_number(launchers[i].size))
            return (bf_launch){environment_number(launchers[i].size),
                               environment_number(launchers[i].rank)};
    return (bf_launch){1, 0};
}

/* Lone processes would also remove their session folder under each other. Without that folder, the
 * `sm` component of MPI-IO's shared file pointers would complain when a file is striped. */
void bf_prepare_lone_start(void)
{
    if (bf_launch_of_this_process().copies > 1)
        return;
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    setenv("OMPI_MCA_sharedfp", "^sm", 0);
}
