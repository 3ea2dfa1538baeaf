/* A job as its caller has set it up. What it computes follows from this and the input's header; see
 * problem.h. */
#ifndef BF_JOB_SETTINGS_H
#define BF_JOB_SETTINGS_H

#include "bigfft_file.h"
#include "src/api/options.h"
#include "src/io/input.h"

enum { BF_MAX_CASES = 5, BF_MAX_REPEAT = 1000000, BF_MAX_FILES = 100000 };

/* A job's options start with these values, so that it can tell whether the caller has set them. */
enum { BF_PRECISION_OF_INPUT = -1, BF_NO_BATCH = 0 };

typedef enum { BF_VERIFY_FULL, BF_VERIFY_BINS, BF_VERIFY_NONE } bf_verify_mode;

typedef enum { BF_NO_PADDING, BF_PAD_WITH_ZEROS, BF_PAD_WITH_MEAN } bf_pad_mode;

extern const char *const bf_verify_names[];

struct bigfft_job {
    bigfft_options *options;
    char *input, *output, *dtype, *scratch;
    int64_t memory; /* of a node; 0 for no limit */
    struct {
        int count;
        char **inputs; /* beside `input` */
        char *folder, *format;
    } many;
    int64_t channel;
    bf_pad_mode pad;
    bool power;
    int dimensions; /* of `shape`; 0 if no shape was set */
    int64_t shape[BF_MAX_AXES];
    bf_verify_mode verify;
    bool verify_was_named;
    bool in_place_fallback, measures_energy;
    int signals, repeat;
    int comparisons;
    const char *compared[BF_MAX_CASES - 1]; /* the algorithms that run beside the options' own */
    struct {
        bool wanted, highpass;
        double radius, outer; /* a band-pass is a high-pass with a finite outer radius */
        char *spectrum;
    } filter;
    char *kernel; /* the file of a convolution's kernel; null for any other job */

    /* A setter returns nothing, so the first one that fails leaves its status and message here. */
    bf_status setter_status;
    char setter_message[256];

    bool inspected;       /* whether a prediction has read the input's header into `contents` */
    bf_contents contents; /* of the input */
    char *report;
};

static inline bf_input_request bf_input_request_of(const bigfft_job *job)
{
    return (bf_input_request){job->input, job->dtype, job->channel};
}

/* Whether the job has a list of files, even of one, each with its own record and status. */
static inline bool bf_has_many_files(const bigfft_job *job)
{
    return job->many.count || job->many.folder;
}

/* Whether the array is a batch of 1-D transforms, one in each row. Beside a shape of several
 * dimensions, a batch of 1 has no effect. */
static inline bool bf_is_batch(const bigfft_job *job)
{
    return job->options->batch != BF_NO_BATCH && job->dimensions <= 1;
}

/* Refuses a null job and wrong settings, on one rank. Planning checks the options. */
bf_status bf_check_job(const bigfft_job *job);

/* Collective. Refuses jobs that differ between the ranks in a way that would make them hang. */
bf_status bf_check_same_job(const bigfft_job *job, MPI_Comm comm);

#endif
