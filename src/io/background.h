/* Waits for the storage on a thread of its own, while the others compute. */
#ifndef BF_BACKGROUND_H
#define BF_BACKGROUND_H

#include "core/first_failure.h"

#include <pthread.h>

/* All zeros stand for no task. */
typedef struct {
    bf_status (*work)(void *context);
    void *context;
    bool has_thread;
    pthread_t thread;
    bf_first_failure failure;
} bf_background;

/* Does the work at once if no thread can be had. The task before must have been joined. */
void bf_background_start(bf_background *task, bf_status (*work)(void *context), void *context);

/* Waits for the work, and gives its status once. */
bf_status bf_background_join(bf_background *task);

#endif
