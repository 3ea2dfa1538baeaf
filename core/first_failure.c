#include "core/first_failure.h"

#include <pthread.h>
#include <stdio.h>

/* A named critical section would export its lock, and an unnamed one is the caller's too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void bf_note_status(bf_first_failure *first, int64_t task, bf_status status)
{
    if (!status)
        return;
    pthread_mutex_lock(&lock);
    if (!bf_follows_failure(first, task)) {
        snprintf(first->message, sizeof first->message, "%s", bf_message());
        first->task = task;
        first->status = status;
    }
    pthread_mutex_unlock(&lock);
}
