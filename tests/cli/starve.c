/* Preloaded into the command, this fails allocation number STARVE of those that our own code makes,
 * and says so. */
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the C library's own names */
void *__libc_malloc(size_t bytes), *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t bytes);
/* NOLINTEND(bugprone-reserved-identifier) */

static bool fails(const void *caller)
{
    static _Atomic long count;
    Dl_info place;
    const char *wanted = getenv("STARVE");
    const char *name = wanted && dladdr(caller, &place) ? strrchr(place.dli_fname, '/') : NULL;
    if (!name || !strstr(name, "bigfft") || ++count != strtol(wanted, NULL, 10))
        return false;
    return write(STDERR_FILENO, "starved\n", 8) > 0;
}

void *malloc(size_t bytes)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(bytes);
}

void *calloc(size_t count, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(count, size);
}

int posix_memalign(void **block, size_t alignment, size_t bytes)
{
    *block = fails(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, bytes);
    return *block ? 0 : ENOMEM;
}
