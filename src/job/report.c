#include "src/job/report.h"

#include "core/headroom.h"
#include "core/median.h"
#include "mpi/agree.h"
#include "src/api/query.h"
#include "src/common/record.h"
#include "src/job/imbalance.h"
#include "src/job/plans.h"
#include "src/job/provenance.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NAME_BYTES = 2048 }; /* of a device */

/* Collective. The largest of the ranks' values. */
static json_int_t largest(const bf_run *run, int64_t value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, run->comm);
    return value;
}

/* A value that was not measured is negative or NaN, and becomes null. So does infinity, which JSON
 * cannot express. */
static json_t *measured(double value)
{
    return value >= 0 && isfinite(value) ? json_real(value) : json_null();
}

double bf_teraflop(const bf_shape *shape)
{
    return (bf_is_real(shape) ? 2.5 : 5) * (double)bf_shape_elements(shape, false) *
           log2((double)bf_transform_points(shape)) / 1e12;
}

/* The keys "n" and "shape" describe one transform, and "batch" counts the transforms. The key
 * "axes" says where the transform's axes are in "array_shape", and "kind" what each of them has. */
static json_t *describe_shape(const bf_shape *shape)
{
    static const char *const kind_names[BF_AXIS_KINDS] = {
        [BF_COMPLEX_DFT] = "dft", [BF_REAL_DFT] = "dft", [BF_DCT1] = "dct1", [BF_DCT2] = "dct2",
        [BF_DCT3] = "dct3",       [BF_DCT4] = "dct4",    [BF_DST1] = "dst1", [BF_DST2] = "dst2",
        [BF_DST3] = "dst3",       [BF_DST4] = "dst4"};
    json_t *lengths = json_array(), *axes = json_array(), *kinds = json_array();
    for (int a = 0; a < shape->axes; a++) {
        if (shape->kind[a] != BF_NO_TRANSFORM) {
            json_array_append_new(lengths, json_integer(shape->length[a]));
            json_array_append_new(axes, json_integer(a));
            json_array_append_new(kinds, json_string(kind_names[shape->kind[a]]));
        }
    }
    return json_pack("{sI so sI so so so sb}", "n", (json_int_t)bf_transform_points(shape), "shape",
                     lengths, "batch", (json_int_t)bf_transform_count(shape), "array_shape",
                     bf_integer_list(shape->axes, shape->length), "axes", axes, "kind", kinds,
                     "real", bf_is_real(shape));
}

json_t *bf_describe_run(const bf_problem *problem, const bf_run_facts *facts)
{
    static const char *const layouts[] = {"block", "cyclic", "transposed", "pencil"};
    const char *direction = facts->transforms_back ? "forward and inverse"
                            : problem->inverse     ? "inverse"
                                                   : "forward";
    json_t *record =
        json_pack("{si ss ss ss? ss}", "schema", BF_SCHEMA, "version", bigfft_version(), "status",
                  facts->status, "reason", facts->reason, "algorithm", facts->algorithm);
    json_object_update_new(record, describe_shape(&problem->shape));
    int rows = facts->ranks, columns = 1;
    if (facts->plan)
        bigfft_plan_grid(facts->plan, &rows, &columns);
    json_object_update_new(
        record,
        json_pack("{ss ss ss s[ii] sb si si si}", "direction", direction, "precision",
                  problem->precision == BF_SINGLE ? "single" : "double", "layout",
                  layouts[facts->layout], "grid", rows, columns, "in_place", problem->in_place,
                  "ranks", facts->ranks, "nodes", facts->nodes, "threads", facts->threads));
    return record;
}

/* A skipped case has no plan of its own, so the nodes and threads are those of `any_plan`. */
static json_t *describe_case(const bf_run *run, const bf_benchmark_case *benchmark,
                             const bigfft_plan *any_plan)
{
    static const char *const statuses[] = {"ok", "failed", "skipped"};
    bf_run_facts facts = {.status = statuses[benchmark->verdict],
                          .reason = benchmark->reason[0] ? benchmark->reason : NULL,
                          .algorithm = benchmark->algorithm,
                          .layout =
                              bf_layout_of_algorithm(run->job, &run->problem, benchmark->algorithm),
                          .plan = benchmark->plan,
                          .transforms_back = run->transforms > 1,
                          .nodes = bigfft_plan_nodes(any_plan),
                          .threads = (int)largest(run, bigfft_plan_threads(any_plan))};
    if (benchmark->circular && benchmark->circular->transposed)
        facts.layout = BIGFFT_TRANSPOSED;
    MPI_Comm_size(run->comm, &facts.ranks);
    return bf_describe_run(&run->problem, &facts);
}

