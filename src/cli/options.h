/* From the command's flags to the library's options. */
#ifndef BF_CLI_OPTIONS_H
#define BF_CLI_OPTIONS_H

#include "bigfft.h"
#include "src/cli/task.h"

static inline bf_status bf_from_library(int status)
{
    return status ? bf_fail((bf_status)status, "%s", bigfft_error_message()) : BF_OK;
}

/* The library would take null options for a mistake of its caller's. */
static inline bf_status bf_allocated(const bigfft_options *options)
{
    return options ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the options");
}

bool bf_is_baseline(const char *algorithm);

/* A baseline that is only there for comparison keeps the block layout. */
int bf_layout_of(const bf_settings *settings, const char *algorithm);

/* Only the spectrum is transposed. */
int bf_layout_of_side(int layout, int side, bool inverse);

/* For the transform that the flags ask for, or for its way back. */
bigfft_options *bf_options_for(const bf_settings *settings, const char *algorithm,
                               const bf_task *task, bool in_place, bool way_back);

#endif
