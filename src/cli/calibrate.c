/* All ranks measure at the same time, as they would work in a job, and the slowest rank's time
 * counts. */
#include "src/cli/calibrate.h"

#include "core/arith.h"
#include "core/headroom.h"
#include "core/median.h"
#include "core/save.h"
#include "mpi/agree.h"
#include "mpi/link.h"
#include "src/cli/console.h"
#include "src/cli/library.h"
#include "src/cli/machine.h"
#include "src/cli/table.h"
#include "src/common/warning_list.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 5, DEFAULT_SHARE_BITS = 24 };

typedef struct {
    const bf_settings *settings;
    MPI_Comm comm;
    int ranks, node_ranks, threads;
    int gpus; /* that this rank sees, of the type that it would get */
    int64_t gpu_memory_bytes;
    bf_machine machine;
    bf_warning_list warnings;
} calibration;

static double largest(const calibration *self, double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, self->comm);
    return value;
}

static double resident_bytes(void)
{
    return (double)(bf_read_number("/proc/self", "status", "VmRSS:", 0) * BF_KIB);
}

/* ---- The node ---- */

static void note_survey(const bigfft_survey_result *result, void *context)
{
    calibration *self = context;
    self->threads = result->threads;
    bf_machine_set(&self->machine, BF_CACHE_BYTES, (double)result->cache_bytes);
    const char *type = "";
    for (int d = 0; d < result->devices; d++) {
        if (result->device[d]->matched) {
            type = result->device[d]->type;
            self->gpu_memory_bytes = result->device[d]->memory_bytes;
        }
    }
    for (int d = 0; d < result->devices; d++)
        self->gpus += strcmp(result->device[d]->type, type) == 0;
}

static bf_status survey_node(calibration *self)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_threads(options, self->settings->threads);
    bigfft_set_accel(options, self->settings->accel);
    bigfft_set_callback(options, bf_hold_warning, &self->warnings);
    double before = resident_bytes();
    bf_status status = bf_agree(self->comm, bf_allocated(options));
    if (!status)
        status = bf_from_library(bigfft_survey(self->comm, options, note_survey, self));
    bigfft_options_destroy(options);
    bf_headroom headroom = bf_headroom_read("");
    bf_machine *machine = &self->machine;
    bf_machine_set(machine, BF_DRIVER_BYTES, largest(self, resident_bytes() - before));
    bf_machine_set(machine, BF_MEMORY_BYTES,
                   -largest(self, -(double)bf_min(headroom.node, headroom.group)));
    bf_machine_set(machine, BF_RANKS_PER_NODE, largest(self, self->node_ranks));
    bf_machine_set(machine, BF_CORES, largest(self, (double)self->node_ranks * self->threads));
    return status;
}

enum { PASSES, COPIES, KINDS };

static void split_time(const bigfft_plan *plan, double seconds[KINDS])
{
    seconds[PASSES] = seconds[COPIES] = 0;
    for (int p = 0; p < bigfft_phase_count(plan); p++)
        seconds[strcmp(bigfft_phase_name(plan, p), "copy") == 0] += bigfft_phase_seconds(plan, p);
}

/* Each rank times a transform of its own. The machine's assumed rates are then corrected by the
 * ratio of the time that they predict to the measured time. */
static void correct_rates(calibration *self, bigfft_plan *timed, void *array,
                          const bigfft_plan *predicted)
{
    double expected[KINDS], latest[KINDS], measured[KINDS][ROUNDS];
    split_time(predicted, expected);
    for (int round = -1; round < ROUNDS; round++) {
        MPI_Barrier(self->comm);
        bigfft_execute(timed, array, array);
        split_time(timed, latest);
        for (int kind = 0; kind < KINDS && round >= 0; kind++)
            measured[kind][round] = largest(self, latest[kind]);
    }
    const bf_machine_key rates[KINDS] = {BF_PASS_GBYTE, BF_COPY_GBYTE};
    const double *value = self->machine.value;
    for (int kind = 0; kind < KINDS; kind++)
        bf_machine_set(&self->machine, rates[kind],
                       value[rates[kind]] * value[BF_RANKS_PER_NODE] * expected[kind] /
                           bf_median(measured[kind], ROUNDS));
}

