#include "src/io/padding.h"

#include "core/element.h"

#include <string.h>

/* Short rows that follow each other in the file are read in one call, up to so many elements, which
 * are still in the cache when they are moved apart. */
enum { JOINED_ELEMENTS = 1 << 15 };

/* The number in the file of a row of the padded array, or -1 for a row that is all padding. */
static int64_t stored_row(const bf_padding *padding, int64_t row)
{
    int64_t stored = 0, stride = 1;
    for (int a = padding->axes - 2; a >= 0; row /= padding->length[a--]) {
        int64_t index = row % padding->length[a];
        if (index >= padding->stored[a])
            return -1;
        stored += index * stride;
        stride *= padding->stored[a];
    }
    return stored;
}

/* How many stored elements come before an element of the padded array. An index in the padding of
 * an axis comes after all that the axes within it have. */
static int64_t stored_before(const bf_padding *padding, int64_t element)
{
    int64_t count = 0, stride = 1;
    for (int a = padding->axes - 1; a >= 0; element /= padding->length[a--]) {
        int64_t index = a ? element % padding->length[a] : element;
        count = index < padding->stored[a] ? count + index * stride : padding->stored[a] * stride;
        stride *= padding->stored[a];
    }
    return count;
}

bf_range bf_stored_range(const bf_padding *padding, bf_range range)
{
    if (!padding->axes)
        return range;
    return (bf_range){stored_before(padding, range.begin), stored_before(padding, range.end)};
}

int64_t bf_first_mean_of_row(const bf_padding *padding, int64_t row)
{
    int64_t place = 0;
    for (int a = padding->axes - 2; a >= 0; row /= padding->length[a--])
        place += row % padding->length[a] * bf_mean_stride(padding, a);
    return place;
}

/* Stores the padding for some columns of a row. */
static void fill(const bf_padding *padding, int64_t row, bf_range columns, bf_element_kind kind,
                 void *data)
{
    if (!padding->means) {
        memset(data, 0, (size_t)(bf_length(columns) * bf_kind_bytes(kind)));
        return;
    }
    int64_t step = bf_mean_stride(padding, padding->axes - 1);
    const double *mean =
        padding->means + 2 * (bf_first_mean_of_row(padding, row) + step * columns.begin);
    for (int64_t i = 0; i < bf_length(columns); i++)
        for (int part = 0; part < kind.parts; part++)
            bf_set_real(data, kind.parts * i + part, kind.precision, mean[2 * step * i + part]);
}

/* The rows from the start of a range on that can be read in one call: those that are not cut, and
 * that follow each other in the file. */
static bf_range joined_rows(const bf_padding *padding, bf_range range)
{
    int last = padding->axes - 1;
    int64_t width = padding->length[last], first = range.begin / width;
    int64_t stored = stored_row(padding, first), count = 1;
    while (stored >= 0 && padding->stored[last] <= width &&
           (count + 1) * width <= JOINED_ELEMENTS && (first + count) * width < range.end &&
           stored_row(padding, first + count) == stored + count)
        count++;
    return (bf_range){first, first + count};
}

/* Reads a range that lies in joined rows. Their stored elements arrive packed at the start of
 * `data`. They are then moved to their places, the last row first, so that none is overwritten. */
static bf_status read_rows(const bf_padding *padding, bf_stored_array stored, bf_range rows,
                           bf_range range, bf_element_kind kind, char *data)
{
    int last = padding->axes - 1;
    int64_t width = padding->length[last], stored_width = padding->stored[last];
    int64_t first = stored_row(padding, rows.begin), size = bf_kind_bytes(kind);
    int64_t kept = first < 0 ? 0 : bf_min(width, stored_width);
    bf_range source = {first * stored_width + bf_min(range.begin - rows.begin * width, kept),
                       (first + bf_length(rows) - 1) * stored_width +
                           bf_min(range.end - (rows.end - 1) * width, kept)};
    int64_t packed = bf_length(source);
    bf_status status = packed ? stored.read(stored.context, source, kind, data) : BF_OK;
    for (int64_t row = rows.end - 1; row >= rows.begin && !status; row--) {
        int64_t start = row * width;
        bf_range columns = {bf_max(range.begin - start, 0), bf_min(range.end - start, width)};
        int64_t count = bf_length(bf_intersect(columns, (bf_range){0, kept}));
        int64_t place = start + columns.begin - range.begin;
        packed -= count;
        if (place != packed)
            memmove(data + place * size, data + packed * size, (size_t)(count * size));
        if (count < bf_length(columns))
            fill(padding, row, (bf_range){columns.begin + count, columns.end}, kind,
                 data + (place + count) * size);
    }
    return status;
}

bf_status bf_padding_read(const bf_padding *padding, bf_stored_array stored, bf_range range,
                          bf_element_kind kind, void *data)
{
    if (!padding->axes)
        return stored.read(stored.context, range, kind, data);
    bf_status status = BF_OK;
    for (bf_range left = range; bf_length(left) && !status;) {
        bf_range rows = joined_rows(padding, left);
        bf_range part = bf_intersect(left, bf_scaled(rows, padding->length[padding->axes - 1]));
        status = read_rows(padding, stored, rows, part, kind,
                           (char *)data + (part.begin - range.begin) * bf_kind_bytes(kind));
        left.begin = part.end;
    }
    return status;
}
