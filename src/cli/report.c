#include "src/cli/report.h"

#include "core/headroom.h"
#include "mpi/agree.h"
#include "src/cli/gather.h"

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

static json_t *describe_run(const bf_job *job, const bf_contender *contender,
                            const bigfft_plan *any_plan)
{
    static const char *const statuses[] = {"ok", "failed", "skipped"};
    json_int_t points = job->source.points, threads = largest(job, bigfft_plan_threads(any_plan));
    int ranks;
    MPI_Comm_size(job->comm, &ranks);
    return json_pack("{si ss ss ss? ss sI s[I] ss ss ss sb si si sI}", "schema", BF_SCHEMA,
                     "version", bigfft_version(), "status", statuses[contender->verdict], "reason",
                     contender->reason[0] ? contender->reason : NULL, "algorithm", contender->name,
                     "n", points, "shape", points, "direction",
                     job->settings->inverse ? "inverse" : "forward", "precision", "double",
                     "layout", "block", "in_place", job->in_place, "ranks", ranks, "nodes",
                     bigfft_plan_nodes(any_plan), "threads", threads);
}

static double median_seconds(const bf_contender *contender)
{
    double *sorted = contender->seconds;
    qsort(sorted, (size_t)contender->runs, sizeof *sorted, bf_ascending);
    return (sorted[contender->runs / 2] + sorted[(contender->runs - 1) / 2]) / 2;
}

/* Each phase's mean over the timed runs, on the rank where it is longest. */
static json_t *describe_phases(const bf_job *job, const bf_contender *contender)
{
    double seconds[BF_REPORTED_PHASES];
    MPI_Allreduce(contender->phase_seconds, seconds, BF_REPORTED_PHASES, MPI_DOUBLE, MPI_MAX,
                  job->comm);
    json_t *phases = json_object();
    for (int p = 0; p < bigfft_phase_count(contender->plan) && p < BF_REPORTED_PHASES; p++)
        json_object_set_new(phases, bigfft_phase_name(contender->plan, p),
                            json_real(seconds[p] / contender->runs));
    return phases;
}

static json_t *describe_speed(const bf_job *job, const bf_contender *contender)
{
    json_t *all = json_array();
    for (int run = 0; run < contender->runs; run++)
        json_array_append_new(all, json_real(contender->seconds[run]));
    double seconds = median_seconds(contender), points = (double)job->source.points;
    return json_pack(
        "{sf sf so so sf sb so ss}", "seconds", seconds, "seconds_best", contender->seconds[0],
        "seconds_all", all, "tflops", measured(5 * points * log2(points) / seconds / 1e12),
        "plan_seconds", contender->plan_seconds, "plan_cut_short",
        bigfft_plan_cut_short(contender->plan), "phases", describe_phases(job, contender),
        "kernels", bigfft_plan_kernels(contender->plan));
}

static json_t *describe_checks(const bf_job *job, const bf_contender *contender)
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

static json_t *describe_resources(const bf_job *job, const bf_contender *contender)
{
    json_int_t peak = largest(job, peak_bytes());
    json_int_t sent = largest(job, bigfft_sent_bytes(contender->plan));
    return json_pack("{sI so so}", "peak_bytes_per_rank", peak, "sent_bytes_per_rank",
                     count_or_null(sent), "exchanges",
                     count_or_null(bigfft_exchanges(contender->plan)));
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

static json_t *describe_devices(const bf_job *job, const bf_contender *contender)
{
    int64_t sums[] = {contender->offered, contender->on_devices,
                      bigfft_device_failures(contender->plan)};
    MPI_Allreduce(MPI_IN_PLACE, sums, BF_COUNT(sums), MPI_INT64_T, MPI_SUM, job->comm);
    return json_pack("{so ss sf sI}", "devices", device_names(job, contender->plan), "schedule",
                     bigfft_plan_schedule(contender->plan), "accel_share",
                     (double)sums[1] / (double)bf_max(sums[0], 1), "device_failures",
                     (json_int_t)sums[2]);
}

static json_t *make_record(const bf_job *job, const bf_contender *contender,
                           const bigfft_plan *any_plan)
{
    json_t *record = describe_run(job, contender, any_plan);
    if (contender->verdict == BF_SKIPPED)
        return record;
    json_object_update_new(record, describe_speed(job, contender));
    json_object_update_new(record, describe_checks(job, contender));
    json_object_update_new(record, describe_resources(job, contender));
    json_object_update_new(record, describe_devices(job, contender));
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

bf_status bf_report(const bf_job *job, const bf_contender *contenders, int count, bool written)
{
    int rank;
    MPI_Comm_rank(job->comm, &rank);
    bf_status status = BF_OK;
    json_t *records = json_array();
    for (int i = 0; i < count; i++)
        if (json_array_append_new(records, make_record(job, &contenders[i], contenders[0].plan)))
            status = bf_fail(BF_NO_MEMORY, "cannot allocate the report");
    if (rank == 0 && !status && !job->settings->json)
        bf_print_table(records, job->settings, written);
    if (rank == 0 && !status)
        status = bf_print_json_lines(job->settings->json ? records : NULL);
    json_decref(records);
    return bf_agree(job->comm, status);
}
