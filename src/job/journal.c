#include "src/job/journal.h"

#include "core/hash.h"
#include "core/save.h"
#include "src/common/record.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT = 1 };

static const char damaged[] = "its journal is damaged, so it is unknown which parts are finished";

#define LIST(...) bf_integer_list(BF_COUNT(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__})

/* The time of the last change of status shows a file that was rewritten with its old date. */
static json_t *describe_input(const bf_input *input)
{
    const bf_contents *stored = &input->stored;
    const bf_type type = stored->type;
    const char *dataset = input->dataset ? input->dataset : "";
    struct stat about = {0};
    fstat(input->file.descriptor, &about);
    return json_pack("{so so so so}", "file",
                     LIST((int64_t)about.st_ino, about.st_size, about.st_mtim.tv_sec,
                          about.st_mtim.tv_nsec, about.st_ctim.tv_sec, about.st_ctim.tv_nsec,
                          (int64_t)bf_hdf5_sources_version(input->hdf5)),
                     "place",
                     LIST((int64_t)bf_hash(dataset, strlen(dataset)), stored->offset,
                          stored->channels, bf_max(input->request.channel, 0), stored->column_major,
                          stored->format == BF_PRESTO_FFT),
                     "type", LIST(type.kind, type.bytes, type.parts, type.big_endian), "shape",
                     bf_integer_list(stored->dimensions, stored->length));
}

json_t *bf_describe_work(const bf_run *run)
{
    const bf_problem *problem = &run->problem;
    const bf_shape *shape = &problem->shape;
    int64_t kinds[BF_MAX_AXES];
    for (int a = 0; a < shape->axes; a++)
        kinds[a] = shape->kind[a];
    return json_pack("{so s{so so sb sb sb sb sb sb}}", "input", describe_input(run->input),
                     "problem", "shape", bf_integer_list(shape->axes, shape->length), "kinds",
                     bf_integer_list(shape->axes, kinds), "stays_real", shape->stays_real,
                     "inverse", problem->inverse, "single", problem->precision == BF_SINGLE,
                     "pads_with_mean", run->job->pad == BF_PAD_WITH_MEAN, "power", run->job->power,
                     "verified", run->job->verify != BF_VERIFY_NONE);
}

/* The hash of an object's compact text, with its keys in order. */
static json_int_t checksum_of(const json_t *object)
{
    char *text = json_dumps(object, JSON_COMPACT | JSON_SORT_KEYS);
    uint64_t hash = text ? bf_hash(text, strlen(text)) : 0;
    free(text);
    return (json_int_t)hash;
}

/* ---- Saving ---- */

static json_t *describe_plan(const bf_out_of_core_plan *plan)
{
    json_t *sweeps = json_array();
    for (int s = 0; s < plan->sweeps; s++)
        json_array_append_new(
            sweeps, json_pack("{si so}", "transformed", (int)plan->sweep[s].transformed, "panel",
                              bf_integer_list(plan->digits.axes, plan->sweep[s].extent)));
    json_int_t length = plan->split_axis == BF_NO_SPLIT ? 1 : plan->digits.length[plan->split_axis];
    return json_pack("{si sI so}", "split_axis", plan->split_axis, "split_length", length, "sweeps",
                     sweeps);
}

/* Hexadecimal text keeps every bit of a long double, which a JSON number would not. */
static json_t *describe_sums(const bf_probe_sums *sums)
{
    json_t *list = json_array();
    for (int i = 0; i < BF_PROBE_NUMBERS; i++)
        json_array_append_new(list, json_sprintf("%La", sums->number[i]));
    return list;
}

bf_status bf_journal_save(const char *path, const json_t *work, const bf_journal *journal)
{
    const bf_output_state *output = &journal->output;
    json_t *all =
        json_pack("{si sO so sI s[III] sI sf s[oo] sI}", "format", FORMAT, "work", work, "plan",
                  describe_plan(&journal->plan), "memory", (json_int_t)journal->memory, "output",
                  (json_int_t)output->bytes, (json_int_t)output->offset,
                  (json_int_t)output->older_version, "panels_done", (json_int_t)journal->done,
                  "peak", journal->peak, "sums", describe_sums(&journal->sums.probes[BF_SOURCE]),
                  describe_sums(&journal->sums.probes[BF_TARGET]), "scratch_checksum",
                  (json_int_t)journal->sums.scratch_checksum);
    json_object_set_new(all, "checksum", json_integer(checksum_of(all)));
    char *text = json_dumps(all, JSON_COMPACT);
    json_decref(all);
    int error = !text ? ENOMEM : bf_save_text(path, text) ? 0 : errno;
    free(text);
    return error ? bf_fail(BF_FAILED, "cannot write '%s': %s; check the free space and your quota",
                           path, strerror(error))
                 : BF_OK;
}