static double teraflop_of_run(const bf_run *run)
{
    return run->transforms * bf_teraflop(&run->problem.shape);
}

static json_t *describe_speed(const bf_run *run, const bf_benchmark_case *benchmark)
{
    json_t *all = json_array();
    for (int i = 0; i < benchmark->runs; i++)
        json_array_append_new(all, json_real(benchmark->seconds[i]));
    double seconds = bf_median(benchmark->seconds, benchmark->runs);
    return json_pack("{sf sf so so sf sb ss ss sf}", "seconds", seconds, "seconds_best",
                     benchmark->seconds[0], "seconds_all", all, "tflops",
                     measured((1 - benchmark->resumed) * teraflop_of_run(run) / seconds),
                     "plan_seconds", benchmark->plan_seconds, "plan_cut_short",
                     bigfft_plan_cut_short(benchmark->plan), "kernels",
                     bigfft_plan_kernels(benchmark->plan), "choice",
                     bigfft_plan_choice(benchmark->plan), "oversampling",
                     bigfft_plan_oversampling(benchmark->plan));
}

static json_t *describe_checks(const bf_run *run, const bf_benchmark_case *benchmark)
{
    const bf_errors *errors = &benchmark->errors;
    bf_verify_mode mode = run->job->verify;
    return json_pack("{ss sb so sf so s{so so so} sf}", "verify", bf_verify_names[mode], "verified",
                     mode != BF_VERIFY_NONE && benchmark->verdict == BF_PASSED, "rel_error",
                     measured(bf_worst_error(errors)), "error_limit", benchmark->error_limit,
                     "hpcc_residual", measured(errors->hpcc_residual), "errors", "bins",
                     measured(errors->bins), "samples", measured(errors->samples), "round_trip",
                     measured(errors->round_trip), "verify_seconds", benchmark->verify_seconds);
}

/* This process's peak resident size, with shared pages counted as in bf_resident_bytes. The peak
 * that getrusage gives would include that of the program that started this one. */
static int64_t peak_bytes(void)
{
    int64_t peak = bf_read_number("/proc/self", "status", "VmHWM:", 0);
    int64_t present = bf_read_number("/proc/self", "status", "VmRSS:", 0);
    return (peak - present) * BF_KIB + bf_resident_bytes();
}

