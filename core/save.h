/* Replacing a file so that no process, on any node, sees it half-written. The new one is written
 * under another name, gets the old one's permissions, and is renamed. */
#ifndef BF_SAVE_H
#define BF_SAVE_H

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* As mkstemp, whose files are private: `path` ends in XXXXXX, and the umask applies to `mode`. */
int bf_create_unique(char *path, mode_t mode);

/* Replaces the path of a symbolic link by the path that it holds. Returns an errno, which is EINVAL
 * or ENOENT where the path is no link. */
int bf_follow_link(char path[PATH_MAX]);

/* Finds the file that writing to `path` would reach, which need not exist. Returns an errno. */
int bf_follow_links(const char *path, char target[PATH_MAX]);

/* Gives an open file the group, mode and access control list (ACL) of the file at `path`, and its
 * owner where that is permitted. Returns an errno if other users' access would change. */
int bf_copy_access(const char *path, int descriptor);

/* Writes through symbolic links. An older file must be regular and writable; it stays whole until
 * the new one is. On failure, errno has the cause. */
bool bf_save_text(const char *path, const char *text);

#endif
