#include "core/save.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

enum { LETTERS = 6 };

int bf_create_unique(char *path, mode_t mode)
{
    unsigned char draws[LETTERS];
    int descriptor = -1;
    for (errno = EEXIST; descriptor < 0 && errno == EEXIST && !getentropy(draws, LETTERS);) {
        for (int i = 0; i < LETTERS; i++)
            path[strlen(path) - LETTERS + i] = (char)('a' + draws[i] % 26);
        descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    }
    return descriptor;
}

bool bf_save_text(const char *path, const char *text)
{
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%.*s.XXXXXX", PATH_MAX, path);
    int descriptor = bf_create_unique(draft, 0666);
    if (descriptor < 0)
        return false;
    bool whole = dprintf(descriptor, "%s", text) >= 0 && !fsync(descriptor);
    if (!close(descriptor) && whole && !rename(draft, path))
        return true;
    int cause = errno;
    unlink(draft);
    errno = cause;
    return false;
}
