/* Estimates and describes the time left in a step of a job, from the fractions that it reports. */
#ifndef BF_PROGRESS_H
#define BF_PROGRESS_H

#include <stddef.h>

typedef struct {
    double seconds, fraction;
} bf_progress_mark;

/* A value that is all zeros has had no report. */
typedef struct {
    char work[256];
    /* When the fraction was first above 0, and when it last rose. The speed is measured between
     * them, because a job that resumes leaps from 0 to where it had stopped. */
    bf_progress_mark first, latest;
} bf_progress;

/* Takes a report. Another text, or a lower fraction, starts a new step. */
void bf_note_progress(bf_progress *progress, const char *work, double fraction, double now);

/* Negative if the step has not advanced for long enough to tell, or is overdue. */
double bf_seconds_left(const bf_progress *progress, double now);

/* Writes "transforming, 40%, 2 min 10 s left", or as much of that as is known. */
void bf_describe_progress(const bf_progress *progress, double now, char *text, size_t room);

#endif
