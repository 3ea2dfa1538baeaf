/* New files that no other process, on any node, sees half-written. */
#ifndef BF_SAVE_H
#define BF_SAVE_H

#include <stdbool.h>
#include <sys/types.h>

/* As mkstemp, whose files are private: `path` ends in XXXXXX, and the umask applies to `mode`. */
int bf_create_unique(char *path, mode_t mode);

/* An older file stays whole until the new one is. On failure, errno has the cause. */
bool bf_save_text(const char *path, const char *text);

#endif
