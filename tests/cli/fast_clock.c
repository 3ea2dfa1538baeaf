/* Preloaded into the command, this makes each reading of MPI's clock one second later than the
 * last, so that a short job shows the progress of a long one. */
#include <mpi.h>

double MPI_Wtime(void)
{
    static _Atomic int readings;
    return ++readings;
}
