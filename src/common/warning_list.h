/* Merges the warnings of all ranks, so that a user reads each kind once and not once a rank. */
#ifndef BF_WARNING_LIST_H
#define BF_WARNING_LIST_H

#include "bigfft.h"

#include <stdbool.h>

enum { BF_MOST_WARNINGS = 16, BF_WARNING_BYTES = 640 };

typedef struct {
    int event; /* a bigfft_event */
    char text[BF_WARNING_BYTES];
    bool delivered;
} bf_held_warning;

/* The list has one warning of each kind. A list that is all zeros is empty. */
typedef struct {
    int count;
    bf_held_warning warning[BF_MOST_WARNINGS];
} bf_warning_list;

/* A bigfft_callback whose context is a list. It keeps warnings and ignores progress. */
void bf_hold_warning(int event, const char *text, double fraction, void *list);

/* Collective. Gives rank 0's `callback`, which may be null, each kind of warning that it has not
 * had yet, in the words of the lowest rank that holds one. */
void bf_deliver_warnings(bf_warning_list *list, MPI_Comm comm, bigfft_callback *callback,
                         void *context);

#endif
