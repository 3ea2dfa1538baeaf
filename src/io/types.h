/* The types of numbers in files, and their names in NumPy and SigMF. */
#ifndef BF_TYPES_H
#define BF_TYPES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char kind; /* as in NumPy: b, i, u or f */
    int bytes; /* of one part */
    int parts; /* 1 real, 2 complex */
    bool big_endian;
} bf_type;

static inline int64_t bf_type_bytes(bf_type type)
{
    return (int64_t)type.bytes * type.parts;
}

/* As "<c8", "f4" or "float32"; and as "ci16_le". False for any other. */
bool bf_type_from_numpy(const char *name, bf_type *type);
bool bf_type_from_sigmf(const char *name, bf_type *type);

/* Writes `count` elements, which lie `stride` bytes apart, as pairs of doubles. Their bytes may be
 * left swapped. */
void bf_decode(bf_type type, char *bytes, int64_t stride, int64_t count, double *pairs);

#endif
