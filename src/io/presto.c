#include "src/io/presto.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char length_key[] = "Number of bins in the time series";

/* Reads a whole .inf file into `text`, for free(). The text is null if the file does not exist. */
static bf_status read_inf(const char *path, char **text)
{
    struct stat about;
    *text = NULL;
    if (stat(path, &about) && errno == ENOENT)
        return BF_OK;
    FILE *file = stat(path, &about) == 0 && S_ISREG(about.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return bf_fail(BF_INVALID, "cannot read '%s'; make it a readable file, or remove it", path);
    size_t room = 0;
    bool whole = getdelim(text, &room, '\0', file) == about.st_size;
    fclose(file);
    if (whole)
        return BF_OK;
    free(*text);
    *text = NULL;
    return bf_fail(BF_INVALID, "'%s' is empty, or not plain text; save it as ASCII, or remove it",
                   path);
}

/* The lines of a .inf file read "key (remark) = value". Returns null if no line has this key. */
static const char *value_of(const char *text, const char *key)
{
    const char *line = strcasestr(text, key);
    const char *sign = line ? line + strcspn(line, "=\r\n") : NULL;
    return sign && *sign == '=' ? sign + 1 + strspn(sign + 1, " \t") : NULL;
}

static bf_status check_length(const char *inf, const char *text, const char *path, int64_t samples)
{
    const char *value = value_of(text, length_key);
    char *end = NULL;
    double stated = value ? strtod(value, &end) : 0;
    if (end == value)
        return bf_fail(
            BF_INVALID,
            "'%s' does not state the 'Number of bins in the time series'; mend or remove it", inf);
    if (stated != (double)samples)
        return bf_fail(BF_INVALID,
                       "'%s' is for %" PRId64 " samples, but '%s' states %.0f; copy them again, or "
                       "mend the .inf",
                       path, samples, inf, stated);
    return BF_OK;
}

bool bf_presto_is_inf(const char *path)
{
    char *text;
    bool is_inf = !read_inf(path, &text) && text && value_of(text, length_key);
    free(text);
    return is_inf;
}

bf_status bf_presto_describe(const char *path, int64_t bytes, bf_contents *contents)
{
    bool spectrum = contents->format == BF_PRESTO_FFT;
    char inf[PATH_MAX], *text = NULL;
    contents->type = (bf_type){'f', sizeof(float), 1 + spectrum, false};
    bf_status status = bf_count_elements(contents, path, bytes);
    contents->length[0] += spectrum;
    if (!status && !(status = bf_sibling(path, ".inf", inf)) && !(status = read_inf(inf, &text)) &&
        text)
        status = check_length(inf, text, path, bytes / (int64_t)sizeof(float));
    free(text);
    return status;
}

/* Copies the input's .inf text, with the output's name in place of the input's. PRESTO's programs
 * find the other files of a time series by that name. */
static bf_status copy_inf(const char *input, const char *output, char **text)
{
    char from[PATH_MAX], to[PATH_MAX], *original = NULL;
    struct stat one, other;
    bf_status status;
    *text = NULL;
    if ((status = bf_sibling(input, ".inf", from)) || (status = bf_sibling(output, ".inf", to)))
        return status;
    if (stat(from, &one) == 0 && stat(to, &other) == 0 && one.st_dev == other.st_dev &&
        one.st_ino == other.st_ino)
        return BF_OK;
    if ((status = read_inf(from, &original)) || !original)
        return status;
    const char *name = value_of(original, "Data file name without suffix");
    char *stem = (char *)bf_base_name(to);
    stem[strlen(stem) - strlen(".inf")] = '\0';
    for (char *c = stem; (c = strpbrk(c, "\r\n"));)
        *c = '?';
    if (!name) {
        *text = original;
        return BF_OK;
    }
    if (asprintf(text, "%.*s%s%s", (int)(name - original), original, stem,
                 name + strcspn(name, "\r\n")) < 0) {
        *text = NULL;
        status = bf_fail(BF_NO_MEMORY, "cannot allocate the text of '%s'", from);
    }
    free(original);
    return status;
}

bf_status bf_presto_inf_for(const char *input, const char *output, const bf_contents *contents,
                            char **text)
{
    bool spectrum = contents->format == BF_PRESTO_FFT;
    int64_t elements = bf_contents_elements(contents);
    int64_t samples = spectrum ? 2 * (elements - 1) : elements;
    char inf[PATH_MAX], *older = NULL;
    bf_status status;
    *text = NULL;
    if ((status = bf_sibling(output, ".inf", inf)) ||
        (input && (status = copy_inf(input, output, text))) || (status = read_inf(inf, &older)))
        return status;
    if (older && !*text && check_length(inf, older, output, samples))
        status = bf_fail(BF_INVALID,
                         "'%s' is not for the %" PRId64
                         " samples of '%s'; remove it, or choose another output",
                         inf, samples, output);
    free(older);
    return status;
}
