/* bigfft for files: a job reads a file on all ranks, transforms it, verifies the result and writes
 * it, as the bigfft command does. docs/files.md describes the formats. A name such as
 * "run.h5:/field" is a dataset of an HDF5 or netCDF-4 file.
 *
 *   if (bigfft_transform_file(MPI_COMM_WORLD, "x.npy", "y.npy") != BIGFFT_OK)
 *       fprintf(stderr, "%s\n", bigfft_error_message());
 *
 * For anything but that default, create a job, set its options, run it and destroy it. A job
 * follows NumPy and SciPy, so an inverse is divided by bigfft_round_trip_factor. The output takes
 * its name only when it is whole, verified and flushed. After any failure, the input and an older
 * output are as they were. Messages name a setting by the command's flag, as in "--dtype".
 *
 * Like the rest of the library, a job never prints, exits or aborts. It installs no signal handler
 * unless asked to. A process can run one job at a time.
 *
 * SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef BIGFFT_FILE_H
#define BIGFFT_FILE_H

#include "bigfft.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Statuses beside those of bigfft_status. */
enum {
    BIGFFT_VERIFICATION_FAILED = 5, /* the result failed its check, and was not written */
    BIGFFT_STOPPED = 6              /* a signal has stopped the job, whose work is saved */
};

/* What a running job may do about signals. The values can be added. */
enum bigfft_signals {
    /* Remove the unfinished output before a signal, or a call of exit, ends the process. Signals
     * that the program handles or ignores are left alone. */
    BIGFFT_CLEAN_UP = 1,
    /* After SIGINT on any rank, fail on all ranks once the present step is done, and only then pass
     * the signal to the program's handler. In a list, only the files of that rank fail. */
    BIGFFT_STOP_ON_INTERRUPT = 2,
    /* While a single file is transformed out of core, take SIGUSR1 or SIGTERM on any rank as a
     * request to save the work and return BIGFFT_STOPPED. */
    BIGFFT_SAVE_ON_SIGNAL = 4
};

typedef struct bigfft_job bigfft_job;

/* Collective. Runs a job with the default settings. */
BIGFFT_API int bigfft_transform_file(MPI_Comm comm, const char *input, const char *output);

/* ---- Settings. Values are checked when the job runs. Strings are copied. ---- */

/* Each file's extension gives its format. With a null output, the job only verifies and reports.
 * With a null input, it transforms random numbers of the shape that is set. Returns null when
 * memory runs out; the other calls accept that null, and running then reports it. */
BIGFFT_API bigfft_job *bigfft_job_create(const char *input, const char *output);
BIGFFT_API void bigfft_job_destroy(bigfft_job *job);

/* The options of the job's plans, for the setters of bigfft.h. The job owns them. They differ from
 * those of bigfft_options_create as follows.
 * - The default precision is that of a floating-point input, and otherwise double.
 * - A PRESTO .fft file implies a real transform, and as the input also the inverse direction.
 * - If no axis has a DFT, a real input or random numbers imply real data.
 * - A layout that is set for either side is used wherever it saves an exchange. Files are in
 *   natural order under any layout.
 * - A scale, shares, boxes, fields, modes, memory orders and ghost cells are refused. The job
 *   decides itself whether to pad its arrays' rows. Files have no such gaps.
 * - The callback gets each warning once, on rank 0. It gets progress on every rank, where a
 *   fraction of -1 announces long work that cannot report how far it is. */
BIGFFT_API bigfft_options *bigfft_job_options(bigfft_job *job);

/* The lengths in the time domain. They give axes to a file that has none, and must agree with a
 * file that has, unless it is padded. A single length is that of the halved axis, which half a
 * spectrum leaves open, or else that of the last axis. Default: the input's shape. */
BIGFFT_API void bigfft_job_set_shape(bigfft_job *job, int dimensions, const int64_t *shape);

/* Declares the input raw, with elements of this type by NumPy's name ("float32", ">i2") or SigMF's
 * ("cu8"). Default: null, for an input that states its own type. */
BIGFFT_API void bigfft_job_set_dtype(bigfft_job *job, const char *name);

/* The channel to transform, counted from 0. Default: -1, which refuses an input with several. */
BIGFFT_API void bigfft_job_set_channel(bigfft_job *job, int64_t channel);

/* Lets the shape differ from the input's, as NumPy's n= and s= do: each axis is cut, or padded at
 * its end with "zero" or "mean". The mean is that of the elements that a transform takes from the
 * file, so each row of a batch has its own. Half a spectrum gets the bins that the shape needs. A
 * shape with fewer dimensions than the input may have one length for each of the options' axes.
 * Default: null, which refuses a shape that differs. */
BIGFFT_API void bigfft_job_set_pad(bigfft_job *job, const char *mode);

