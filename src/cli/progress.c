#include "src/cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The speed is measured over at least this many seconds. */
static const double shortest_span = 1;

void bf_note_progress(bf_progress *progress, const char *work, double fraction, double now)
{
    const bf_progress_mark mark = {now, fraction};
    if (strncmp(work, progress->work, sizeof progress->work - 1) != 0 ||
        fraction < progress->latest.fraction || progress->first.fraction <= 0) {
        snprintf(progress->work, sizeof progress->work, "%s", work);
        progress->first = progress->latest = mark;
    } else if (fraction > progress->latest.fraction) {
        progress->latest = mark;
    }
}

double bf_seconds_left(const bf_progress *progress, double now)
{
    bf_progress_mark first = progress->first, latest = progress->latest;
    double span = latest.seconds - first.seconds;
    if (span < shortest_span)
        return -1;
    double rest = span * (1 - latest.fraction) / (latest.fraction - first.fraction);
    return latest.seconds + rest - now;
}

/* The estimate is rough, so it is rounded up to seconds, to tens of them, or to minutes. */
static void describe_time_left(double seconds, char *text, size_t room)
{
    double unit = seconds <= 60 ? 1 : seconds <= 600 ? 10 : 60;
    double whole = unit * ceil(seconds / unit), minutes = floor(whole / 60);
    if (whole < 60)
        snprintf(text, room, ", %.0f s left", whole);
    else if (minutes >= 60)
        snprintf(text, room, ", %.0f h %.0f min left", floor(minutes / 60), fmod(minutes, 60));
    else if (whole > 60 * minutes)
        snprintf(text, room, ", %.0f min %.0f s left", minutes, whole - 60 * minutes);
    else
        snprintf(text, room, ", %.0f min left", minutes);
}

void bf_describe_progress(const bf_progress *progress, double now, char *text, size_t room)
{
    char percent[16] = "", left[48] = "";
    double seconds = bf_seconds_left(progress, now);
    if (progress->latest.fraction > 0)
        snprintf(percent, sizeof percent, ", %.0f%%", 100 * progress->latest.fraction);
    if (seconds > 0)
        describe_time_left(seconds, left, sizeof left);
    snprintf(text, room, "%s%s%s", progress->work, percent, left);
}
