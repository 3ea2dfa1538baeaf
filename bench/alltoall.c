/* Times one bare all-to-all of 2^K complex doubles, without each rank's copy to itself. That is a
 * lower bound on the time of an exchange. Prints the best of four runs.
 *
 * Usage: mpirun -n P alltoall K */
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RUNS = 4 };

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    long log2n = argc > 1 ? strtol(argv[1], NULL, 10) : -1;
    long long share = log2n >= 0 && log2n <= 48 ? (1LL << log2n) / ranks : -1;
    char *data = share >= 0 && share <= INT_MAX ? malloc(32 * (size_t)share + 1) : NULL;
    if (!data) {
        fputs("alltoall: give K, for a share that fits and has under 2^31 points\n", stderr);
        return MPI_Abort(MPI_COMM_WORLD, 2);
    }
    memset(data, 1, 32 * (size_t)share);
    int counts[ranks], starts[ranks];
    for (int peer = 0; peer < ranks; peer++) {
        counts[peer] = peer == rank ? 0 : (int)(share / ranks);
        starts[peer] = peer * (int)(share / ranks);
    }
    double best = 1e9;
    for (int run = 0; run < RUNS; run++) {
        MPI_Barrier(MPI_COMM_WORLD);
        double seconds = -MPI_Wtime();
        MPI_Alltoallv(data, counts, starts, MPI_C_DOUBLE_COMPLEX, data + 16 * share, counts, starts,
                      MPI_C_DOUBLE_COMPLEX, MPI_COMM_WORLD);
        MPI_Barrier(MPI_COMM_WORLD);
        seconds += MPI_Wtime();
        best = seconds < best ? seconds : best;
    }
    if (rank == 0)
        printf("%.6f seconds\n", best);
    free(data);
    return MPI_Finalize();
}
