#include "src/io/fatal.h"

#include "core/arith.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* The signals that end a process by default, without those of a crash. */
static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGABRT, SIGUSR1,   SIGUSR2, SIGPIPE,
                            SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF};

/* A positive state is the number of a signal that arrived while signals were held. */
enum { RUNNING = 0, HOLDING = -1, ENDING = -2 };
static atomic_int state;

static struct {
    void (*clean_up)(void); /* null unless watching */
    pid_t process;          /* a forked child must not clean up */
    struct sigaction before[BF_COUNT(fatal)];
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

/* The handler stays in place until it has cleaned up, so that a second Ctrl-C cannot cut it short.
 */
static void on_fatal_signal(int number)
{
    int seen = atomic_load(&state);
    while (seen <= 0 &&
           !atomic_compare_exchange_weak(&state, &seen, seen == HOLDING ? number : ENDING))
        ;
    if (seen == HOLDING || seen > 0)
        return;
    clean_up_now();
    for (int i = 0; i < BF_COUNT(fatal); i++)
        if (fatal[i] == number)
            sigaction(number, &watch.before[i], NULL);
    raise(number);
    signal(number, SIG_DFL); /* another handler of SIGABRT may have returned */
    raise(number);
    _exit(128 + number); /* a container's first process survives its own signals */
}

/* This thread only sleeps, so there is always one that can run the handler at once. */
static void *receive_signals(void *unused)
{
    while (sem_wait(&watch.finished))
        ;
    return unused;
}

void bf_fatal_save(bf_fatal_handlers *handlers)
{
    for (int i = 0; i < BF_COUNT(fatal); i++)
        sigaction(fatal[i], NULL, &handlers->actions[fatal[i]]);
}

void bf_fatal_put_back(const bf_fatal_handlers *handlers)
{
    for (int i = 0; i < BF_COUNT(fatal); i++)
        if (fatal[i] != SIGABRT) /* MPI's handler of it prints a backtrace */
            sigaction(fatal[i], &handlers->actions[fatal[i]], NULL);
}

void bf_fatal_watch(void (*clean_up)(void))
{
    if (watch.clean_up)
        return;
    if (!watch.process)
        atexit(clean_up_now);
    watch.process = getpid();
    watch.clean_up = clean_up;
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_RESTART | SA_NODEFER};
    for (int i = 0; i < BF_COUNT(fatal); i++) {
        sigaction(fatal[i], NULL, &watch.before[i]);
        /* abort ends the process whoever handles it, and MPI's handler still runs after ours. */
        if (watch.before[i].sa_handler == SIG_DFL || fatal[i] == SIGABRT)
            sigaction(fatal[i], &action, NULL);
    }
    sem_init(&watch.finished, 0, 0);
    watch.has_receiver = pthread_create(&watch.receiver, NULL, receive_signals, NULL) == 0;
}

void bf_fatal_unwatch(void)
{
    if (!watch.clean_up)
        return;
    for (int i = 0; i < BF_COUNT(fatal); i++) {
        struct sigaction current;
        if (sigaction(fatal[i], NULL, &current) == 0 && current.sa_handler == on_fatal_signal)
            sigaction(fatal[i], &watch.before[i], NULL);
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
    for (int i = 0; i < BF_COUNT(fatal); i++)
        sigaddset(&diverted, fatal[i]);
    pthread_sigmask(SIG_BLOCK, &diverted, &mask);
    return mask;
}

void bf_fatal_restore(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}
