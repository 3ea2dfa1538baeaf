#include "src/job/convolution_report.h"

#include "mpi/agree.h"
#include "src/common/record.h"
#include "src/convolution/convolution.h"
#include "src/job/imbalance.h"
#include "src/job/report.h"

static json_t *describe_convolution(const bigfft_convolution *convolution)
{
    static const char *const modes[] = {"full", "same", "valid", "circular"};
    static const char *const methods[] = {
        [BF_WHOLE] = "whole", [BF_RIGHT_ANGLE] = "right-angle", [BF_OVERLAP_SAVE] = "overlap-save"};
    const bigfft_options *options = &convolution->options;
    const bf_geometry *geometry = &convolution->geometry;
    return json_pack(
        "{ss sb sb ss so so so}", "mode", modes[options->convolution_mode], "correlate",
        options->correlate, "real", options->real, "method", methods[geometry->method],
        "input_shape", bf_integer_list(geometry->axes, geometry->length[BIGFFT_INPUT]),
        "kernel_shape", bf_integer_list(geometry->axes, geometry->length[BIGFFT_KERNEL]),
        "output_shape", bf_integer_list(geometry->axes, geometry->length[BIGFFT_OUTPUT]));
}

/* The time is that of the convolution's phases, which leave out the verification. */
bf_status bf_report_convolution(const bf_run *run, bf_benchmark_case all,
                                const bigfft_convolution *convolution, char **report)
{
    const bf_phases *phases = &convolution->phases;
    double seconds = 0;
    json_int_t sent = phases->sent_bytes;
    for (int phase = 0; phase < phases->count; phase++)
        seconds += phases->seconds[phase];
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, run->comm);
    MPI_Allreduce(MPI_IN_PLACE, &sent, 1, MPI_LONG_LONG, MPI_MAX, run->comm);
    all.runs = 1;
    all.seconds = &seconds;
    json_t *record = bf_make_record(run, &all, all.plan);
    json_object_update_new(record, bf_describe_phases(run, phases));
    json_object_update_new(record,
                           json_pack("{sI si ss so}", "sent_bytes_per_rank", sent, "exchanges",
                                     phases->exchanges, "plan", convolution->text, "convolution",
                                     describe_convolution(convolution)));
    return bf_agree(run->comm, bf_format_report(json_pack("[o]", record), 1, report));
}