static json_t *count_or_null(json_int_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

static json_t *describe_resources(const bf_run *run, const bf_benchmark_case *benchmark)
{
    json_int_t peak = largest(run, peak_bytes());
    int transforms = run->transforms;
    json_int_t sent = transforms * largest(run, bigfft_sent_bytes(benchmark->plan));
    double thread_use = bigfft_plan_thread_use(benchmark->plan);
    MPI_Allreduce(MPI_IN_PLACE, &thread_use, 1, MPI_DOUBLE, MPI_MIN, run->comm);
    return json_pack("{so sI sb so so}", "thread_use", measured(thread_use), "peak_bytes_per_rank",
                     peak, "shared_memory", bf_shares_arrays(benchmark->plan),
                     "sent_bytes_per_rank", count_or_null(sent), "exchanges",
                     count_or_null((json_int_t)transforms * bigfft_exchanges(benchmark->plan)));
}

static bool has_name(const json_t *names, const char *name)
{
    for (size_t i = 0; i < json_array_size(names); i++)
        if (strcmp(json_string_value(json_array_get(names, i)), name) == 0)
            return true;
    return false;
}

/* Collective. The names of all ranks' devices without repetitions. In each round, the lowest rank
 * that has a new name gives it to all, so the rounds do not grow with the ranks. */
static json_t *device_names(const bf_run *run, const bigfft_plan *plan)
{
    json_t *names = json_array();
    int rank, next = 0;
    MPI_Comm_rank(run->comm, &rank);
    for (;;) {
        char name[MOST_NAME_BYTES] = "";
        for (; next < bigfft_device_count(plan); next++) {
            snprintf(name, sizeof name, "%s", bigfft_device_name(plan, next));
            if (!has_name(names, name))
                break;
        }
        int giver = next < bigfft_device_count(plan) ? rank : INT_MAX;
        MPI_Allreduce(MPI_IN_PLACE, &giver, 1, MPI_INT, MPI_MIN, run->comm);
        if (giver == INT_MAX)
            return names;
        MPI_Bcast(name, sizeof name, MPI_CHAR, giver, run->comm);
        json_array_append_new(names, json_string(name));
        next += giver == rank;
    }
}

static json_t *describe_devices(const bf_run *run, const bf_benchmark_case *benchmark)
{
    double sums[] = {
        benchmark->offered_work, benchmark->device_work,
        bigfft_device_failures(benchmark->plan) +
            (benchmark->second_plan ? bigfft_device_failures(benchmark->second_plan) : 0)};
    MPI_Allreduce(MPI_IN_PLACE, sums, BF_COUNT(sums), MPI_DOUBLE, MPI_SUM, run->comm);
    return json_pack("{so ss sf sI ss ss sI sI}", "devices", device_names(run, benchmark->plan),
                     "schedule", bigfft_plan_schedule(benchmark->plan), "accel_share",
                     sums[0] > 0 ? sums[1] / sums[0] : 0, "device_failures", (json_int_t)sums[2],
                     "accel_kernel", bigfft_plan_accel_kernel(benchmark->plan), "accel_arithmetic",
                     bigfft_plan_accel_arithmetic(benchmark->plan), "accel_slices",
                     largest(run, bigfft_plan_accel_slices(benchmark->plan)), "accel_bytes",
                     largest(run, benchmark->device_bytes));
}

/* If the counters did not advance during the runs, the energy is unknown rather than 0. */
static json_t *describe_energy(const bf_run *run, const bf_benchmark_case *benchmark)
{
    static const char *const names[BF_ENERGY_SOURCES] = {"rapl", "nvml"};
    bf_cost cost = benchmark->cost;
    double joules = cost.joules > 0 ? cost.joules / benchmark->runs : NAN;
    double idle = run->meter->idle_watts;
    json_t *sources = json_array();
    for (int source = 0; source < BF_ENERGY_SOURCES; source++)
        if (run->meter->uses[source])
            json_array_append_new(sources, json_string(names[source]));
    return json_pack("{so so so so so}", "joules", measured(joules), "watts",
                     measured(joules * benchmark->runs / cost.seconds), "idle_watts",
                     measured(idle > 0 ? idle : NAN), "gflops_per_watt",
                     measured(1e3 * teraflop_of_run(run) / joules), "energy_sources", sources);
}

static json_t *describe_files(const bf_benchmark_case *benchmark)
{
    return json_pack("{sf sf sb sf}", "read_seconds", benchmark->read_seconds, "write_seconds",
                     benchmark->write_seconds, "out_of_core", benchmark->out_of_core != NULL,
                     "resumed", benchmark->resumed);
}

json_t *bf_make_record(const bf_run *run, const bf_benchmark_case *benchmark,
                       const bigfft_plan *any_plan)
{
    json_t *record = describe_case(run, benchmark, any_plan);
    if (benchmark->verdict == BF_SKIPPED)
        return record;
    json_object_update_new(record, describe_speed(run, benchmark));
    json_object_update_new(record, bf_describe_imbalance(run, benchmark));
    json_object_update_new(record, describe_checks(run, benchmark));
    json_object_update_new(record, describe_resources(run, benchmark));
    json_object_update_new(record, describe_devices(run, benchmark));
    json_object_update_new(record, describe_energy(run, benchmark));
    json_object_update_new(record, bf_describe_provenance());
    json_object_set_new(record, "plan", json_string(bigfft_plan_text(benchmark->plan)));
    if (run->input || run->job->output)
        json_object_update_new(record, describe_files(benchmark));
    json_object_update(record, benchmark->out_of_core);
    return record;
}

bf_status bf_format_report(json_t *records, int count, char **report)
{
    *report = json_array_size(records) == (size_t)count ? json_dumps(records, 0) : NULL;
    json_decref(records);
    return *report ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the report");
}

void bf_add_total_seconds(MPI_Comm comm, double seconds, char **report)
{
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, comm);
    json_t *records = *report ? json_loads(*report, 0, NULL) : NULL;
    bf_set_in_all(records, "total_seconds", seconds);
    char *text = json_dumps(records, 0);
    json_decref(records);
    if (text) {
        free(*report);
        *report = text;
    }
}

bf_status bf_make_report(const bf_run *run, const bf_benchmark_case *cases, int count,
                         char **report)
{
    json_t *records = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(records, bf_make_record(run, &cases[i], cases[0].plan));
    return bf_agree(run->comm, bf_format_report(records, count, report));
}
