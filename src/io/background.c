#include "src/io/background.h"

static void *run(void *task)
{
    bf_background *self = task;
    bf_note_status(&self->failure, 0, self->work(self->context));
    return NULL;
}

void bf_background_start(bf_background *task, bf_status (*work)(void *context), void *context)
{
    task->work = work;
    task->context = context;
    task->has_thread = pthread_create(&task->thread, NULL, run, task) == 0;
    if (!task->has_thread)
        run(task);
}

bf_status bf_background_join(bf_background *task)
{
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    bf_status status = bf_first_status(&task->failure);
    task->has_thread = false;
    task->failure.status = BF_OK;
    return status;
}