static bf_status time_passes(calibration *self)
{
    const bf_settings *settings = self->settings;
    int64_t points = settings->calibration_points
                         ? bf_pow2(bf_log2(bf_max(settings->calibration_points / self->ranks, 1)))
                         : bf_pow2(DEFAULT_SHARE_BITS);
    bigfft_machine alone = bf_machine_with_ranks(&self->machine, 1, self->threads);
    bigfft_options *options = bigfft_options_create();
    bigfft_set_in_place(options, 1);
    bigfft_set_threads(options, self->threads);
    bigfft_set_kernels(options, settings->kernels);
    bigfft_plan *timed = NULL, *predicted = NULL;
    void *array = NULL;
    bf_status status = bf_agree(self->comm, bf_allocated(options));
    if (!status && 17.0 * (double)points * self->node_ranks > self->machine.value[BF_MEMORY_BYTES])
        status = bf_fail(BF_NO_MEMORY, "not enough memory to calibrate; give a smaller --log2n");
    if (!status)
        status = bf_from_library(bigfft_plan_predict(&alone, 1, &points, options, &predicted));
    if (!status)
        status = bf_from_library(bigfft_plan_create(MPI_COMM_SELF, 1, &points, options, &timed));
    if (!status)
        status = bf_from_library(bigfft_alloc(timed, &array));
    if (!(status = bf_agree(self->comm, status)))
        correct_rates(self, timed, array, predicted);
    bigfft_free(timed, array);
    bigfft_plan_destroy(timed);
    bigfft_plan_destroy(predicted);
    bigfft_options_destroy(options);
    return status;
}

/* ---- The GPUs ---- */

/* Planning times a rank's device. A fixed share makes it take the device even if that does not
 * help. The slowest rank's rates count, so a rank without a working device leaves the GPUs out. */
static bf_status time_gpus(calibration *self)
{
    int64_t points = bf_pow2(DEFAULT_SHARE_BITS + bf_log2(self->ranks));
    double gpus = largest(self, self->gpus);
    if (gpus == 0)
        return BF_OK;
    bigfft_options *options = bigfft_options_create();
    bigfft_set_threads(options, self->threads);
    bigfft_set_accel(options, self->settings->accel);
    bigfft_set_accel_share(options, 0.5);
    bigfft_set_callback(options, bf_hold_warning, &self->warnings);
    bigfft_plan *plan = NULL;
    bf_status status = bf_agree(self->comm, bf_allocated(options));
    if (!status)
        status = bf_from_library(bigfft_plan_create(self->comm, 1, &points, options, &plan));
    double rate = status ? 0 : -largest(self, -bigfft_device_memory_rate(plan));
    if (rate > 0) {
        bf_machine *machine = &self->machine;
        bf_machine_set(machine, BF_GPUS_PER_NODE, gpus);
        bf_machine_set(machine, BF_GPU_MEMORY_BYTES,
                       -largest(self, -(double)self->gpu_memory_bytes));
        bf_machine_set(machine, BF_GPU_GBYTE, 1e-9 * rate);
        bf_machine_set(machine, BF_BUS_GBYTE, -1e-9 * largest(self, -bigfft_device_bus_rate(plan)));
    }
    bigfft_plan_destroy(plan);
    bigfft_options_destroy(options);
    return status;
}

/* ---- The link ---- */

static bf_status time_link(calibration *self)
{
    bigfft_machine rates = {0};
    bf_status status =
        bf_measure_link(self->comm, 32 * BF_MIB, 128 * BF_KIB, BF_MOST_LINK_ROUNDS, &rates);
    if (rates.link_rate > 0) {
        bf_machine_set(&self->machine, BF_LINK_GBIT, 8e-9 * rates.link_rate);
        bf_machine_set(&self->machine, BF_MESSAGE_GBYTE, 1e-9 * rates.message_rate);
        bf_machine_set(&self->machine, BF_LATENCY_SECONDS, rates.latency);
    }
    return status;
}

/* ---- The file ---- */

static bf_status write_file(const json_t *object, const char *path)
{
    char *text = json_dumps(object, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
    bf_status status = BF_OK;
    if (!text || !bf_save_text(path, text))
        status =
            bf_fail(BF_INVALID, "cannot write '%s': %s; check the path", path, strerror(errno));
    free(text);
    return status;
}

static bf_status publish(const calibration *self)
{
    json_t *records = json_pack("[o]", bf_machine_to_json(&self->machine, false));
    const char *path = self->settings->machine;
    bf_status status = path ? write_file(json_array_get(records, 0), path) : BF_OK;
    if (!status)
        status = bf_print_json_lines(records);
    if (!status && !self->machine.known[BF_LINK_GBIT])
        fputs("bigfft: warning: the network cannot be measured on one node; calibrate on two or "
              "more\n",
              stderr);
    json_decref(records);
    return status;
}

bf_status bf_calibrate_machine(const bf_settings *settings, MPI_Comm comm)
{
    calibration self = {.settings = settings, .comm = comm, .machine = bf_machine_assumed()};
    MPI_Comm node;
    int rank;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &self.ranks);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &self.node_ranks);
    bf_console console = bf_console_start(comm);

    bf_status status = survey_node(&self);
    if (!status)
        status = time_passes(&self);
    if (!status)
        status = time_link(&self);
    bf_machine_set(&self.machine, BF_BASE_BYTES,
                   largest(&self, resident_bytes()) - self.machine.value[BF_DRIVER_BYTES]);
    if (!status && !(status = time_gpus(&self)))
        bf_deliver_warnings(&self.warnings, comm, bf_console_callback, &console);
    MPI_Comm_free(&node);
    return status ? status : bf_agree(comm, rank == 0 ? publish(&self) : BF_OK);
}
