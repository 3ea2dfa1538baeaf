#include "src/cli/console.h"

#include "bigfft.h"
#include "mpi/agree.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static struct {
    MPI_Comm comm;
    int rank;
    double started, next_line;
    char work[256], warning[512], printed[BF_MESSAGE_BYTES];
} console;

enum { QUIET_SECONDS = 5 };

void bf_console_init(MPI_Comm comm)
{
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
    else if (event == BIGFFT_WARNING)
        snprintf(console.warning, sizeof console.warning, "%s", text);
}

void bf_console_flush_warning(void)
{
    bf_status held = console.warning[0] ? bf_fail(BF_FAILED, "%s", console.warning) : BF_OK;
    console.warning[0] = '\0';
    if (!bf_agree(console.comm, held) || strcmp(bf_message(), console.printed) == 0)
        return;
    snprintf(console.printed, sizeof console.printed, "%s", bf_message());
    if (console.rank == 0)
        fprintf(stderr, "bigfft: warning: %s\n", console.printed);
}
