/* Reads from the environment how mpirun or srun started this process. It needs no MPI. */
#ifndef BF_LAUNCHER_H
#define BF_LAUNCHER_H

typedef struct {
    int copies, rank; /* without a launcher there is 1 copy, of rank 0 */
} bf_launch;

bf_launch bf_launch_of_this_process(void);

/* Called before MPI starts. Tells Open MPI that a lone process needs no daemon. */
void bf_prepare_lone_start(void);

#endif
