#include "src/cli/console.h"

#include "bigfft.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { MOST_WARNINGS = 16, WARNING_BYTES = 640 };

typedef struct {
    char text[WARNING_BYTES], kind[WARNING_BYTES];
    bool printed;
} warning;

static struct {
    MPI_Comm comm;
    int rank;
    double started, next_line;
    char work[256];
    int warnings;
    warning warning[MOST_WARNINGS]; /* one of each kind */
} console;

enum { QUIET_SECONDS = 5 };

void bf_console_init(MPI_Comm comm)
{
    memset(&console, 0, sizeof console);
    console.comm = comm;
    MPI_Comm_rank(comm, &console.rank);
    console.started = MPI_Wtime();
    console.next_line = QUIET_SECONDS;
}

void bf_console_begin(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(console.work, sizeof console.work, format, arguments);
    va_end(arguments);
    bf_console_progress(0);
}

void bf_console_progress(double fraction)
{
    double elapsed = MPI_Wtime() - console.started;
    if (console.rank != 0 || elapsed < console.next_line)
        return;
    console.next_line = elapsed + QUIET_SECONDS + elapsed / 20; /* keeps long jobs' logs short */
    char percent[16] = "";
    if (fraction > 0)
        snprintf(percent, sizeof percent, ", %.0f%%", 100 * fraction);
    fprintf(stderr, "bigfft: [%.0f s] %s%s\n", elapsed, console.work, percent);
}

void bf_console_announce(void)
{
    console.next_line = 0;
    bf_console_progress(0);
}

/* Adds the warning unless one of its kind is there. Null if there is no room. */
static warning *hold(const warning *new)
{
    for (int w = 0; w < console.warnings; w++)
        if (strcmp(console.warning[w].kind, new->kind) == 0)
            return &console.warning[w];
    if (console.warnings == MOST_WARNINGS)
        return NULL;
    console.warning[console.warnings] = *new;
    return &console.warning[console.warnings++];
}

/* Ranks word a warning alike up to its first number. All failures of devices are one kind. */
void bf_console_callback(int event, const char *text, double fraction, void *context)
{
    (void)context;
    if (event == BIGFFT_PROGRESS) {
        bf_console_progress(fraction);
        return;
    }
    warning new = {0};
    snprintf(new.text, sizeof new.text, "%s", text);
    if (event != BIGFFT_DEVICE_FAILURE)
        snprintf(new.kind, sizeof new.kind, "%.*s", (int)strcspn(text, "0123456789"), text);
    hold(&new);
}

void bf_console_flush_warnings(void)
{
    for (;;) {
        int w = 0;
        while (w < console.warnings && console.warning[w].printed)
            w++;
        int speaker = w < console.warnings ? console.rank : INT_MAX;
        MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, console.comm);
        if (speaker == INT_MAX)
            return;
        warning next = console.rank == speaker ? console.warning[w] : (warning){0};
        MPI_Bcast(&next, sizeof next, MPI_BYTE, speaker, console.comm);
        warning *held = hold(&next);
        if (held)
            held->printed = true;
        if (console.rank == 0)
            fprintf(stderr, "bigfft: warning: %s\n", next.text);
    }
}
