/* Copies of runs and boxes of elements. */
#ifndef BF_COPY_H
#define BF_COPY_H

#include "core/box.h"

#include <string.h>

/* Copies `count` elements of 4, 8 or 16 bytes; the steps are in bytes. A loop for each size lets
 * the compiler copy an element in one instruction. */
static inline void bf_copy_run(char *to, int64_t to_step, const char *from, int64_t from_step,
                               int64_t count, int64_t size)
{
    if (to_step == size && from_step == size)
        memcpy(to, from, (size_t)(count * size));
    else if (size == 16)
        for (int64_t i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * from_step, 16);
    else if (size == 8)
        for (int64_t i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * from_step, 8);
    else
        for (int64_t i = 0; i < count; i++)
            memcpy(to + i * to_step, from + i * from_step, 4);
}

/* Prefetches the start of a run, because the hardware cannot guess where the next run starts. */
static inline void bf_prefetch_run(const char *run, int64_t bytes)
{
    for (int64_t offset = 0; offset < bf_min(bytes, 2 * BF_KIB); offset += 64)
        __builtin_prefetch(run + offset, 0, 2);
}

/* Copies with streaming stores, which bypass the caches. Call the second function before another
 * thread reads what they wrote. */
void bf_stream_run(char *to, const char *from, int64_t bytes);
void bf_finish_streaming(void);

/* The three ways in which memory can hold the elements of a box. */
typedef enum {
    BF_AT_ADDRESSES, /* where the box's own addresses say */
    BF_IN_PANEL,     /* at the same indices of a dense panel */
    BF_PACKED        /* one after another, as in a message */
} bf_arrangement;

typedef struct {
    char *data;
    bf_arrangement arrangement;
} bf_copy_end;

typedef struct {
    const bf_box *box, *panel;
    bf_copy_end from, to;
    int64_t element_bytes;
    bool streaming; /* the target is not read soon */
} bf_box_copy;

/* Copies the index combinations with these numbers, so that threads can divide a box. The numbering
 * is the copy's own, so the ranges must together cover the box. */
void bf_copy_box(const bf_box_copy *copy, bf_range numbers);

#endif
