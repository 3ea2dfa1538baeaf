/* The callback of the Python package's plans. It keeps their warnings, and lets Python handle
 * signals during a long transform. A callback written in Python would take the interpreter's lock
 * for every report of progress. */
#include "bigfft.h"
#include "core/status.h"

#include <omp.h>
#include <stdio.h>
#include <string.h>

/* These belong to Python's stable interface, so one binary serves every version, and building it
 * needs none of Python's headers. */
void *PyEval_SaveThread(void);
void PyEval_RestoreThread(void *thread);
int PyErr_CheckSignals(void);

static const double seconds_between_checks = 0.1;

/* The class Events in _library.py has the same fields. */
typedef struct {
    bigfft_plan *watched; /* the plan that a signal may stop, or null */
    void *thread;         /* Python's state of the thread that executes it */
    double next_check;
    char warnings[BF_MESSAGE_BYTES]; /* one on each line */
} plan_events;

/* Runs the handlers of the signals that have arrived, and stops the plan if one raises an
 * exception.
 */
static void check_signals(plan_events *events)
{
    PyEval_RestoreThread(events->thread);
    if (PyErr_CheckSignals()) {
        bigfft_stop(events->watched);
        events->watched = NULL;
    }
    events->thread = PyEval_SaveThread();
    events->next_check = omp_get_wtime() + seconds_between_checks;
}

BIGFFT_API void bigfft_python_callback(int event, const char *text, double fraction, void *context)
{
    (void)fraction;
    plan_events *events = context;
    if (event != BIGFFT_PROGRESS) {
        size_t used = strlen(events->warnings);
        snprintf(events->warnings + used, sizeof events->warnings - used, "%s\n", text);
    } else if (events->watched && omp_get_wtime() >= events->next_check) {
        check_signals(events);
    }
}

/* Executes a plan whose callback has these events. The caller holds the interpreter's lock, which
 * is released meanwhile, and must look for an exception afterwards. */
BIGFFT_API int bigfft_python_execute_watching_signals(bigfft_plan *plan, void *input, void *output,
                                                      plan_events *events)
{
    events->watched = plan;
    events->next_check = omp_get_wtime() + seconds_between_checks;
    events->thread = PyEval_SaveThread();
    int status = bigfft_execute(plan, input, output);
    PyEval_RestoreThread(events->thread);
    events->watched = NULL;
    return status;
}
