#include "src/cli/task.h"

#include "bigfft.h"

#include <inttypes.h>

/* The flags may give a file's 1-D data rows, and otherwise must agree with it. */
static bf_status take_shape(const bf_settings *settings, const bf_contents *input, bf_task *task)
{
    int64_t elements = input->rows * input->columns;
    if (input->dimensions == 2 && !task->planar && !task->batched) {
        task->planar = true;
        task->rows = input->rows;
    }
    if (input->dimensions == 2 ? task->rows != input->rows : elements % task->rows)
        return bf_fail(BF_INVALID,
                       "'%s' holds %" PRId64 " x %" PRId64 " elements, which are not the %" PRId64
                       " rows of --%s; correct that flag",
                       settings->input, input->rows, input->columns, task->rows,
                       task->planar ? "shape" : "batch");
    int64_t columns = elements / task->rows;
    if (!task->length)
        task->length = task->real && task->inverse ? bf_max(2 * (columns - 1), 1) : columns;
    if (bf_task_columns(task, task->inverse) != columns)
        return bf_fail(BF_INVALID,
                       "'%s' holds %" PRId64 " elements%s, but a length of %" PRId64 " has %" PRId64
                       "; correct the size, or leave it out",
                       settings->input, columns, task->rows > 1 ? " a row" : "", task->length,
                       bf_task_columns(task, task->inverse));
    return BF_OK;
}

static bf_status take_input(const bf_settings *settings, const bf_contents *input, bf_task *task)
{
    if (task->real && !task->inverse && input->type.parts == 2)
        return bf_fail(
            BF_INVALID, "'%s' holds complex numbers, which a real transform cannot take; %s",
            settings->input,
            settings->real ? "leave out --real" : "write no .fft, which is for real samples");
    if (settings->precision < 0 && input->type.kind == 'f' && input->type.bytes < 8)
        task->precision = BF_SINGLE;
    return take_shape(settings, input, task);
}

/* Raw data may have any name, if the input is raw too. */
static bf_format output_format(const bf_settings *settings)
{
    bf_format format = settings->output ? bf_format_of(settings->output) : BF_NPY;
    return format == BF_UNKNOWN_FORMAT && settings->dtype ? BF_RAW : format;
}

static bf_status check_format(const char *path, bf_format format, const bf_task *task)
{
    if (format != BF_NPY && format != BF_RAW && (task->planar || task->rows > 1))
        return bf_fail(BF_INVALID, "'%s' is for one 1-D series, not for rows; use a .npy file",
                       path);
    if (format == BF_PRESTO_FFT && task->length % 2)
        return bf_fail(BF_INVALID,
                       "'%s' is for an even count of samples, not %" PRId64 "; use a .npy file",
                       path, task->length);
    return BF_OK;
}

static bf_status check_output(const bf_settings *settings, const bf_task *task)
{
    bf_format format = output_format(settings);
    if (format == BF_UNKNOWN_FORMAT)
        return bf_fail(
            BF_INVALID,
            "the format of '%s' is unknown; name it *.npy, *.fft, *.dat, *.sigmf-data or "
            "*.raw",
            settings->output);
    if (format == BF_PGM)
        return bf_fail(BF_INVALID,
                       "'%s' is for an image, which bigfft filter writes; write a .npy file",
                       settings->output);
    if (format == BF_PRESTO_FFT && task->inverse)
        return bf_fail(
            BF_INVALID,
            "'%s' is for a spectrum, but this transform gives samples; write a .dat or .npy file",
            settings->output);
    if (format == BF_PRESTO_DAT && !(task->real && task->inverse))
        return bf_fail(BF_INVALID,
                       "'%s' is for real samples, which only --real --inverse gives; write a .fft, "
                       ".npy or .raw file",
                       settings->output);
    return check_format(settings->output, format, task);
}

bf_status bf_task_of(const bf_settings *settings, const bf_contents *input, bf_task *task)
{
    bool reads_fft = input && input->format == BF_PRESTO_FFT;
    *task = (bf_task){
        .rows = bf_max(1, bf_max(settings->rows, settings->batch)),
        .length = settings->points,
        .planar = settings->rows,
        .batched = settings->batch && !settings->rows,
        .real = settings->real || reads_fft || output_format(settings) == BF_PRESTO_FFT,
        .inverse = settings->inverse || reads_fft,
        .precision = settings->precision < 0 ? BF_DOUBLE : (bf_precision)settings->precision};
    if (settings->rows && settings->batch > 1)
        return bf_fail(BF_INVALID, "a --batch has 1-D transforms; do 2-D ones one at a time");
    bf_status status = input ? take_input(settings, input, task) : BF_OK;
    if (!status && reads_fft)
        status = check_format(settings->input, BF_PRESTO_FFT, task);
    if (!status && task->length > bf_pow2(BIGFFT_MAX_LOG2N) / task->rows)
        return bf_fail(BF_INVALID, "a problem has at most 2^%d points in all", BIGFFT_MAX_LOG2N);
    return status ? status : check_output(settings, task);
}

bf_contents bf_task_output(const bf_task *task, const bf_settings *settings)
{
    bf_element_kind kind = bf_task_kind(task, !task->inverse);
    return (bf_contents){
        .format = output_format(settings),
        .type = {'f', (int)bf_element_bytes(kind.precision) / 2, kind.parts, false},
        .dimensions = task->planar || task->batched ? 2 : 1,
        .rows = task->rows,
        .columns = bf_task_columns(task, !task->inverse)};
}
