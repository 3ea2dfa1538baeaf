/* Writes the spectrum of a file of real samples, as numpy.fft.rfftn would, and prints the report.
 *
 *   mpicc file_spectrum.c $(pkg-config --cflags --libs bigfft) -o file_spectrum
 *   mpirun -n 4 ./file_spectrum samples.npy spectrum.npy */
#include <bigfft_file.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: file_spectrum INPUT OUTPUT\n", stderr);
        return 1;
    }
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    bigfft_job *job = bigfft_job_create(argv[1], argv[2]);
    bigfft_set_real(bigfft_job_options(job), 1);
    bigfft_job_set_signals(job, BIGFFT_CLEAN_UP); /* Ctrl-C then leaves no unfinished output */
    int status = bigfft_job_run(MPI_COMM_WORLD, job);
    if (rank == 0 && status == BIGFFT_OK)
        puts(bigfft_job_report(job));
    else if (rank == 0)
        fprintf(stderr, "%s\n", bigfft_error_message());
    bigfft_job_destroy(job);

    MPI_Finalize();
    return status;
}
