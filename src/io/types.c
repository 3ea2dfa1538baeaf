#include "src/io/types.h"

#include "core/arith.h"
#include "core/sweep.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only big-endian files are swapped");

/* Each row has a type's NumPy code, followed by its other names. */
static const char *const numpy_names[][4] = {
    {"b1", "bool"},
    {"i1", "int8", "byte"},
    {"i2", "int16", "short"},
    {"i4", "int32", "intc"},
    {"i8", "int64", "int"},
    {"u1", "uint8", "ubyte"},
    {"u2", "uint16", "ushort"},
    {"u4", "uint32", "uintc"},
    {"u8", "uint64", "uint"},
    {"f2", "float16", "half"},
    {"f4", "float32", "single"},
    {"f8", "float64", "double", "float"},
    {"f16", "float128", "longdouble"},
    {"c8", "complex64", "csingle"},
    {"c16", "complex128", "cdouble", "complex"},
    {"c32", "complex256", "clongdouble"},
};

static bf_type type_of_code(const char *code, bool big_endian)
{
    int bytes = code[2] ? 10 * (code[1] - '0') + code[2] - '0' : code[1] - '0';
    return code[0] == 'c' ? (bf_type){'f', bytes / 2, 2, big_endian}
                          : (bf_type){code[0], bytes, 1, big_endian};
}

bool bf_type_from_numpy(const char *name, bf_type *type)
{
    const char *bare = name + (*name && strchr("<>=|", *name));
    for (int t = 0; t < BF_COUNT(numpy_names); t++) {
        for (int n = 0; n < BF_COUNT(numpy_names[t]) && numpy_names[t][n]; n++) {
            if (strcmp(bare, numpy_names[t][n]) == 0) {
                *type = type_of_code(numpy_names[t][0], *name == '>');
                return true;
            }
        }
    }
    return false;
}

/* A SigMF type of one byte needs no byte order, but some programs write one. */
bool bf_type_from_sigmf(const char *name, bf_type *type)
{
    static const char *const codes[] = {"f4", "f8", "i4", "i2", "i1", "u4", "u2", "u1"};
    static const char *const orders[] = {"_le", "_be", ""};
    for (int c = 0; c < BF_COUNT(codes) && (*name == 'r' || *name == 'c'); c++) {
        for (int order = 0; order < (codes[c][1] == '1' ? 3 : 2); order++) {
            char spelled[24];
            *type = type_of_code(codes[c], order == 1);
            type->parts = *name == 'c' ? 2 : 1;
            snprintf(spelled, sizeof spelled, "%c%d%s", type->kind, 8 * type->bytes, orders[order]);
            if (strcmp(name + 1, spelled) == 0)
                return true;
        }
    }
    return false;
}

static void swap_bytes(char *number, int bytes)
{
    for (int low = 0, high = bytes - 1; low < high; low++, high--) {
        char kept = number[low];
        number[low] = number[high];
        number[high] = kept;
    }
}

static double from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                 : ldexp(exponent ? 1024 + fraction : 2 * fraction, exponent - 25);
    return bits >> 15 ? -size : size;
}

/* The numbers come in rows without gaps, whose loop the compiler can vectorise. */
#define DECODE(stored, convert)                                                                    \
    for (int64_t row = 0; row < count; row++) {                                                    \
        _Pragma("omp simd") for (int64_t i = 0; i < width; i++)                                    \
        {                                                                                          \
            stored number;                                                                         \
            memcpy(&number, bytes + row * stride + i * sizeof number, sizeof number);              \
            numbers[row * width + i] = convert(number);                                            \
        }                                                                                          \
    }                                                                                              \
    break

#define CODE(kind, bytes) ((kind)*32 + (bytes))

BF_SWEEP static void decode_rows(bf_type type, const char *bytes, int64_t stride, int64_t count,
                                 int64_t width, double *numbers)
{
    /* clang-format off */
    switch (CODE(type.kind, type.bytes)) {
    case CODE('b', 1): DECODE(uint8_t, (bool));
    case CODE('i', 1): DECODE(int8_t, (double));
    case CODE('i', 2): DECODE(int16_t, (double));
    case CODE('i', 4): DECODE(int32_t, (double));
    case CODE('i', 8): DECODE(int64_t, (double));
    case CODE('u', 1): DECODE(uint8_t, (double));
    case CODE('u', 2): DECODE(uint16_t, (double));
    case CODE('u', 4): DECODE(uint32_t, (double));
    case CODE('u', 8): DECODE(uint64_t, (double));
    case CODE('f', 2): DECODE(uint16_t, from_half);
    case CODE('f', 4): DECODE(float, (double));
    case CODE('f', 8): DECODE(double, (double));
    default: DECODE(long double, (double));
    }
    /* clang-format on */
}

void bf_decode(bf_type type, char *bytes, int64_t stride, int64_t count, double *numbers)
{
    for (int64_t i = 0; type.big_endian && i < count; i++)
        for (int part = 0; part < type.parts; part++)
            swap_bytes(bytes + i * stride + part * type.bytes, type.bytes);
    if (stride == bf_type_bytes(type))
        decode_rows(type, bytes, 0, 1, count * type.parts, numbers);
    else
        decode_rows(type, bytes, stride, count, type.parts, numbers);
}
