#include "src/job/events.h"

#include <stdarg.h>
#include <stdio.h>

void bf_begin_work(bf_events *events, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(events->work, sizeof events->work, format, arguments);
    va_end(arguments);
    bf_report_progress(events, 0);
}

void bf_report_progress(const bf_events *events, double fraction)
{
    if (events->callback)
        events->callback(BIGFFT_PROGRESS, events->work, fraction, events->context);
}

void bf_take_event(int event, const char *text, double fraction, void *events)
{
    if (event == BIGFFT_PROGRESS)
        bf_report_progress(events, fraction);
    else
        bf_hold_warning(event, text, fraction, &((bf_events *)events)->warnings);
}

void bf_flush_warnings(bf_events *events, MPI_Comm comm)
{
    bf_deliver_warnings(&events->warnings, comm, events->callback, events->context);
}
