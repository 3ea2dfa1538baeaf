#include "src/cli/report.h"

#include "core/headroom.h"
#include "core/median.h"
#include "mpi/agree.h"
#include "src/cli/gather.h"
#include "src/cli/imbalance.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static json_int_t largest(const bf_job *job, int64_t value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, job->comm);
    return value;
}

/* JSON has no infinity; null stands for it, and for what was not measured. */
static json_t *measured(double value)
{
    return value >= 0 && isfinite(value) ? json_real(value) : json_null();
}

json_t *bf_describe_run(const bf_task *task, const bf_run_facts *facts)
{
    json_int_t rows = task->rows, length = task->length;
    json_t *shape = task->planar ? json_pack("[II]", rows, length) : json_pack("[I]", length);
    return json_pack("{si ss ss ss? ss sI so sI sb ss ss ss sb si si si}", "schema", BF_SCHEMA,
                     "version", bigfft_version(), "status", facts->status, "reason", facts->reason,
                     "algorithm", facts->algorithm, "n", (json_int_t)bf_task_points(task), "shape",
                     shape, "batch", (json_int_t)bf_task_batch(task), "real", task->real,
                     "direction",
                     task->and_back  ? "forward and inverse"
                     : task->inverse ? "inverse"
                                     : "forward",
                     "precision", bf_precision_names[task->precision], "layout",
                     bf_layout_names[facts->layout], "in_place", facts->in_place, "ranks",
                     facts->ranks, "nodes", facts->nodes, "threads", facts->threads);
}

static json_t *describe_contender(const bf_job *job, const bf_benchmark_case *contender,
                                  const bigfft_plan *any_plan)
{
    static const char *const statuses[] = {"ok", "failed", "skipped"};
    bf_run_facts facts = {.status = statuses[contender->verdict],
                          .reason = contender->reason[0] ? contender->reason : NULL,
                          .algorithm = contender->name,
                          .layout = bf_layout_of(job->settings, contender->name),
                          .in_place = job->in_place,
                          .nodes = bigfft_plan_nodes(any_plan),
                          .threads = (int)largest(job, bigfft_plan_threads(any_plan))};
    MPI_Comm_size(job->comm, &facts.ranks);
    return bf_describe_run(&job->task, &facts);
}

static json_t *describe_speed(const bf_job *job, const bf_benchmark_case *contender)
{
    json_t *all = json_array();
    for (int run = 0; run < contender->runs; run++)
        json_array_append_new(all, json_real(contender->seconds[run]));
    double seconds = bf_median(contender->seconds, contender->runs);
    return json_pack(
        "{sf sf so so sf sb ss ss sf}", "seconds", seconds, "seconds_best", contender->seconds[0],
        "seconds_all", all, "tflops", measured(bf_tflops(&job->task, seconds)), "plan_seconds",
        contender->plan_seconds, "plan_cut_short", bigfft_plan_cut_short(contender->plan),
        "kernels", bigfft_plan_kernels(contender->plan), "choice",
        bigfft_plan_choice(contender->plan), "oversampling",
        bigfft_plan_oversampling(contender->plan));
}

static json_t *describe_checks(const bf_job *job, const bf_benchmark_case *contender)
{
    const bf_errors *errors = &contender->errors;
    bf_verify_mode mode = job->settings->verify;
    return json_pack("{ss sb so sf so s{so so so} sf}", "verify", bf_verify_names[mode], "verified",
                     mode != BF_VERIFY_NONE && contender->verdict == BF_PASSED, "rel_error",
                     measured(bf_worst_error(errors)), "error_limit", contender->error_limit,
                     "hpcc_residual", measured(errors->hpcc_residual), "errors", "bins",
                     measured(errors->bins), "samples", measured(errors->samples), "round_trip",
                     measured(errors->round_trip), "verify_seconds", contender->verify_seconds);
}

/* The peak resident size, less the other ranks' part in the pages that are shared now. */
static int64_t peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    int64_t resident = bf_read_number("/proc/self", "status", "RssShmem:", 0);
    int64_t own = bf_read_number("/proc/self", "smaps_rollup", "Pss_Shmem:", resident);
    return (usage.ru_maxrss - resident + own) * BF_KIB;
}

