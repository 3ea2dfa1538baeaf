#include "src/cli/console.h"

#include "bigfft.h"
#include "core/arith.h"
#include "mpi/agree.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static struct {
    MPI_Comm comm;
    int rank;
    double started, next_line;
    char work[256];
    struct {
        char text[640];
        bool printed;
    } warning[2]; /* of binding, and of devices */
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

void bf_console_callback(int event, const char *text, double fraction, void *context)
{
    (void)context;
    if (event == BIGFFT_PROGRESS)
        bf_console_progress(fraction);
    else
        snprintf(console.warning[event == BIGFFT_DEVICE_FAILURE].text, sizeof console.warning->text,
                 "%s", text);
}

void bf_console_flush_warnings(void)
{
    for (int kind = 0; kind < BF_COUNT(console.warning); kind++) {
        const char *text = console.warning[kind].text;
        if (console.warning[kind].printed ||
            !bf_agree(console.comm, *text ? bf_fail(BF_FAILED, "%s", text) : BF_OK))
            continue;
        console.warning[kind].printed = true;
        if (console.rank == 0)
            fprintf(stderr, "bigfft: warning: %s\n", bf_message());
    }
}
