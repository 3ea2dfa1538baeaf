#include "src/cli/console.h"

#include "bigfft.h"

#include <stdio.h>

enum { QUIET_SECONDS = 5 };

bf_console bf_console_start(MPI_Comm comm)
{
    bf_console console = {.started = MPI_Wtime(), .next_line = QUIET_SECONDS};
    MPI_Comm_rank(comm, &console.rank);
    return console;
}

/* Work that cannot report its progress has a negative fraction, and is shown at once. The lines get
 * rarer with time, which keeps the log of a long job short. */
static void show_progress(bf_console *console, const char *work, double fraction)
{
    double elapsed = MPI_Wtime() - console->started;
    if (elapsed < console->next_line && fraction >= 0)
        return;
    console->next_line = elapsed + QUIET_SECONDS + elapsed / 20;
    char percent[16] = "";
    if (fraction > 0)
        snprintf(percent, sizeof percent, ", %.0f%%", 100 * fraction);
    fprintf(stderr, "bigfft: [%.0f s] %s%s\n", elapsed, work, percent);
}

void bf_console_callback(int event, const char *text, double fraction, void *console)
{
    if (((bf_console *)console)->rank != 0)
        return;
    if (event == BIGFFT_PROGRESS)
        show_progress(console, text, fraction);
    else
        fprintf(stderr, "bigfft: warning: %s\n", text);
}
