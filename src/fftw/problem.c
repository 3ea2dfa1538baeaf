#include "src/fftw/problem.h"

#include <stdarg.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void append(bf_description *description,
                                                         const char *format, ...)
{
    size_t used = strlen(description->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description->text + used, sizeof description->text - used, format, arguments);
    va_end(arguments);
}

bf_description bf_describe_mpi_problem(const bf_mpi_problem *problem)
{
    static const char *const planners[] = {"dft", "r2c", "c2r", "r2r", "transpose"};
    static const char *const sides[] = {"in", "out"};
    bf_description description = {""};
    append(&description, "%s", planners[problem->planner]);
    for (int d = 0; d < problem->dimensions; d++)
        append(&description, "%c%td", d ? 'x' : ' ', problem->n[d]);
    if (problem->planner == BF_C2C)
        append(&description, ", %s", problem->sign == FFTW_FORWARD ? "forward" : "backward");
    append(&description, ", %s", problem->precision == BIGFFT_SINGLE ? "single" : "double");
    if (problem->howmany != 1)
        append(&description, ", howmany %td", problem->howmany);
    if (problem->block[BIGFFT_INPUT] || problem->block[BIGFFT_OUTPUT])
        append(&description, ", blocks %td and %td", problem->block[BIGFFT_INPUT],
               problem->block[BIGFFT_OUTPUT]);
    if (problem->array[BIGFFT_INPUT] == problem->array[BIGFFT_OUTPUT])
        append(&description, ", in place");
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
        if (bf_is_transposed(problem, side))
            append(&description, ", transposed %s", sides[side]);
        if (bf_is_scrambled(problem, side))
            append(&description, ", scrambled %s", sides[side]);
    }
    int ranks;
    MPI_Comm_size(problem->comm, &ranks);
    append(&description, ", on %d rank%s", ranks, ranks == 1 ? "" : "s");
    return description;
}
