/* Passes a job's progress and warnings to its caller's callback. */
#ifndef BF_EVENTS_H
#define BF_EVENTS_H

#include "src/common/warning_list.h"

typedef struct {
    bigfft_callback *callback; /* may be null */
    void *context;
    char work[256]; /* what the job is doing */
    bf_warning_list warnings;
} bf_events;

/* Names the work that begins, and reports that none of it is done. */
__attribute__((format(printf, 2, 3))) void bf_begin_work(bf_events *events, const char *format,
                                                         ...);

/* The fraction that announces long work, which cannot report how far it is. */
enum { BF_UNKNOWN_FRACTION = -1 };

void bf_report_progress(const bf_events *events, double fraction);

/* The bigfft_callback of a job's plans, whose context is the job's events. It reports progress at
 * once, and holds warnings back until bf_flush_warnings. */
void bf_take_event(int event, const char *text, double fraction, void *events);

/* Collective. */
void bf_flush_warnings(bf_events *events, MPI_Comm comm);

#endif
