/* FFTW's allocator for one precision. It hands out arrays that a node's ranks can share. */
#include "src/fftw/precision.h"

BIGFFT_API void *FFTW(malloc)(size_t bytes)
{
    return bytes > INT64_MAX ? NULL : bigfft_malloc((int64_t)bytes);
}

static void *allocate(size_t count, size_t element_bytes)
{
    return count > SIZE_MAX / element_bytes ? NULL : FFTW(malloc)(count * element_bytes);
}

BIGFFT_API real *FFTW(alloc_real)(size_t count)
{
    return allocate(count, sizeof(real));
}

BIGFFT_API complex_number *FFTW(alloc_complex)(size_t count)
{
    return allocate(count, sizeof(complex_number));
}

BIGFFT_API void FFTW(free)(void *memory)
{
    bigfft_free(NULL, memory);
}
