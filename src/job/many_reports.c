#include "src/job/many_reports.h"

#include "mpi/agree.h"
#include "src/common/record.h"
#include "src/job/report.h"

#include <stdlib.h>
#include <string.h>

static bf_status out_of_memory(void)
{
    return bf_fail(BF_NO_MEMORY, "cannot allocate the report");
}

/* JSON is UTF-8, which a file's name need not be. In such text, bytes over 127 become \xNN. */
static json_t *text_or_null(const char *text)
{
    if (!text)
        return json_null();
    json_t *value = json_string(text);
    char *escaped = value ? NULL : malloc(4 * strlen(text) + 1), *end = escaped;
    if (!escaped)
        return value;
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        end += snprintf(end, 5, *c < 128 ? "%c" : "\\x%02x", *c);
    value = json_stringn(escaped, (size_t)(end - escaped));
    free(escaped);
    return value;
}

/* An outcome is the array [place, status, record]. */
void bf_add_outcome(json_t *outcomes, const bf_file_outcome *outcome)
{
    json_t *record = json_pack("{si ss ss}", "schema", BF_SCHEMA, "version", bigfft_version(),
                               "status", "failed");
    json_t *records = outcome->report ? json_loads(outcome->report, 0, NULL) : NULL;
    json_object_update(record, json_array_get(records, 0));
    json_object_update_new(record, json_pack("{so so so sf sb}", "reason",
                                             text_or_null(outcome->status ? bf_message() : NULL),
                                             "input", text_or_null(outcome->input), "output",
                                             text_or_null(outcome->status ? NULL : outcome->output),
                                             "file_seconds", outcome->seconds, "plan_reused",
                                             outcome->reused_plan));
    if (records || !outcome->report)
        json_array_append_new(outcomes,
                              json_pack("[iiO]", outcome->place, outcome->status, record));
    json_decref(records);
    json_decref(record);
}

/* Collective. `all` gets the ranks' texts one after another, each with its null character. */
static bf_status gather_texts(MPI_Comm comm, const char *own, char **all)
{
    int ranks;
    MPI_Comm_size(comm, &ranks);
    int64_t bytes = own ? (int64_t)strlen(own) + 1 : 0, total = bytes;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_INT64_T, MPI_SUM, comm);
    int *counts = calloc(2 * (size_t)ranks, sizeof *counts);
    *all = own && total <= INT_MAX ? malloc((size_t)total) : NULL;
    bf_status status = bf_agree(comm, counts && *all ? BF_OK : out_of_memory());
    if (!status) {
        int count = (int)bytes, *starts = counts + ranks;
        MPI_Allgather(&count, 1, MPI_INT, counts, 1, MPI_INT, comm);
        for (int rank = 1; rank < ranks; rank++)
            starts[rank] = starts[rank - 1] + counts[rank - 1];
        MPI_Allgatherv(own, count, MPI_CHAR, *all, counts, starts, MPI_CHAR, comm);
    }
    free(counts);
    return status;
}

static int number_at(const json_t *outcome, size_t index)
{
    return (int)json_integer_value(json_array_get(outcome, index));
}

/* Puts the outcomes in the ranks' texts into their places in an array, and counts them. */
static int sort_outcomes(const char *texts, int ranks, json_t *sorted)
{
    int found = 0;
    for (int rank = 0; rank < ranks; rank++, texts += strlen(texts) + 1) {
        json_t *outcomes = json_loads(texts, 0, NULL), *outcome;
        size_t i;
        json_array_foreach (outcomes, i, outcome)
            found += json_array_set(sorted, (size_t)number_at(outcome, 0), outcome) == 0;
        json_decref(outcomes);
    }
    return found;
}

static bf_status sum_up_failures(const json_t *sorted, bool *wrong)
{
    const json_t *first = NULL, *outcome;
    size_t i, failures = 0;
    json_array_foreach (sorted, i, outcome)
        if (number_at(outcome, 1) != BIGFFT_OK && !failures++)
            first = outcome;
    if (!first)
        return BF_OK;
    const json_t *record = json_array_get(first, 2);
    *wrong = number_at(first, 1) == BIGFFT_VERIFICATION_FAILED;
    return bf_fail(*wrong ? BF_FAILED : (bf_status)number_at(first, 1),
                   "%zu of %zu file%s failed, %s '%s': %s", failures, json_array_size(sorted),
                   json_array_size(sorted) > 1 ? "s" : "", failures > 1 ? "first" : "namely",
                   bf_text(record, "input"), bf_text(record, "reason"));
}

bf_status bf_join_outcomes(MPI_Comm comm, const json_t *outcomes, int files, char **report,
                           bool *wrong)
{
    int ranks;
    MPI_Comm_size(comm, &ranks);
    char *own = json_dumps(outcomes, JSON_COMPACT), *texts;
    json_t *sorted = json_array(), *records = json_array();
    for (int i = 0; i < files; i++)
        json_array_append_new(sorted, json_null());
    bf_status status = gather_texts(comm, own, &texts);
    if (!status && sort_outcomes(texts, ranks, sorted) != files)
        status = out_of_memory();
    free(own);
    free(texts);
    for (int i = 0; i < files; i++)
        json_array_append(records, json_array_get(json_array_get(sorted, (size_t)i), 2));
    bf_status formatted = bf_format_report(records, files, report);
    if ((status = bf_agree(comm, status ? status : formatted))) {
        free(*report);
        *report = NULL;
    } else {
        status = sum_up_failures(sorted, wrong);
    }
    json_decref(sorted);
    return status;
}
