#include "src/io/sigmf.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bf_status load(const char *meta, json_t **root)
{
    struct stat about;
    if (stat(meta, &about) == 0 && !S_ISREG(about.st_mode))
        return bf_fail(BF_INVALID, "'%s' is not a regular file; name a recording", meta);
    FILE *file = fopen(meta, "re");
    if (!file)
        return bf_fail(BF_INVALID, "cannot read '%s': %s; a recording needs both of its files",
                       meta, strerror(errno));
    char mark[4] = "";
    if (!fgets(mark, sizeof mark, file) || strcmp(mark, "\xef\xbb\xbf") != 0)
        rewind(file); /* some editors start with a byte order mark */
    json_error_t error;
    *root = json_loadf(file, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    fclose(file);
    return *root ? BF_OK
                 : bf_fail(BF_INVALID, "'%s' is not JSON in UTF-8 (line %d: %s); mend it", meta,
                           error.line, error.text);
}

/* -1 for what is not a count. */
static int64_t count_of(const json_t *object, const char *key, int64_t absent)
{
    const json_t *value = json_object_get(object, key);
    double number = json_is_number(value) ? json_number_value(value) : -1;
    if (!value)
        return absent;
    return number >= 0 && number < 0x1p53 && number == floor(number) ? (int64_t)number : -1;
}

/* The samples may be in another program's file, between a header and a trailer. */
static bf_status find_samples(const char *meta, const json_t *root, bf_contents *contents,
                              char data[PATH_MAX], int64_t *trailing_bytes)
{
    const json_t *global = json_object_get(root, "global"), *capture;
    const json_t *captures = json_object_get(root, "captures");
    size_t index;
    json_array_foreach (captures, index, capture)
        if (index && count_of(capture, "core:header_bytes", 0))
            return bf_fail(
                BF_INVALID,
                "'%s' has core:header_bytes between its captures; save the samples alone", meta);
    contents->offset = count_of(json_array_get(captures, 0), "core:header_bytes", 0);
    *trailing_bytes = count_of(global, "core:trailing_bytes", 0);
    if (contents->offset < 0 || *trailing_bytes < 0)
        return bf_fail(
            BF_INVALID,
            "'%s' has core:header_bytes or core:trailing_bytes that is no count; mend it", meta);
    if (json_is_true(json_object_get(global, "core:metadata_only")))
        return bf_fail(BF_INVALID, "'%s' is core:metadata_only, with no samples to transform",
                       meta);
    const char *dataset = json_string_value(json_object_get(global, "core:dataset"));
    if (!dataset || !*dataset)
        return bf_sibling(meta, ".sigmf-data", data);
    if (strchr(dataset, '/') || snprintf(data, PATH_MAX, "%.*s%s", (int)(bf_base_name(meta) - meta),
                                         meta, dataset) >= PATH_MAX)
        return bf_fail(BF_INVALID, "the core:dataset of '%s' must name a file beside it", meta);
    return BF_OK;
}

static bf_status find_type(const char *meta, const json_t *global, bf_contents *contents)
{
    const char *type = json_string_value(json_object_get(global, "core:datatype"));
    if (!type)
        return bf_fail(BF_INVALID, "'%s' has no core:datatype in its global object; add it", meta);
    if (!bf_type_from_sigmf(type, &contents->type))
        return bf_fail(BF_INVALID,
                       "'%s' has the unknown core:datatype '%.40s'; SigMF's are such as cf32_le, "
                       "ri16_be and cu8",
                       meta, type);
    contents->channels = count_of(global, "core:num_channels", 1);
    if (contents->channels < 1 || contents->channels > BF_MAX_CHANNELS)
        return bf_fail(BF_INVALID, "the core:num_channels of '%s' must be a number from 1 to %d",
                       meta, BF_MAX_CHANNELS);
    return BF_OK;
}

bf_status bf_sigmf_describe(const char *path, bf_contents *contents, char data[PATH_MAX],
                            int64_t *trailing_bytes)
{
    char meta[PATH_MAX];
    json_t *root = NULL;
    bf_status status;
    if (!(status = bf_sibling(path, ".sigmf-meta", meta)) && !(status = load(meta, &root)) &&
        !(status = find_type(meta, json_object_get(root, "global"), contents)))
        status = find_samples(meta, root, contents, data, trailing_bytes);
    json_decref(root);
    return status;
}

char *bf_sigmf_format(bf_type type)
{
    char name[24];
    snprintf(name, sizeof name, "%cf%d_le", type.parts == 2 ? 'c' : 'r', 8 * type.bytes);
    json_t *root = json_pack("{s{ss ss ss} s[{si}] s[]}", "global", "core:datatype", name,
                             "core:version", "1.0.0", "core:recorder", "bigfft", "captures",
                             "core:sample_start", 0, "annotations");
    char *text = json_dumps(root, JSON_INDENT(2));
    json_decref(root);
    return text;
}
