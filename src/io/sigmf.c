#include "src/io/sigmf.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bf_status open_metadata(const char *meta, FILE **file)
{
    struct stat about;
    if (stat(meta, &about) == 0 && !S_ISREG(about.st_mode))
        return bf_fail(BF_INVALID, "'%s' is not a regular file; name a recording", meta);
    if (!(*file = fopen(meta, "re")))
        return bf_fail(BF_INVALID, "cannot read '%s': %s; a recording needs both of its files",
                       meta, strerror(errno));
    return BF_OK;
}

static bf_status load(FILE *file, const char *meta, json_t **root)
{
    char mark[4] = "";
    if (!fgets(mark, sizeof mark, file) || strcmp(mark, "\xef\xbb\xbf") != 0)
        rewind(file); /* some editors start with a byte order mark */
    json_error_t error;
    *root = json_loadf(file, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    return *root ? BF_OK
                 : bf_fail(BF_INVALID, "'%s' is not JSON in UTF-8 (line %d: %s); mend it", meta,
                           error.line, error.text);
}

/* Returns the whole number under `key`, `absent` if there is no such key, or else -1. */
static int64_t count_of(const json_t *object, const char *key, int64_t absent)
{
    const json_t *value = json_object_get(object, key);
    double number = json_is_number(value) ? json_number_value(value) : -1;
    if (!value)
        return absent;
    return number >= 0 && number < 0x1p53 && number == floor(number) ? (int64_t)number : -1;
}

static bf_status name_dataset(const char *meta, const json_t *global, bf_sigmf_dataset *dataset)
{
    const char *name = json_string_value(json_object_get(global, "core:dataset"));
    dataset->named = name && *name;
    dataset->metadata_only = json_is_true(json_object_get(global, "core:metadata_only"));
    if (dataset->named &&
        (strchr(name, '/') || snprintf(dataset->path, PATH_MAX, "%.*s%s",
                                       (int)(bf_base_name(meta) - meta), meta, name) >= PATH_MAX))
        return bf_fail(BF_INVALID, "the core:dataset of '%s' must name a file beside it", meta);
    return BF_OK;
}

/* The samples may be in another program's file, between a header and a trailer. */
static bf_status find_samples(const char *meta, const json_t *root, bf_contents *contents,
                              bf_sigmf_dataset *dataset)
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
    dataset->trailing_bytes = count_of(global, "core:trailing_bytes", 0);
    if (contents->offset < 0 || dataset->trailing_bytes < 0)
        return bf_fail(
            BF_INVALID,
            "'%s' has core:header_bytes or core:trailing_bytes that is no count; mend it", meta);
    return name_dataset(meta, global, dataset);
}

static bf_status refuse_extension(const char *meta, const char *name)
{
    return bf_fail(BF_INVALID,
                   "'%s' requires the SigMF extension '%.40s', which bigfft does not know; if the "
                   "samples can be read without it, mark it optional in core:extensions",
                   meta, name ? name : "");
}

/* An extension that is not optional may change what the samples mean. SigMF 1 lists objects with a
 * name and "optional"; earlier versions map each name to "optional" or to the version required. */
