/* Memory that the other ranks of a node can map. It is an anonymous file, which they open through
 * /proc. The file has no name and takes no room in /dev/shm, so a killed job leaves nothing behind.
 */
#ifndef BF_MEMORY_FILE_H
#define BF_MEMORY_FILE_H

#include <stdbool.h>
#include <stdint.h>

enum { BF_HUGE_PAGE = 2 << 20 };

/* How another process finds a file. All zeros stand for no file. */
typedef struct {
    int64_t process, descriptor, inode;
} bf_file_address;

/* Returns a descriptor or -1, and sets the address only if the file has its full size. */
int bf_memory_file_create(int64_t bytes, bf_file_address *address);

/* Returns a descriptor of another rank's file, or -1. */
int bf_memory_file_open(const bf_file_address *address);

/* Maps the start of a file in place of whatever lies at `start`. */
bool bf_memory_file_map(int descriptor, void *start, int64_t bytes);

/* Makes one huge page of the mapped file from `start` on, which keeps its data. Most systems give
 * shared memory huge pages in no other way. On failure, errno has the reason. */
bool bf_make_huge_page(const char *start);

#endif
