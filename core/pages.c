#include "core/pages.h"

#include "core/arith.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static const int64_t huge_page = 2 * BF_MIB;

int64_t bf_pages_bytes(int64_t bytes)
{
    return bytes >= huge_page / 4 ? bf_round_up(bytes, huge_page) : bytes;
}

bf_status bf_pages_allocate(int64_t bytes, int threads, void **memory)
{
    int64_t size = bf_max(bf_pages_bytes(bytes), 1);
    bool huge = size >= huge_page;
    if (posix_memalign(memory, huge ? (size_t)huge_page : 64, (size_t)size)) {
        *memory = NULL;
        return bf_fail(BF_NO_MEMORY, "cannot allocate %s; check ulimit -v, or use more nodes",
                       bf_format_bytes((double)bytes).text);
    }
    if (huge)
        madvise(*memory, (size_t)size, MADV_HUGEPAGE); /* may fail, since small pages work too */
#pragma omp parallel for num_threads(threads) schedule(static) if (huge)
    for (int64_t start = 0; start < size; start += huge_page)
        memset((char *)*memory + start, 0, (size_t)bf_min(huge_page, size - start));
    return BF_OK;
}
