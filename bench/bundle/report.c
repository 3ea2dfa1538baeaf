/* Adds to the bundle's JSON file, which stays valid whatever a part has printed.
 *
 * Usage: report FILE node FIELD...          sets facts about the node
 *        report FILE part OUT ERR FIELD...  adds a part, given the files of its two outputs
 *
 * A field is key=text or key:=JSON. A part's fields include `status`, which is corrected from its
 * records. Its outcome is then printed on a line that starts with the status. */
#include "bench/bundle/summary.h"
#include "core/save.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SCHEMA = 1, LOG_LINES = 40, LINE_BYTES = 400 };

/* Keeps to printable ASCII, since a failing driver may print any bytes. */
static json_t *clean_text(char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (text[i] < ' ' || text[i] > '~')
            text[i] = text[i] == '\t' || text[i] == '\n' ? ' ' : '?';
    return json_stringn(text, length);
}

static bool set_fields(json_t *object, char **fields)
{
    for (char **field = fields; *field; field++) {
        char *key = *field, *value = strchr(key, '=');
        if (!value || value == key)
            return false;
        bool is_json = value[-1] == ':';
        value++ [-is_json] = '\0';
        if (json_object_set_new(object, key,
                                is_json ? json_loads(value, JSON_DECODE_ANY, NULL)
                                        : clean_text(value, strlen(value))))
            return false;
    }
    return true;
}

/* A line that is a JSON object is a record. Of the others, the last ones go into the log. */
static void read_output(const char *path, json_t *records, json_t *log)
{
    FILE *file = fopen(path, "re");
    char *line = NULL;
    size_t room = 0;
    for (ssize_t length; file && (length = getline(&line, &room, file)) > 0;) {
        length -= line[length - 1] == '\n';
        json_t *record = records && *line == '{' ? json_loadb(line, length, 0, NULL) : NULL;
        if (record)
            json_array_append_new(records, record);
        else if (length)
            json_array_append_new(log, clean_text(line, length < LINE_BYTES ? length : LINE_BYTES));
        if (json_array_size(log) > LOG_LINES)
            json_array_remove(log, 0);
    }
    free(line);
    if (file)
        fclose(file);
}

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void set_outcome(json_t *part, const char *status, const char *reason)
{
    json_object_update_new(part, json_pack("{ss ss}", "status", status, "reason", reason));
}

/* An exit code of 0 is not enough: bigfft lets the CPU stand in for a device that fails, and the
 * time would then pass for the GPU's. */
static void judge(json_t *part, const json_t *record)
{
    const char *mode = text_of(part, "mode"), *own = text_of(record, "status");
    bool needs_device = strcmp(mode, "gpu") == 0 || strcmp(mode, "both") == 0;
    if (*own && strcmp(own, "ok") != 0)
        set_outcome(part, own, text_of(record, "reason"));
    else if (strcmp(text_of(part, "status"), "ok") != 0)
        return;
    else if (*mode && !record)
        set_outcome(part, "failed", "it printed no record");
    else if (json_integer_value(json_object_get(record, "device_failures")))
        set_outcome(part, "failed", "a device failed, and the CPU did its work");
    else if (needs_device && !json_array_size(json_object_get(record, "devices")))
        set_outcome(part, "failed", "no device took part");
}

static void add_part(json_t *parts, json_t *part, const char *out, const char *err)
{
    json_t *records = json_array(), *log = json_array();
    read_output(out, records, log);
    read_output(err, NULL, log);
    const json_t *record = json_array_get(records, 0),
                 *seconds = json_object_get(record, "seconds");
    judge(part, record);
    json_object_update_new(part, json_pack("{so so}", "records", records, "log", log));
    json_array_append(parts, part);

    printf("%s", text_of(part, "status"));
    if (*text_of(part, "reason"))
        printf(" (%s)", text_of(part, "reason"));
    else if (json_is_number(seconds))
        printf(" (%.3g s)", json_number_value(seconds));
    putchar('\n');
}

int main(int argc, char **argv)
{
    bool is_node = argc > 3 && strcmp(argv[2], "node") == 0;
    bool is_part = argc > 5 && strcmp(argv[2], "part") == 0;
    json_t *fields = json_object();
    if (!(is_node || is_part) || !set_fields(fields, argv + (is_node ? 3 : 5))) {
        fputs("Usage: report FILE node FIELD...\n       report FILE part OUT ERR FIELD...\n",
              stderr);
        return 2;
    }
    json_t *report = json_load_file(argv[1], 0, NULL);
    if (!report)
        report = json_pack("{si s{} s[] s[]}", "schema", SCHEMA, "node", "summary", "parts");
    json_t *parts = json_object_get(report, "parts");
    if (is_node)
        json_object_update(json_object_get(report, "node"), fields);
    else
        add_part(parts, fields, argv[3], argv[4]);
    json_object_set_new(report, "summary", bf_summarize(parts));

    char *text = json_dumps(report, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    bool saved = text && bf_save_text(argv[1], text);
    if (!saved)
        perror(argv[1]);
    free(text);
    json_decref(fields);
    json_decref(report);
    return saved ? 0 : 3;
}