static bf_status check_extensions(const char *meta, const json_t *global)
{
    json_t *extensions = json_object_get(global, "core:extensions"), *extension;
    const char *name;
    size_t index;
    json_array_foreach (extensions, index, extension)
        if (json_is_false(json_object_get(extension, "optional")))
            return refuse_extension(meta, json_string_value(json_object_get(extension, "name")));
    json_object_foreach (extensions, name, extension) {
        if (json_is_string(extension) && strcmp(json_string_value(extension), "optional") != 0)
            return refuse_extension(meta, name);
    }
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

/* A recording has a frequency only if all of its captures have the same. */
static void find_rate_and_frequency(const json_t *root, bf_contents *contents)
{
    const json_t *captures = json_object_get(root, "captures"), *capture;
    const json_t *global = json_object_get(root, "global");
    size_t index;
    contents->sample_rate = json_number_value(json_object_get(global, "core:sample_rate"));
    json_array_foreach (captures, index, capture) {
        double frequency = json_number_value(json_object_get(capture, "core:frequency"));
        contents->frequency = index == 0 || frequency == contents->frequency ? frequency : 0;
    }
}

bf_status bf_sigmf_parse(FILE *file, const char *meta, bf_contents *contents,
                         bf_sigmf_dataset *dataset)
{
    json_t *root = NULL;
    bf_status status = load(file, meta, &root);
    const json_t *global = json_object_get(root, "global");
    if (!status && !(status = check_extensions(meta, global)) &&
        !(status = find_type(meta, global, contents)))
        status = find_samples(meta, root, contents, dataset);
    find_rate_and_frequency(root, contents);
    json_decref(root);
    return status;
}

bf_status bf_sigmf_check_has_samples(const char *meta, const bf_sigmf_dataset *dataset, bool exists)
{
    if (!dataset->metadata_only || (dataset->named && exists))
        return BF_OK;
    return bf_fail(BF_INVALID, "'%s' is core:metadata_only, with no samples to transform", meta);
}

bf_status bf_sigmf_describe(const char *path, bf_contents *contents, char data[PATH_MAX],
                            int64_t *trailing_bytes)
{
    char meta[PATH_MAX];
    FILE *file;
    bf_sigmf_dataset dataset;
    bf_status status;
    if ((status = bf_sibling(path, ".sigmf-meta", meta)) || (status = open_metadata(meta, &file)))
        return status;
    status = bf_sigmf_parse(file, meta, contents, &dataset);
    fclose(file);
    if (status || (!dataset.named && (status = bf_sibling(path, ".sigmf-data", dataset.path))))
        return status;
    snprintf(data, PATH_MAX, "%s", dataset.path);
    *trailing_bytes = dataset.trailing_bytes;
    return bf_sigmf_check_has_samples(meta, &dataset, access(data, F_OK) == 0);
}

bf_status bf_sigmf_find_dataset(const char *meta, bf_sigmf_dataset *dataset)
{
    FILE *file;
    json_t *root = NULL;
    *dataset = (bf_sigmf_dataset){0};
    bf_status status = open_metadata(meta, &file);
    if (status)
        return status;
    status = load(file, meta, &root);
    fclose(file);
    const json_t *global = json_object_get(root, "global");
    if (!status && !json_is_object(global))
        status = bf_fail(BF_INVALID, "'%s' has no global object", meta);
    if (!status && !(status = name_dataset(meta, global, dataset)) && !dataset->named)
        status = bf_sibling(meta, ".sigmf-data", dataset->path);
    const char *recorder = json_string_value(json_object_get(global, "core:recorder"));
    dataset->by_bigfft = recorder && strcmp(recorder, "bigfft") == 0;
    json_decref(root);
    return status;
}

/* SigMF has no key for data that is not samples, so the description says it. */
static const char *describe(const bf_contents *contents)
{
    if (!contents->spectrum)
        return contents->squared_parts ? "Squared magnitudes of samples." : NULL;
    return contents->squared_parts
               ? "A power spectrum, from bin 0 on. A sample rate is that of the time domain."
               : "A spectrum, from bin 0 on. A sample rate is that of the time domain.";
}

char *bf_sigmf_format(const bf_contents *contents)
{
    char name[24];
    bf_type type = contents->type;
    snprintf(name, sizeof name, "%cf%d_le", type.parts == 2 ? 'c' : 'r', 8 * type.bytes);
    json_t *rate = contents->sample_rate > 0 ? json_real(contents->sample_rate) : NULL;
    json_t *frequency = contents->frequency != 0 ? json_real(contents->frequency) : NULL;
    json_t *root =
        json_pack("{s{ss ss ss so* ss*} s[{si so*}] s[]}", "global", "core:datatype", name,
                  "core:version", "1.0.0", "core:recorder", "bigfft", "core:sample_rate", rate,
                  "core:description", describe(contents), "captures", "core:sample_start", 0,
                  "core:frequency", frequency, "annotations");
    char *text = json_dumps(root, JSON_INDENT(2));
    json_decref(root);
    return text;
}
