/* How much more memory this process can take before the kernel kills it. */
#ifndef BF_HEADROOM_H
#define BF_HEADROOM_H

#include <stdint.h>

/* INT64_MAX stands for no known limit. */
typedef struct {
    int64_t node;     /* shared by every process on the node */
    int64_t group;    /* under the tightest cgroup limit above this process */
    int64_t group_id; /* equal for processes that share that limit */
} bf_headroom;

/* `root` is prefixed to /proc and /sys: empty, or a recorded machine. */
bf_headroom bf_headroom_read(const char *root);

/* From one of the kernel's files, the number after `key` on the first line that starts with it;
 * `absent` also for "max". */
int64_t bf_read_number(const char *folder, const char *name, const char *key, int64_t absent);

#endif
