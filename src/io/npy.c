#include "src/io/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, WORD_BYTES = 32 };

typedef struct {
    const char *at, *end;
} cursor;

typedef struct {
    char type[WORD_BYTES];
    bool has_order, has_shape, structured, fortran_order;
    int dimensions; /* may exceed BF_MAX_AXES, and only so many lengths are kept */
    int64_t length[BF_MAX_AXES];
} dictionary;

static void skip_space(cursor *text)
{
    while (text->at < text->end && isspace((unsigned char)*text->at))
        text->at++;
}

static bool take(cursor *text, const char *token)
{
    skip_space(text);
    size_t length = strlen(token);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0)
        return false;
    text->at += length;
    return true;
}

static bool take_string(cursor *text, char word[WORD_BYTES])
{
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *close = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
    if (!close)
        return false;
    snprintf(word, WORD_BYTES, "%.*s", (int)(close - text->at), text->at);
    text->at = close + 1;
    return true;
}

static bool take_shape(cursor *text, dictionary *found)
{
    if (!take(text, "("))
        return false;
    found->dimensions = 0;
    while (!take(text, ")")) {
        if (text->at == text->end || !isdigit((unsigned char)*text->at))
            return false;
        char *after;
        int64_t length = strtoll(text->at, &after, 10); /* too large a number gives the largest */
        if (after > text->end)
            return false;
        text->at = after;
        if (found->dimensions++ < BF_MAX_AXES)
            found->length[found->dimensions - 1] = length;
        take(text, "L"); /* Python 2 wrote this after a long integer */
        take(text, ",");
    }
    return true;
}

static bool take_dictionary(cursor *text, dictionary *found)
{
    if (!take(text, "{"))
        return false;
    while (!take(text, "}")) {
        char key[WORD_BYTES];
        bool understood = false;
        if (!take_string(text, key) || !take(text, ":"))
            return false;
        if (strcmp(key, "descr") == 0) {
            found->structured = take(text, "[");
            understood = !found->structured && take_string(text, found->type);
        } else if (strcmp(key, "fortran_order") == 0) {
            found->fortran_order = take(text, "True");
            understood = found->has_order = found->fortran_order || take(text, "False");
        } else if (strcmp(key, "shape") == 0) {
            understood = found->has_shape = take_shape(text, found);
        }
        if (!understood)
            return false;
        take(text, ",");
    }
    return found->type[0] && found->has_order && found->has_shape;
}

bool bf_npy_has_magic(const char *head, size_t count)
{
    return count >= MAGIC_BYTES && memcmp(head, magic, MAGIC_BYTES) == 0;
}

static bf_status find_dictionary(const char *head, size_t count, cursor *text)
{
    if (count == 0)
        return bf_fail(BF_INVALID, "is empty; save the data again");
    if (count >= 2 && memcmp(head, "PK", 2) == 0)
        return bf_fail(BF_INVALID, "is a zip archive, as numpy.savez writes; save one array with "
                                   "numpy.save");
    if (!bf_npy_has_magic(head, count))
        return bf_fail(BF_INVALID, "is not a .npy file; save the data with numpy.save");
    const unsigned char *bytes = (const unsigned char *)head;
    size_t start = 12, length = 0;
    if (count >= start) {
        int version = bytes[MAGIC_BYTES];
        if (version < 1 || version > 3)
            return bf_fail(BF_INVALID, "has .npy version %d; versions 1 to 3 are read", version);
        start = version == 1 ? 10 : 12;
        for (size_t i = start; i-- > 8;)
            length = length << 8 | bytes[i];
    }
    if (start + length > BF_NPY_MAX_HEADER)
        return bf_fail(BF_INVALID, "has a header of %zu bytes, over the limit of 64 KiB", length);
    if (start + length > count)
        return bf_fail(BF_INVALID, "is truncated within its header; copy or save it again");
    *text = (cursor){head + start, head + start + length};
    return BF_OK;
}

/* Returns the number of elements, or INT64_MAX if that overflows. A scalar becomes an array of one
 * element. The order of the axes matters only if at least two of them are longer than 1. */
static int64_t copy_shape(const dictionary *found, bf_contents *contents)
{
    int64_t elements = 1;
    int long_axes = 0;
    contents->dimensions = found->dimensions ? found->dimensions : 1;
    for (int a = 0; a < contents->dimensions; a++) {
        contents->length[a] = found->dimensions ? found->length[a] : 1;
        long_axes += contents->length[a] > 1;
        if (__builtin_mul_overflow(elements, contents->length[a], &elements))
            elements = INT64_MAX;
    }
    contents->column_major = found->fortran_order && long_axes > 1;
    return elements;
}

bf_status bf_npy_parse(const char *head, size_t count, int64_t file_bytes, bf_contents *contents)
{
    cursor text;
    dictionary found = {0};
    bf_status status = find_dictionary(head, count, &text);
    if (status)
        return status;
    if (!take_dictionary(&text, &found))
        return bf_fail(BF_INVALID, found.structured
                                       ? "holds records; save one field as a plain array"
                                       : "has a damaged .npy header; save the data again");
    contents->offset = text.end - head;
    if (!bf_type_from_numpy(found.type, &contents->type))
        return bf_fail(BF_INVALID,
                       "holds type '%s', which is no number; convert it with astype(numpy.float64)",
                       found.type);
    if (found.dimensions > BF_MAX_AXES)
        return bf_fail(BF_INVALID, "has %d dimensions; save at most %d, with reshape() if need be",
                       found.dimensions, BF_MAX_AXES);
    int64_t elements = copy_shape(&found, contents);
    int64_t size = bf_type_bytes(contents->type), bytes = file_bytes - contents->offset;
    if (elements == 0)
        return bf_fail(BF_INVALID, "holds no elements; a transform needs at least one");
    if (bytes / size < elements)
        return bf_fail(BF_INVALID,
                       "is truncated: it has %" PRId64 " of the %" PRId64
                       " elements that its header states; copy or save it again",
                       bytes / size, elements);
    if (bytes > elements * size)
        return bf_fail(BF_INVALID,
                       "has %" PRId64 " bytes after the array that its header states; save one "
                       "array a file",
                       bytes - elements * size);
    return BF_OK;
}

void bf_npy_format(char *header, const bf_contents *contents)
{
    char shape[48] = ""; /* BF_MAX_AXES lengths whose product is at most 2^48 need 37 bytes */
    for (int a = 0; a < contents->dimensions; a++)
        snprintf(shape + strlen(shape), sizeof shape - strlen(shape), "%s%" PRId64 "%s",
                 a ? ", " : "", contents->length[a], contents->dimensions == 1 ? "," : "");
    int size = (int)contents->offset;
    int length =
        snprintf(header, (size_t)size,
                 "%s%c%c%c%c{'descr': '<%c%d', 'fortran_order': False, 'shape': (%s), }", magic, 1,
                 0, (size - 10) % 256, (size - 10) / 256, contents->type.parts == 2 ? 'c' : 'f',
                 (int)bf_type_bytes(contents->type), shape);
    memset(header + length, ' ', (size_t)(size - length));
    header[size - 1] = '\n';
}
