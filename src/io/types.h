/* The types of numbers in files, and their names in NumPy and SigMF. */
#ifndef BF_TYPES_H
#define BF_TYPES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char kind; /* as in NumPy: b, i, u or f */
    int bytes; /* of a real number, or of one part of a complex number */
    int parts; /* 1 for a real element, 2 for a complex one */
    bool big_endian;
} bf_type;

static inline int64_t bf_type_bytes(bf_type type)
{
    return (int64_t)type.bytes * type.parts;
}

/* NumPy's names are like "<c8", "f4" or "float32", and SigMF's are like "ci16_le". Both functions
 * return false for an unknown name. */
bool bf_type_from_numpy(const char *name, bf_type *type);
bool bf_type_from_sigmf(const char *name, bf_type *type);

/* Converts `count` elements, which lie `stride` bytes apart, to a double for each of their
 * parts. Big-endian elements are byte-swapped in place. */
void bf_decode(bf_type type, char *bytes, int64_t stride, int64_t count, double *numbers);

#endif
