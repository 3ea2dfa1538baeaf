#include "mpi/memory_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* since Linux 6.1 */
#endif

int bf_memory_file_create(int64_t bytes, bf_file_address *address)
{
    struct rlimit limit; /* growing a file past this limit would kill the process */
    if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < (rlim_t)bytes)
        return -1;
    struct stat about;
    int descriptor = memfd_create("bigfft", MFD_CLOEXEC);
    if (descriptor >= 0 && ftruncate(descriptor, bytes) == 0 && fstat(descriptor, &about) == 0)
        *address = (bf_file_address){getpid(), descriptor, (int64_t)about.st_ino};
    return descriptor;
}

/* If the other rank is in another container, the path may lead to a different file, so the inode is
 * checked first. */
int bf_memory_file_open(const bf_file_address *address)
{
    char path[64];
    struct stat about;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", (int)address->process, (int)address->descriptor);
    if (stat(path, &about) || (int64_t)about.st_ino != address->inode)
        return -1;
    return open(path, O_RDWR | O_CLOEXEC);
}

bool bf_memory_file_map(int descriptor, void *start, int64_t bytes)
{
    if (mmap(start, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) ==
        MAP_FAILED)
        return false;
    madvise(start, (size_t)bytes, MADV_HUGEPAGE); /* may fail, since small pages work too */
    return true;
}

/* The kernel needs one small page to start from, and reading a byte of the file allocates it. */
bool bf_make_huge_page(const char *start)
{
    (void)*(const volatile char *)start;
    return madvise((void *)start, BF_HUGE_PAGE, MADV_COLLAPSE) == 0;
}
