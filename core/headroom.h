/* How much more memory this process can take before the kernel kills it. */
#ifndef BF_HEADROOM_H
#define BF_HEADROOM_H

#include <stdint.h>

/* The memory that is still available, in bytes. INT64_MAX means that no limit is known. */
typedef struct {
    int64_t node;     /* free on the node, for all of its processes together */
    int64_t group;    /* left under the tightest cgroup limit that applies to this process */
    int64_t group_id; /* identifies that cgroup; equal for processes under the same limit */
} bf_headroom;

/* Reads the available memory from /proc and /sys under the folder `root`. That is "" for this
 * machine, or in tests a folder with another machine's files. */
bf_headroom bf_headroom_read(const char *root);

/* What predictions take a process to occupy before it has any plan or data. */
enum { BF_ASSUMED_RESIDENT_BYTES = 32 << 20 };

/* The memory that this process occupies. Pages that it shares with other ranks count only in
 * proportion, so that they are counted once in a sum over the node. */
int64_t bf_resident_bytes(void);

/* Finds the first line of the file folder/name that starts with `key`, and returns the number after
 * the key. Returns `absent` if there is no such file, line or number, as when a cgroup limit reads
 * "max". */
int64_t bf_read_number(const char *folder, const char *name, const char *key, int64_t absent);

#endif