/* ---- Loading ---- */

static bool take_plan(json_t *saved, const bf_run *run, bf_out_of_core_plan *plan)
{
    const bf_shape *shape = &run->problem.shape;
    json_t *sweeps, *panel;
    json_int_t length;
    int axis;
    if (json_unpack(saved, "{si sI so}", "split_axis", &axis, "split_length", &length, "sweeps",
                    &sweeps) ||
        axis < BF_NO_SPLIT || axis >= shape->axes || length < 1 ||
        (axis != BF_NO_SPLIT && shape->axes == BF_MAX_AXES) ||
        json_array_size(sweeps) > BF_MAX_FILE_SWEEPS)
        return false;
    *plan = bf_out_of_core_draft(&run->problem, run->input->contents.column_major, axis, length);
    plan->sweeps = (int)json_array_size(sweeps);
    for (int s = 0; s < plan->sweeps; s++) {
        if (json_unpack(json_array_get(sweeps, (size_t)s), "{si so}", "transformed",
                        &plan->sweep[s].transformed, "panel", &panel))
            return false;
        for (int d = 0; d < plan->digits.axes; d++)
            plan->sweep[s].extent[d] = json_integer_value(json_array_get(panel, (size_t)d));
    }
    return bf_validate_out_of_core(plan) == BF_OK;
}

static bool take_sums(const json_t *list, bf_probe_sums *sums)
{
    for (size_t i = 0; i < BF_PROBE_NUMBERS; i++) {
        const char *text = json_string_value(json_array_get(list, i));
        if (!text)
            return false;
        sums->number[i] = strtold(text, NULL);
    }
    return true;
}

/* Returns the fault, or null. */
static const char *take_state(json_t *all, const bf_run *run, const json_t *work,
                              bf_journal *journal)
{
    json_t *input, *problem, *plan, *sums[BF_SIDES];
    json_int_t memory, bytes, offset, version, done, checksum;
    if (json_unpack(all, "{s{so so} so sI s[III] sI sF s[oo] sI}", "work", "input", &input,
                    "problem", &problem, "plan", &plan, "memory", &memory, "output", &bytes,
                    &offset, &version, "panels_done", &done, "peak", &journal->peak, "sums",
                    &sums[BF_SOURCE], &sums[BF_TARGET], "scratch_checksum", &checksum))
        return damaged;
    if (!json_equal(input, json_object_get(work, "input")))
        return "the input has changed";
    if (!json_equal(problem, json_object_get(work, "problem")))
        return "the problem has changed";
    journal->memory = memory;
    journal->output = (bf_output_state){bytes, offset, (uint64_t)version};
    journal->done = done;
    journal->sums.scratch_checksum = (uint64_t)checksum;
    bool sound = take_plan(plan, run, &journal->plan) && done >= 0 &&
                 done <= bf_all_panels(&journal->plan) &&
                 take_sums(sums[BF_SOURCE], &journal->sums.probes[BF_SOURCE]) &&
                 take_sums(sums[BF_TARGET], &journal->sums.probes[BF_TARGET]);
    return sound ? NULL : damaged;
}

bf_status bf_journal_load(const char *path, const bf_run *run, const json_t *work,
                          bf_journal *journal, const char **fault)
{
    *fault = NULL;
    *journal = (bf_journal){0};
    if (access(path, F_OK))
        return BF_OK;
    json_t *all = json_load_file(path, 0, NULL);
    json_int_t checksum = json_integer_value(json_object_get(all, "checksum"));
    json_int_t format = json_integer_value(json_object_get(all, "format"));
    bool whole = json_object_del(all, "checksum") == 0 && checksum == checksum_of(all);
    bf_status status = BF_OK;
    if (whole && format > FORMAT)
        status = bf_fail(BF_INVALID,
                         "'%s' is from a later release of bigfft; resume with that, or remove the "
                         "journal to start afresh",
                         path);
    else if ((*fault = whole ? take_state(all, run, work, journal) : damaged))
        *journal = (bf_journal){0};
    json_decref(all);
    return status;
}
