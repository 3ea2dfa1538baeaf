/* Preloaded into the command, this zeroes the output element whose global index is in the variable
 * LOST and whose size is in ELEMENT_BYTES. The plan that runs first is damaged; the second half of
 * the round trip stays sound. */
#include <bigfft.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static size_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoul(text, NULL, 10) : 0;
}

int bigfft_execute(bigfft_plan *plan, void *input, void *output)
{
    static const bigfft_plan *damaged;
    __typeof__(bigfft_execute) *real = dlsym(RTLD_NEXT, "bigfft_execute");
    int status = real(plan, input, output), rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    damaged = damaged ? damaged : plan;
    int64_t local;
    size_t bytes = number_in("ELEMENT_BYTES");
    if (plan == damaged &&
        bigfft_locate(plan, BIGFFT_OUTPUT, (int64_t)number_in("LOST"), &local) == rank)
        memset((char *)output + (size_t)bigfft_local_offset(plan, BIGFFT_OUTPUT, local) * bytes, 0,
               bytes);
    return status;
}
