// Prints the first bin of the transform of 4096 ones.
#include <bigfft.h>

#include <complex>
#include <iostream>
#include <vector>

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int64_t length = 4096;
    bigfft_plan *plan;
    bigfft_options *options = bigfft_options_create();
    if (bigfft_plan_create(MPI_COMM_WORLD, 1, &length, options, &plan) != BIGFFT_OK)
        MPI_Abort(MPI_COMM_WORLD, 1);
    std::vector<std::complex<double>> ones(bigfft_array_length(plan), 1), spectrum(ones.size());
    if (bigfft_execute(plan, ones.data(), spectrum.data()) != BIGFFT_OK)
        MPI_Abort(MPI_COMM_WORLD, 1);
    if (rank == 0)
        std::cout << "the sum is " << spectrum[0].real() << '\n';
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(options);
    MPI_Finalize();
}
