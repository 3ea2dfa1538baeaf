#include "src/io/hdf5/filters.h"

#include <string.h>

enum { LZF = 32000 };

/* LZF data is a series of items, each of which starts with a byte of 3 + 5 bits. If the 3 bits are
 * 0, the 5 are the number of literal bytes that follow, less 1. Otherwise the item repeats earlier
 * output. The 3 bits are then its length less 2, to which the next byte is added if they are 7, and
 * the 5 bits and one more byte are its distance less 1.
 *
 * Returns the size of the output, or 0 for damaged data. With a null `out` it only counts. */
static size_t expand_lzf(const unsigned char *in, size_t count, unsigned char *out)
{
    size_t size = 0;
    for (size_t at = 0; at < count;) {
        size_t length = in[at] >> 5, low = in[at] & 31;
        size_t following = length == 0 ? low + 1 : length == 7 ? 2 : 1;
        if (following >= count - at)
            return 0;
        if (length == 0) {
            length = following;
            if (out)
                memcpy(out + size, in + at + 1, length);
        } else {
            size_t distance = (low << 8 | in[at + following]) + 1;
            length += 2 + (length == 7 ? in[at + 1] : 0);
            if (distance > size)
                return 0;
            for (size_t i = size; out && i < size + length; i++) /* the two ranges may overlap */
                out[i] = out[i - distance];
        }
        size += length;
        at += 1 + following;
    }
    return size;
}

/* The third parameter is a chunk's size, where the writer has stated it. */
static size_t undo_lzf(unsigned flags, size_t parameters, const unsigned parameter[], size_t bytes,
                       size_t *room, void **buffer)
{
    size_t size = flags & H5Z_FLAG_REVERSE ? expand_lzf(*buffer, bytes, NULL) : 0;
    size_t allocated = parameters > 2 && parameter[2] > size ? parameter[2] : size;
    void *expanded = size ? H5allocate_memory(allocated, allocated > size) : NULL;
    if (!expanded)
        return 0;
    expand_lzf(*buffer, bytes, expanded);
    H5free_memory(*buffer);
    *buffer = expanded;
    *room = allocated;
    return size;
}

bf_status bf_hdf5_provide_filters(hid_t creation, const char *name)
{
    static const H5Z_class2_t lzf = {.version = H5Z_CLASS_T_VERS,
                                     .id = LZF,
                                     .decoder_present = 1,
                                     .name = "lzf",
                                     .filter = undo_lzf};
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        char title[64] = "";
        H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof title, title, NULL);
        if (bf_hdf5_has_filter(filter) || (filter == LZF && H5Zregister(&lzf) >= 0))
            continue;
        return bf_fail(BF_INVALID,
                       "'%s' needs HDF5 filter %d%s%s%s, which libhdf5 lacks; set HDF5_PLUGIN_PATH "
                       "to the folder of its plug-in, or save the data with gzip",
                       name, filter, *title ? " (" : "", title, *title ? ")" : "");
    }
    return BF_OK;
}
