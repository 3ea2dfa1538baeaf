/* Threads that work on numbered tasks report the failure of the earliest, as one thread would. */
#ifndef BF_FIRST_FAILURE_H
#define BF_FIRST_FAILURE_H

#include "core/status.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* All zeros stand for no failure. */
typedef struct {
    _Atomic bf_status status;
    _Atomic int64_t task;
    char message[BF_MESSAGE_BYTES];
} bf_first_failure;

/* Whether a task need not be done, because an earlier one has failed. */
static inline bool bf_follows_failure(const bf_first_failure *first, int64_t task)
{
    return first->status && first->task <= task;
}

/* Takes a task's status, with the calling thread's message. */
void bf_note_status(bf_first_failure *first, int64_t task, bf_status status);

static inline bf_status bf_first_status(const bf_first_failure *first)
{
    return first->status ? bf_fail(first->status, "%s", first->message) : BF_OK;
}

#endif
