/* What mpirun or srun says of this process, before or without MPI. */
#ifndef BF_LAUNCHER_H
#define BF_LAUNCHER_H

typedef struct {
    int copies, rank; /* 1 and 0 without a launcher */
} bf_launch;

bf_launch bf_launch_of_this_process(void);

#endif
