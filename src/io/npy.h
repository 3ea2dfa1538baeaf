/* The header of NumPy's .npy format. It has a signature, a version, its own length, and a Python
 * dictionary that gives the array's type, order and shape. */
#ifndef BF_NPY_H
#define BF_NPY_H

#include "src/io/contents.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BF_NPY_MAX_HEADER = 65536 + 12, /* the longest header that version 1 can have */
    BF_NPY_WRITTEN_HEADER = 128,
    BF_NPY_PADDED_HEADER = 4096, /* lets the data start on a page */
};

bool bf_npy_has_magic(const char *head, size_t count);

/* `head` has the file's first `count` bytes, followed by a zero byte. The message of a failure has
 * no subject, so that the caller can put the file's name before it. */
bf_status bf_npy_parse(const char *head, size_t count, int64_t file_bytes, bf_contents *contents);

/* Writes the header for an array of little-endian floating-point numbers in C order. Its
 * length is the contents' offset. */
void bf_npy_format(char *header, const bf_contents *contents);

#endif
