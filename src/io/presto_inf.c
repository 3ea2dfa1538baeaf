#include "src/io/presto_inf.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char name_key[] = "Data file name without suffix";
static const char samples_key[] = "Number of bins in the time series";
static const char seconds_key[] = "Width of each time series bin";
static const char breaks_key[] = "Any breaks in the data";
static const char pair_key[] = "On/Off bin pair";

/* Where the value of the first line with this key starts, or null if no line has the key. */
static const char *value_of(const char *text, const char *key)
{
    const char *line = strcasestr(text, key);
    const char *sign = line ? line + strcspn(line, "=\r\n") : NULL;
    return sign && *sign == '=' ? sign + 1 + strspn(sign + 1, " \t") : NULL;
}

static double number_of(const char *text, const char *key)
{
    const char *value = value_of(text, key);
    char *end = NULL;
    double number = value ? strtod(value, &end) : 0;
    return end == value ? NAN : number;
}

double bf_inf_samples(const char *text)
{
    return number_of(text, samples_key);
}

double bf_inf_sample_seconds(const char *text)
{
    return number_of(text, seconds_key);
}

/* The first and the last sample of a stretch of real data, which PRESTO calls an on/off pair. */
typedef struct {
    double on, off;
} pair;

/* Reads the next pair from `*text` on, and moves that pointer past it. */
static bool next_pair(const char **text, pair *found)
{
    char *end;
    const char *value = value_of(*text, pair_key);
    if (!value)
        return false;
    found->on = strtod(value, &end);
    found->off = strtod(end + strspn(end, " \t,"), &end);
    *text = end;
    return true;
}

static void print_pair(FILE *stream, const char *newline, int number, pair stretch)
{
    fprintf(stream, "%s %s #%3d                   =  %-11.0f, %.0f", newline, pair_key, number,
            stretch.on, stretch.off);
}

/* Prints the value of the line on breaks, and the pairs that follow it. Padding is a break. PRESTO
 * reads pairs until one ends at the last sample, so a series that ends in a break has a last pair
 * of that sample alone. */
static void print_breaks(FILE *stream, const char *text, bf_inf_series series)
{
    const char *newline = strstr(text, "\r\n") ? "\r\n" : "\n";
    double old_last = bf_inf_samples(text) - 1, last = (double)series.samples - 1;
    double scale = series.resampled ? (last + 1) / (old_last + 1) : 1, covered = -1;
    pair old = {0, old_last};
    bool has_pairs = number_of(text, breaks_key) > 0 && next_pair(&text, &old);
    int count = 0;
    do {
        pair kept = {fmax(floor(old.on * scale), covered + 1),
                     fmin(ceil((old.off + 1) * scale) - 1, last)};
        if (kept.on > kept.off || (count && old.on == old_last))
            continue;
        if (kept.on == 0 && kept.off == last) {
            fputs("0", stream);
            return;
        }
        if (!count)
            fputs("1", stream);
        print_pair(stream, newline, ++count, kept);
        covered = kept.off;
    } while (has_pairs && next_pair(&text, &old));
    if (!count)
        fputs("1", stream);
    if (covered < last)
        print_pair(stream, newline, count + 1, (pair){last, last});
}

/* Where a line's value starts, if the line is the first of the text that has the key. */
static const char *value_in(const char *text, const char *key, const char *line, const char *end)
{
    const char *value = value_of(text, key);
    return value && value >= line && value <= end ? value : NULL;
}

/* Prints the line from `line` to `end`, where its line break starts. */
static void print_line(FILE *stream, const char *text, const char *line, const char *end,
                       bf_inf_series series)
{
    double ratio = bf_inf_samples(text) / (double)series.samples;
    double seconds = bf_inf_sample_seconds(text) * ratio;
    const char *value;
    if ((value = value_in(text, name_key, line, end))) {
        fprintf(stream, "%.*s%s", (int)(value - line), line, series.name);
    } else if (ratio != 1 && (value = value_in(text, samples_key, line, end))) {
        fprintf(stream, "%.*s%" PRId64, (int)(value - line), line, series.samples);
    } else if (ratio != 1 && series.resampled && seconds > 0 &&
               (value = value_in(text, seconds_key, line, end))) {
        fprintf(stream, "%.*s%.15g", (int)(value - line), line, seconds);
    } else if (ratio != 1 && (value = value_in(text, breaks_key, line, end))) {
        fprintf(stream, "%.*s", (int)(value - line), line);
        print_breaks(stream, text, series);
    } else {
        fprintf(stream, "%.*s", (int)(end - line), line);
    }
}

char *bf_inf_rewrite(const char *text, bf_inf_series series)
{
    char *rewritten = NULL;
    size_t bytes;
    FILE *stream = open_memstream(&rewritten, &bytes);
    if (!stream)
        return NULL;
    bool has_new_pairs =
        bf_inf_samples(text) != (double)series.samples && value_of(text, breaks_key);
    const char *old_pair = has_new_pairs ? value_of(text, pair_key) : NULL;
    for (const char *line = text, *next; *line; line = next) {
        const char *end = line + strcspn(line, "\r\n");
        next = end + strspn(end, "\r\n");
        if (old_pair && old_pair <= end) {
            old_pair = value_of(next, pair_key);
            continue;
        }
        print_line(stream, text, line, end, series);
        fprintf(stream, "%.*s", (int)(next - end), end);
    }
    bool failed = ferror(stream);
    if (!fclose(stream) && !failed)
        return rewritten;
    free(rewritten);
    return NULL;
}