static json_t *count_or_null(json_int_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

static json_t *describe_resources(const bf_job *job, const bf_benchmark_case *contender)
{
    json_int_t peak = largest(job, peak_bytes());
    int transforms = 1 + job->task.and_back;
    json_int_t sent = transforms * largest(job, bigfft_sent_bytes(contender->plan));
    return json_pack("{sI so so}", "peak_bytes_per_rank", peak, "sent_bytes_per_rank",
                     count_or_null(sent), "exchanges",
                     count_or_null((json_int_t)transforms * bigfft_exchanges(contender->plan)));
}

/* Each name once, however many ranks have such a device. */
static json_t *device_names(const bf_job *job, const bigfft_plan *plan)
{
    json_t *own = json_array(), *seen = json_object(), *names = json_array(), *list, *name;
    for (int d = 0; d < bigfft_device_count(plan); d++)
        json_array_append_new(own, json_string(bigfft_device_name(plan, d)));
    json_t *lists = bf_gather_json(job->comm, own);
    size_t rank, d;
    json_array_foreach (lists, rank, list) {
        json_array_foreach (list, d, name) {
            if (!json_object_get(seen, json_string_value(name)))
                json_array_append(names, name);
            json_object_set(seen, json_string_value(name), name);
        }
    }
    json_decref(lists);
    json_decref(seen);
    return names;
}

static json_t *describe_devices(const bf_job *job, const bf_benchmark_case *contender)
{
    int64_t sums[] = {contender->offered, contender->on_devices,
                      bigfft_device_failures(contender->plan) +
                          (contender->later ? bigfft_device_failures(contender->later) : 0)};
    MPI_Allreduce(MPI_IN_PLACE, sums, BF_COUNT(sums), MPI_INT64_T, MPI_SUM, job->comm);
    return json_pack("{so ss sf sI ss ss sI}", "devices", device_names(job, contender->plan),
                     "schedule", bigfft_plan_schedule(contender->plan), "accel_share",
                     (double)sums[1] / (double)bf_max(sums[0], 1), "device_failures",
                     (json_int_t)sums[2], "accel_kernel", bigfft_plan_accel_kernel(contender->plan),
                     "accel_arithmetic", bigfft_plan_accel_arithmetic(contender->plan),
                     "accel_slices", largest(job, bigfft_plan_accel_slices(contender->plan)));
}

/* Counters that have not moved are too coarse for these runs. */
static json_t *describe_energy(const bf_job *job, const bf_benchmark_case *contender)
{
    static const char *const names[BF_ENERGY_SOURCES] = {"rapl", "nvml"};
    bf_expense spent = contender->spent;
    double joules = spent.joules > 0 ? spent.joules / contender->runs : NAN;
    double idle = job->meter->idle_watts;
    json_t *sources = json_array();
    for (int source = 0; source < BF_ENERGY_SOURCES; source++)
        if (job->meter->uses[source])
            json_array_append_new(sources, json_string(names[source]));
    return json_pack("{so so so so so}", "joules", measured(joules), "watts",
                     measured(joules * contender->runs / spent.seconds), "idle_watts",
                     measured(idle > 0 ? idle : NAN), "gflops_per_watt",
                     measured(1e3 * bf_tflops(&job->task, 1) / joules), "energy_sources", sources);
}

static json_t *make_record(const bf_job *job, const bf_benchmark_case *contender,
                           const bigfft_plan *any_plan)
{
    json_t *record = describe_contender(job, contender, any_plan);
    if (contender->verdict == BF_SKIPPED)
        return record;
    json_object_update_new(record, describe_speed(job, contender));
    json_object_update_new(record, bf_describe_imbalance(job, contender));
    json_object_update_new(record, describe_checks(job, contender));
    json_object_update_new(record, describe_resources(job, contender));
    json_object_update_new(record, describe_devices(job, contender));
    json_object_update_new(record, describe_energy(job, contender));
    if (job->settings->verbose)
        json_object_set_new(record, "plan", json_string(bigfft_plan_text(contender->plan)));
    return record;
}

bf_status bf_print_json_lines(const json_t *records)
{
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_dumpf(json_array_get(records, i), stdout, JSON_REAL_PRECISION(9));
        putchar('\n');
    }

    if (fflush(stdout) || ferror(stdout))
        return bf_fail(BF_FAILED, "cannot print the report: %s; check where standard output goes",
                       strerror(errno));
    return BF_OK;
}

bf_status bf_report(const bf_job *job, const bf_benchmark_case *contenders, int count, bool written,
                    json_t **kept)
{
    int rank;
    MPI_Comm_rank(job->comm, &rank);
    bf_status status = BF_OK;
    json_t *records = json_array();
    for (int i = 0; i < count; i++)
        if (json_array_append_new(records, make_record(job, &contenders[i], contenders[0].plan)))
            status = bf_fail(BF_NO_MEMORY, "cannot allocate the report");
    bool prints = rank == 0 && !status && !kept;
    if (kept)
        *kept = json_incref(records);
    if (prints && !job->settings->json)
        bf_print_table(records, job->settings, written);
    if (prints)
        status = bf_print_json_lines(job->settings->json ? records : NULL);
    json_decref(records);
    return bf_agree(job->comm, status);
}
