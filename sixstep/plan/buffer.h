/* A buffer is what one side of a step reads or writes: a distribution in a memory space. */
#ifndef BF_BUFFER_H
#define BF_BUFFER_H

#include "core/messages.h"

typedef enum {
    /* An array in host memory, which the distribution divides. Where an owner is several ranks,
     * they share its part. */
    BF_ARRAY_SPACE,
    /* Host memory of one rank that holds one chunk at a time, at the addresses that a pass gives
     * for the chunk's first indices. The distribution gives only its size. */
    BF_SCRATCH_SPACE,
    /* A ring of slots in one rank's host memory. Each slot holds one chunk as a dense panel. */
    BF_RING_SPACE,
    /* A file, of which any rank can read or write any range. */
    BF_FILE_SPACE
} bf_space;

enum { BF_WORK_ARRAYS = 4 };

/* The memories that a plan can name. A plan that works in place does not name BF_INPUT. */
typedef enum {
    BF_INPUT,
    BF_OUTPUT,
    BF_FILTER_BINS,   /* the spectrum of Bluestein's filter, which is made once while planning */
    BF_STAGING_ARRAY, /* in which devices of a fixed length work, as large as the data */
    BF_WORK,          /* the first of the work arrays */
    BF_OVERHANG = BF_WORK + BF_WORK_ARRAYS, /* the row that ends beyond an owner's array */
    BF_SCRATCH,
    BF_PANEL,
    BF_SECOND_PANEL, /* for a pass that reorders its panel, or for messages that must be packed */
    BF_BOUNCE,       /* for the messages at an array's end of a redistribution */
    BF_RELAY,        /* for the messages that a rank passes on */
    BF_SECOND_RELAY,
    BF_OFFSETS, /* where a chunk's entries lie in those buffers */
    BF_FILE,
    BF_MEMORIES
} bf_memory;

static inline bf_space bf_space_of(bf_memory memory)
{
    if (memory <= BF_OVERHANG)
        return BF_ARRAY_SPACE;
    if (memory == BF_SCRATCH)
        return BF_SCRATCH_SPACE;
    return memory == BF_FILE ? BF_FILE_SPACE : BF_RING_SPACE;
}

typedef struct {
    bf_memory memory;
    bf_distribution distribution;
    bool real; /* its elements are reals, not complex numbers */
} bf_buffer;

/* The same real samples, taken two at a time as complex numbers. */
static inline bf_buffer bf_in_pairs(bf_buffer samples)
{
    return (bf_buffer){samples.memory,
                       bf_with_weight(samples.distribution, samples.distribution.weight / 2),
                       false};
}

static inline bf_memory bf_other_panel(bf_memory panel)
{
    return panel == BF_PANEL ? BF_SECOND_PANEL : BF_PANEL;
}

/* Where the entries of a list are packed, in a redistribution that has this panel. The lists of
 * near entries never are. */
static inline bf_memory bf_memory_of_list(bf_entry_list list, bf_memory panel)
{
    if (list == BF_AT_PANEL)
        return bf_other_panel(panel);
    return list == BF_RELAYED            ? BF_RELAY
           : list == BF_RELAYED_BY_OWNER ? BF_SECOND_RELAY
                                         : BF_BOUNCE;
}

static inline bool bf_is_in(const bf_buffer *buffer, bf_space space)
{
    return bf_space_of(buffer->memory) == space;
}

#endif