/* Whether the output gets the squared magnitudes of the result, as real numbers. Default: 0. */
BIGFFT_API void bigfft_job_set_power(bigfft_job *job, int power);

/* Adds a file to the job's list, of at most 100000, which starts with the job's own input if that
 * is not null. The job's own output must be null. The ranks divide the files among them, and reuse
 * plans between files of one problem. A file that fails does not stop the others. The report has a
 * record for each file, and the status is that of the first in the list that failed. */
BIGFFT_API void bigfft_job_add_input(bigfft_job *job, const char *input);

/* Writes each file of the list to a file of its name in `folder`, which is made if it is missing.
 * `format` is the outputs' extension, such as "npy". If it is null they keep the inputs', except
 * that .dat and .fft become each other. Outputs that would replace each other or an input are
 * refused before any work. Default: a null folder, with which the files are only verified. */
BIGFFT_API void bigfft_job_set_output_dir(bigfft_job *job, const char *folder, const char *format);

/* "bins" compares a few values with direct sums over the whole data; "full" also transforms back
 * and compares every element; "none" checks nothing. Default: null, which is "bins" for a file and
 * "full" for random numbers. */
BIGFFT_API void bigfft_job_set_verify(bigfft_job *job, const char *mode);

/* Whether an out-of-place job works in place if two arrays do not fit in memory. Default: 1. */
BIGFFT_API void bigfft_job_set_in_place_fallback(bigfft_job *job, int allowed);

/* The most bytes that the job's processes may occupy on a node. An input that needs more than this,
 * or than the node or its cgroup has free, is transformed out of core: in parts, by way of a
 * scratch file. Such a job keeps its finished work if it fails or is killed, and resumes when it is
 * run again. Default: 0, for no limit of the job's own. */
BIGFFT_API void bigfft_job_set_memory(bigfft_job *job, int64_t bytes);

/* The folder for work out of core, which is made if it is missing. Every node must see it. Default:
 * null, for the folder of the output, or without one of the input. */
BIGFFT_API void bigfft_job_set_scratch(bigfft_job *job, const char *folder);

/* A sum of bigfft_signals. Default: 0, with which a fatal signal leaves the hidden, unfinished
 * output behind. */
BIGFFT_API void bigfft_job_set_signals(bigfft_job *job, int signals);

/* Makes the job an image filter. It transforms a 2-D input, keeps the bins up to `radius` from bin
 * (0, 0), or with `highpass` the others, transforms back and writes the output. `spectrum` is null,
 * or a file for the input's centred log spectrum. */
BIGFFT_API void bigfft_job_set_filter(bigfft_job *job, int highpass, double radius,
                                      const char *spectrum);

/* The same for a band-pass, which keeps the bins beyond `inner` and up to `outer`. */
BIGFFT_API void bigfft_job_set_bandpass(bigfft_job *job, double inner, double outer,
                                        const char *spectrum);

/* Makes the job a convolution of its input with the array in this file. The options give the mode,
 * and whether to correlate. The data is real if both files are, and by default single if both are.
 * Default: null, for a transform. */
BIGFFT_API void bigfft_job_set_kernel(bigfft_job *job, const char *kernel);

/* The number of timed transforms, which follow one untimed warm-up. Default: 0, for a file's only
 * transform, or for up to 5 transforms of random numbers. */
BIGFFT_API void bigfft_job_set_repeat(bigfft_job *job, int runs);

/* Also times and verifies another algorithm on the same data. If it cannot run, the report says
 * why. Only the result of the options' algorithm is written. */
BIGFFT_API void bigfft_job_add_comparison(bigfft_job *job, const char *algorithm);

/* Whether to read the nodes' energy counters. Where there are any, the job rests for half a second
 * to measure the idle power. Default: 0. */
BIGFFT_API void bigfft_job_set_energy(bigfft_job *job, int measures);

/* ---- Running ---- */

/* Collective. Every node must see the files. A job can be run again. */
BIGFFT_API int bigfft_job_run(MPI_Comm comm, bigfft_job *job);

/* The same with a communicator's Fortran handle, which other languages can pass. */
BIGFFT_API int bigfft_job_run_f(MPI_Fint comm, bigfft_job *job);

/* Predicts the job's time, memory and traffic on `machine`, for the report. It needs no MPI and
 * writes nothing. The first prediction reads the input's header, and later ones reuse it. */
BIGFFT_API int bigfft_job_predict(const bigfft_machine *machine, bigfft_job *job);

/* The report of the latest run or prediction: a JSON array with one object for each algorithm or
 * each file of a list, whose keys docs/command.md lists. It is null unless that call returned
 * BIGFFT_OK or BIGFFT_VERIFICATION_FAILED, or went through a list of files. The text lasts until
 * the job is run again or destroyed. */
BIGFFT_API const char *bigfft_job_report(const bigfft_job *job);

#ifdef __cplusplus
}
#endif

#endif
