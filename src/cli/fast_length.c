#include "src/cli/fast_length.h"

#include "bigfft.h"
#include "core/factors.h"
#include "src/common/record.h"

#include <stdio.h>
#include <string.h>

/* Fewer points take too little time to matter, and a shorter axis would grow too much. */
enum { FEWEST_POINTS = 1 << 16, SHORTEST_AXIS = 64 };

/* Returns the first length of a DFT that the kernels cannot take, or 0. An inverse has none to
 * suggest, because its length must be that of the forward transform. */
static long long slow_length(const json_t *record)
{
    const json_t *shape = json_object_get(record, "shape"),
                 *kinds = json_object_get(record, "kind");
    if (bf_number(record, "n") * bf_number(record, "batch") < FEWEST_POINTS ||
        strcmp(bf_text(record, "direction"), "forward") != 0)
        return 0;
    for (size_t a = 0; a < json_array_size(shape); a++) {
        json_int_t length = json_integer_value(json_array_get(shape, a));
        if (length >= SHORTEST_AXIS && !bf_is_smooth(length) &&
            strcmp(json_string_value(json_array_get(kinds, a)), "dft") == 0)
            return length;
    }
    return 0;
}

void bf_suggest_fast_length(const json_t *records, bool of_files)
{
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        long long slow = slow_length(record), fast = bigfft_next_fast_length(slow);
        if (!slow)
            continue;
        char advice[80] = "";
        if (of_files && json_array_size(json_object_get(record, "shape")) == 1)
            snprintf(advice, sizeof advice, ", to which --size %lld --pad zero pads the data",
                     fast);
        fprintf(stderr,
                "bigfft: warning: the length %lld is slow, since it has a prime factor over %d; "
                "the next fast one is %lld%s\n",
                slow, BF_LARGEST_RADIX, fast, advice);
        return;
    }
}
