#include "src/cli/console.h"

#include "bigfft.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { QUIET_SECONDS = 5, LONGEST_SILENCE_SECONDS = 3600, USUAL_COLUMNS = 80, LINE_BYTES = 400 };

static const double seconds_between_redraws = 0.5;

/* These control sequences return to the start of the line, and erase it. */
static const char erase_line[] = "\r\033[K";

bf_console bf_console_start(MPI_Comm comm)
{
    const char *kind = getenv("TERM");
    bf_console console = {.is_terminal = isatty(STDERR_FILENO) && kind && strcmp(kind, "dumb") != 0,
                          .started = MPI_Wtime(),
                          .next_line = QUIET_SECONDS};
    MPI_Comm_rank(comm, &console.rank);
    return console;
}

void bf_console_clear(bf_console *console)
{
    if (console->has_open_line)
        fputs(erase_line, stderr);
    console->has_open_line = false;
}

/* A line that wraps cannot be redrawn, so a long one loses its start, and keeps the time left. */
static void redraw(bf_console *console, const char *line)
{
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    size_t room = (size.ws_col ? size.ws_col : USUAL_COLUMNS) - 1U, length = strlen(line);
    fprintf(stderr, "%s%s", erase_line, line + (length > room ? length - room : 0));
    console->has_open_line = true;
}

/* Work that cannot report its progress has a negative fraction, and is shown at once. A line for a
 * log waits a little for a step that has just begun, so that it can give the time left. */
static bool is_due(const bf_console *console, double elapsed)
{
    bool waits = !console->is_terminal && bf_seconds_left(&console->progress, elapsed) < 0;
    return console->progress.latest.fraction < 0 ||
           elapsed >= console->next_line * (waits ? 1.5 : 1);
}

/* A log gets 13 lines in the first hour, and later one an hour. */
static void show_progress(bf_console *console, const char *work, double fraction)
{
    double elapsed = MPI_Wtime() - console->started;
    bf_note_progress(&console->progress, work, fraction, elapsed);
    if (!is_due(console, elapsed))
        return;
    char line[LINE_BYTES];
    size_t used = (size_t)snprintf(line, sizeof line, "bigfft: [%.0f s] ", elapsed);
    bf_describe_progress(&console->progress, elapsed, line + used, sizeof line - used);
    if (console->is_terminal) {
        redraw(console, line);
        console->next_line = fmax(elapsed + seconds_between_redraws, QUIET_SECONDS);
    } else {
        fprintf(stderr, "%s\n", line);
        console->next_line = elapsed + fmin(QUIET_SECONDS + elapsed / 2, LONGEST_SILENCE_SECONDS);
    }
}

void bf_console_callback(int event, const char *text, double fraction, void *console)
{
    if (((bf_console *)console)->rank != 0)
        return;
    if (event == BIGFFT_PROGRESS) {
        show_progress(console, text, fraction);
    } else {
        bf_console_clear(console);
        fprintf(stderr, "bigfft: warning: %s\n", text);
    }
}
