#include "src/io/fatal.h"

#include "src/common/handlers.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* The state is one of these values, or the number of a signal that is being held back. */
enum { RUNNING = 0, HOLDING = -1, ENDING = -2 };
static atomic_int state;

static struct {
    bool allowed;
    void (*clean_up)(void); /* null except between bf_fatal_watch and bf_fatal_unwatch */
    pid_t process;          /* the watching process, whose forked children must not clean up */
    struct sigaction before[BF_FATAL_SIGNALS];
    bool has_receiver;
    pthread_t receiver;
    sem_t finished;
} watch;

static void clean_up_now(void)
{
    void (*clean_up)(void) = watch.clean_up;
    if (clean_up && getpid() == watch.process)
        clean_up();
}

/* This handler stays installed until it has cleaned up, so that a second Ctrl-C cannot end the
 * process halfway. It then raises the signal again, for the previous handler. */
static void on_fatal_signal(int number)
{
    int seen = atomic_load(&state);
    while (seen <= 0 &&
           !atomic_compare_exchange_weak(&state, &seen, seen == HOLDING ? number : ENDING))
        ;
    if (seen == HOLDING || seen > 0)
        return;
    clean_up_now();
    for (int i = 0; i < BF_FATAL_SIGNALS; i++)
        if (bf_fatal_signals[i] == number)
            sigaction(number, &watch.before[i], NULL);
    raise(number);
    signal(number, SIG_DFL); /* MPI's handler of SIGABRT may return instead of ending the process */
    raise(number);
    _exit(128 + number); /* the kernel does not let a signal end process 1 of a container */
}

/* The receiver is a thread that only sleeps, so that there is always a thread that can run the
 * signal handler at once. */
static void *receive_signals(void *unused)
{
    while (sem_wait(&watch.finished))
        ;
    return unused;
}

void bf_fatal_allow_handlers(bool allowed)
{
    watch.allowed = allowed;
}

void bf_fatal_watch(void (*clean_up)(void))
{
    if (watch.clean_up || !watch.allowed)
        return;
    if (!watch.process)
        atexit(clean_up_now);
    watch.process = getpid();
    watch.clean_up = clean_up;
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESTART | SA_NODEFER};
    for (int i = 0; i < BF_FATAL_SIGNALS; i++) {
        sigaction(bf_fatal_signals[i], NULL, &watch.before[i]);
        /* SIGABRT is taken even if it has a handler, as MPI gives it, because abort ends the
         * process anyway. That handler runs after ours. */
        if (watch.before[i].sa_handler == SIG_DFL || bf_fatal_signals[i] == SIGABRT)
            sigaction(bf_fatal_signals[i], &action, NULL);
    }
    sem_init(&watch.finished, 0, 0);
    watch.has_receiver = pthread_create(&watch.receiver, NULL, receive_signals, NULL) == 0;
}

void bf_fatal_unwatch(void)
{
    if (!watch.clean_up)
        return;
    for (int i = 0; i < BF_FATAL_SIGNALS; i++) {
        struct sigaction current;
        if (sigaction(bf_fatal_signals[i], NULL, &current) == 0 &&
            current.sa_handler == on_fatal_signal)
            sigaction(bf_fatal_signals[i], &watch.before[i], NULL);
    }
    sem_post(&watch.finished);
    if (watch.has_receiver)
        pthread_join(watch.receiver, NULL);
    sem_destroy(&watch.finished);
    watch.clean_up = NULL;
}

void bf_fatal_hold(void)
{
    /* If another thread is already ending the process, this one must not overtake it. */
    while (!atomic_compare_exchange_strong(&state, &(int){RUNNING}, HOLDING))
        pause();
}

void bf_fatal_release(void)
{
    int held = atomic_exchange(&state, RUNNING);
    if (held > 0)
        raise(held);
}

sigset_t bf_fatal_divert(void)
{
    sigset_t diverted, mask;
    sigemptyset(&diverted);
    for (int i = 0; i < BF_FATAL_SIGNALS && watch.clean_up; i++)
        sigaddset(&diverted, bf_fatal_signals[i]);
    pthread_sigmask(SIG_BLOCK, &diverted, &mask);
    return mask;
}

void bf_fatal_restore(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}
