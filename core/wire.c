#include "core/wire.h"

#include "core/arith.h"
#include "core/sweep.h"

#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum { BLOCK = 128, HEADER_BYTES = sizeof(int32_t), NOT_FINITE = INT32_MAX };

/* The largest real of a block becomes an integer from 2^(bits - 3) to 2^(bits - 2), so that
 * rounding cannot overflow. */
enum { SPARE_BITS = 3 };

typedef union {
    int32_t wide[BLOCK];
    int16_t narrow[BLOCK];
} integers;

int64_t bf_wire_bytes(int64_t bytes, int bits)
{
    int64_t reals = bytes / (int64_t)sizeof(double);
    return bits ? reals * bits / 8 + bf_ceil_div(reals, BLOCK) * HEADER_BYTES : bytes;
}

/* Each real is off by at most half a unit, and the block's norm is at least its largest real. */
double bf_wire_error(int bits)
{
    return sqrt(BLOCK) / 2 / (double)bf_pow2(bits - SPARE_BITS);
}

INLINE int64_t bits_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

INLINE double from_bits(int64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A scale can exceed the range of doubles, so it is applied as two powers of two. */
INLINE double power_of_two(int exponent)
{
    return from_bits((int64_t)(exponent + 1023) << 52);
}

/* Adding 1.5 x 2^52 rounds a real to an integer, which is then in the low bits of the sum. */
INLINE void encode_block(const double *reals, int64_t count, char *wire, int bits)
{
    int64_t largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < count; i++) {
        int64_t magnitude = bits_of(reals[i]) & INT64_MAX;
        largest = magnitude > largest ? magnitude : largest;
    }
    bool finite = largest < bits_of(INFINITY);
    int exponent = finite && largest ? ilogb(from_bits(largest)) - (bits - SPARE_BITS) : 0;
    double first = power_of_two(-exponent / 2), second = power_of_two(exponent / 2 - exponent);
    integers rounded;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        int64_t low = bits_of(reals[i] * first * second + 0x1.8p52);
        if (bits == 32)
            rounded.wide[i] = (int32_t)low;
        else
            rounded.narrow[i] = (int16_t)low;
    }
    memcpy(wire, &(int32_t){finite ? exponent : NOT_FINITE}, HEADER_BYTES);
    memcpy(wire + HEADER_BYTES, &rounded, (size_t)(count * bits / 8));
}

INLINE void decode_block(double *reals, int64_t count, const char *wire, int bits)
{
    int32_t exponent;
    integers rounded;
    memcpy(&exponent, wire, HEADER_BYTES);
    memcpy(&rounded, wire + HEADER_BYTES, (size_t)(count * bits / 8));
    double first = exponent == NOT_FINITE ? NAN : power_of_two(exponent / 2);
    double second = exponent == NOT_FINITE ? 1 : power_of_two(exponent - exponent / 2);
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        reals[i] = (bits == 32 ? rounded.wide[i] : rounded.narrow[i]) * first * second;
}

/* A block on the wire never starts after its reals. So encoding goes forwards, and decoding
 * backwards. */
INLINE void convert(char *data, int64_t bytes, int bits, bool encodes)
{
    const bf_range all = {0, bytes / (int64_t)sizeof(double)};
    int64_t blocks = bf_ceil_div(all.end, BLOCK);
    for (int64_t turn = 0; turn < blocks; turn++) {
        int64_t block = encodes ? turn : blocks - 1 - turn;
        double *reals = (double *)data + block * BLOCK;
        char *wire = data + block * (HEADER_BYTES + BLOCK * bits / 8);
        if (encodes)
            encode_block(reals, bf_length(bf_part(all, BLOCK, block)), wire, bits);
        else
            decode_block(reals, bf_length(bf_part(all, BLOCK, block)), wire, bits);
    }
}

BF_SWEEP static void convert_by_case(char *data, int64_t bytes, int bits, bool encodes)
{
    if (bits == 32)
        convert(data, bytes, 32, encodes);
    else
        convert(data, bytes, 16, encodes);
}

void bf_wire_encode(char *data, int64_t bytes, int bits)
{
    convert_by_case(data, bytes, bits, true);
}

void bf_wire_decode(char *data, int64_t bytes, int bits)
{
    convert_by_case(data, bytes, bits, false);
}
