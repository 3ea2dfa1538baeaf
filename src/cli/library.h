/* Turns the public library's results into the command's own statuses and messages. */
#ifndef BF_CLI_LIBRARY_H
#define BF_CLI_LIBRARY_H

#include "bigfft_file.h"
#include "core/status.h"

#include <jansson.h>

static inline bf_status bf_from_library(int status)
{
    if (status == BIGFFT_OK)
        return BF_OK;
    return bf_fail(status == BIGFFT_VERIFICATION_FAILED ? BF_FAILED : (bf_status)status, "%s",
                   bigfft_error_message());
}

/* Reports null options as a lack of memory, which is what they mean in the command. */
static inline bf_status bf_allocated(const bigfft_options *options)
{
    return options ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the options");
}

/* Parses the report of a job that has one. The array of records is for json_decref(). */
static inline bf_status bf_read_report(const bigfft_job *job, json_t **records)
{
    *records = json_loads(bigfft_job_report(job), 0, NULL);
    return *records ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the report");
}

#endif
