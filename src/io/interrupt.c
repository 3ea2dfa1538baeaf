#include "src/io/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

static struct sigaction programs_handler;
static atomic_bool interrupted;

static void on_interrupt(int number)
{
    (void)number;
    interrupted = true;
}

void bf_interrupt_watch(void)
{
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
              &programs_handler);
}

void bf_interrupt_unwatch(void)
{
    sigaction(SIGINT, &programs_handler, NULL);
    if (atomic_exchange(&interrupted, false))
        raise(SIGINT);
}

bf_status bf_interrupt_check(void)
{
    return interrupted ? bf_fail(BF_FAILED, "the transform was interrupted, and wrote nothing")
                       : BF_OK;
}
