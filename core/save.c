#include "core/save.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { LETTERS = 6, MAX_LINKS = 40 };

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

int bf_follow_link(char path[PATH_MAX])
{
    char link[PATH_MAX];
    ssize_t length = readlink(path, link, sizeof link);
    if (length < 0)
        return errno;
    char *slash = strrchr(path, '/'), *start = slash && link[0] != '/' ? slash + 1 : path;
    if (start - path + length >= PATH_MAX)
        return ENAMETOOLONG;
    memcpy(start, link, (size_t)length);
    start[length] = '\0';
    return 0;
}

int bf_follow_links(const char *path, char target[PATH_MAX])
{
    if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX)
        return ENAMETOOLONG;
    for (int links = 0; links < MAX_LINKS; links++) {
        int error = bf_follow_link(target);
        if (error)
            return error == EINVAL || error == ENOENT ? 0 : error;
    }
    return ELOOP;
}

/* Linux shows an ACL as an extended attribute. Where the older file has none, the new one gives up
 * any that it has inherited from its folder. */
static int copy_acl(const char *path, int descriptor, const char *attribute)
{
    char wanted[XATTR_SIZE_MAX], present[XATTR_SIZE_MAX];
    ssize_t size = getxattr(path, attribute, wanted, sizeof wanted);
    if (size < 0 && errno != ENODATA)
        return errno == ENOTSUP ? 0 : errno;
    /* Some NFS servers show an ACL made from the mode, and let nobody set one. */
    if (fgetxattr(descriptor, attribute, present, sizeof present) == size &&
        (size < 0 || memcmp(wanted, present, (size_t)size) == 0))
        return 0;
    int failed = size < 0 ? fremovexattr(descriptor, attribute)
                          : fsetxattr(descriptor, attribute, wanted, (size_t)size, 0);
    return failed ? errno : 0;
}

int bf_copy_access(const char *path, int descriptor)
{
    static const char posix_acl[] = "system.posix_acl_access";
    struct stat older, newer;
    if (stat(path, &older) || fstat(descriptor, &newer))
        return errno;
    /* A user can give a file only to a group of their own. Another group does no harm if the group
     * has the same rights as everyone else. */
    bool group_matters =
        (older.st_mode >> 3 & 7) != (older.st_mode & 7) || getxattr(path, posix_acl, NULL, 0) > 0;
    if (newer.st_gid != older.st_gid && fchown(descriptor, (uid_t)-1, older.st_gid) &&
        group_matters)
        return EPERM;
    int error = copy_acl(path, descriptor, posix_acl);
    if (error)
        return error;
    fchmod(descriptor, older.st_mode & 0777); /* some file systems have no modes */
    if ((error = copy_acl(path, descriptor, "system.nfs4_acl"))) /* a later chmod would alter it */
        return error;
    /* Only root can keep another user as the owner. */
    if (newer.st_uid != older.st_uid && fchown(descriptor, older.st_uid, (gid_t)-1))
        return errno == EPERM || errno == EINVAL ? 0 : errno;
    return 0;
}

/* Returns an errno. */
static int replace(const char *target, const char *text)
{
    struct stat about;
    bool older = stat(target, &about) == 0;
    if (older && !S_ISREG(about.st_mode))
        return S_ISDIR(about.st_mode) ? EISDIR : EINVAL;
    if (older && access(target, W_OK))
        return errno;
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.XXXXXX", target);
    int descriptor = bf_create_unique(draft, older ? 0600 : 0666);
    if (descriptor < 0)
        return errno;
    int error = older ? bf_copy_access(target, descriptor) : 0;
    if (!error && (dprintf(descriptor, "%s", text) < 0 || fsync(descriptor)))
        error = errno;
    if (close(descriptor) && !error)
        error = errno;
    if (!error && rename(draft, target))
        error = errno;
    if (error)
        unlink(draft);
    return error;
}

bool bf_save_text(const char *path, const char *text)
{
    char target[PATH_MAX];
    int error = bf_follow_links(path, target);
    errno = error ? error : replace(target, text);
    return !errno;
}
