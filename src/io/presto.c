#include "src/io/presto.h"

#include "src/io/presto_inf.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

static bf_status check_length(const char *inf, const char *text, const char *path, int64_t samples)
{
    double stated = bf_inf_samples(text);
    if (isnan(stated))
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
    bool is_inf = !read_inf(path, &text) && text && !isnan(bf_inf_samples(text));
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
    if (text && bf_inf_sample_seconds(text) > 0)
        contents->sample_rate = 1 / bf_inf_sample_seconds(text);
    free(text);
    return status;
}

/* Copies the input's .inf text, with the output's length and name in place of the input's. PRESTO's
 * programs find the other files of a time series by that name. */
static bf_status copy_inf(const char *input, const char *output, int64_t samples, char **text)
{
    char from[PATH_MAX], to[PATH_MAX], *original = NULL;
    bf_status status;
    *text = NULL;
    if ((status = bf_sibling(input, ".inf", from)) || (status = bf_sibling(output, ".inf", to)) ||
        (status = read_inf(from, &original)) || !original)
        return status;
    bool shared = bf_same_inode(from, to);
    bool same_length = bf_inf_samples(original) == (double)samples;
    char *stem = (char *)bf_base_name(to);
    stem[strlen(stem) - strlen(".inf")] = '\0';
    for (char *c = stem; (c = strpbrk(c, "\r\n"));)
        *c = '?';
    const bf_inf_series series = {stem, samples, bf_format_of(input) == BF_PRESTO_FFT};
    if (shared && !same_length && !bf_same_target(input, output))
        status = bf_fail(BF_INVALID,
                         "'%s' cannot describe both '%s' and the %" PRId64
                         " samples of '%s'; give the output another name or folder",
                         from, input, samples, output);
    else if (!(shared && same_length) && !(*text = bf_inf_rewrite(original, series)))
        status = bf_fail(BF_NO_MEMORY, "cannot allocate the text of '%s'", from);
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
        (input && (status = copy_inf(input, output, samples, text))) ||
        (status = read_inf(inf, &older)))
        return status;
    if (older && !*text && check_length(inf, older, output, samples))
        status = bf_fail(BF_INVALID,
                         "'%s' is not for the %" PRId64
                         " samples of '%s'; remove it, or choose another output",
                         inf, samples, output);
    free(older);
    return status;
}
