#include "src/io/interrupt.h"

#include "core/arith.h"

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

static const int stop_signals[] = {SIGUSR1, SIGTERM};
static struct sigaction programs_stop_handlers[BF_COUNT(stop_signals)];
static bool watches_stops;
static atomic_int stop_signal;

static void on_stop(int number)
{
    stop_signal = number;
}

void bf_stop_watch(void)
{
    watches_stops = true;
    for (int i = 0; i < BF_COUNT(stop_signals); i++)
        sigaction(stop_signals[i],
                  &(struct sigaction){.sa_handler = on_stop, .sa_flags = SA_RESTART},
                  &programs_stop_handlers[i]);
}

void bf_stop_unwatch(void)
{
    for (int i = 0; i < BF_COUNT(stop_signals) && watches_stops; i++)
        sigaction(stop_signals[i], &programs_stop_handlers[i], NULL);
    watches_stops = false;
    stop_signal = 0;
}

bf_status bf_stop_check(void)
{
    return stop_signal ? bf_fail(BF_STOPPED, "stopped by %s",
                                 stop_signal == SIGTERM ? "SIGTERM" : "SIGUSR1")
                       : BF_OK;
}
