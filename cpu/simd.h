/* The SIMD vector type and operations of one kernel variant. The build defines BF_REAL_BYTES and
 * BF_VECTOR_BYTES, and BF_VARIANT as the variant's name. */
#ifndef BF_SIMD_H
#define BF_SIMD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define PASTE(a, b, c) a##_##b##_##c
#define NAME(a, b, c) PASTE(a, b, c)
#define VARIANT(kernel) NAME(bf, kernel, BF_VARIANT)

#define INLINE static inline __attribute__((always_inline))
#ifdef __clang__ /* under GCC's pragma, Clang keeps the loops, at under half the speed */
#pragma clang diagnostic ignored "-Wpass-failed"
#define UNROLLED _Pragma("clang loop unroll(full)")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif

#if BF_REAL_BYTES == 8
typedef double real;
typedef int64_t lane_index;
#define X86_NAME(prefix, operation) prefix##operation##_pd
#else
typedef float real;
typedef int32_t lane_index;
#define X86_NAME(prefix, operation) prefix##operation##_ps
#endif

#define LANES (BF_VECTOR_BYTES / BF_REAL_BYTES)
#define ELEMENTS (LANES / 2) /* the interleaved complex numbers in one vector */
typedef real vector __attribute__((vector_size(BF_VECTOR_BYTES)));
typedef lane_index index_vector __attribute__((vector_size(BF_VECTOR_BYTES)));

#if BF_VECTOR_BYTES == 64
#include <immintrin.h>
#define X86(operation) X86_NAME(_mm512_, operation)
#elif BF_VECTOR_BYTES == 32
#include <immintrin.h>
#define X86(operation) X86_NAME(_mm256_, operation)
#endif

/* The fused operations a b + c, c - a b and a b - c. Intrinsics keep the compiler from turning the
 * butterfly's 2 a - u into two additions. The portable forms are fused where the processor
 * allows. */
#ifdef X86
#define multiply_add X86(fmadd)
#define subtract_product X86(fnmadd)
#define multiply_subtract X86(fmsub)
#else
#define multiply_add(a, b, c) ((a) * (b) + (c))
#define subtract_product(a, b, c) ((c) - (a) * (b))
#define multiply_subtract(a, b, c) ((a) * (b) - (c))
#endif

#define LIST_2(f, i) f(i), f((i) + 1)
#define LIST_4(f, i) LIST_2(f, i), LIST_2(f, (i) + 2)
#define LIST_8(f, i) LIST_4(f, i), LIST_4(f, (i) + 4)
#if LANES == 2
#define EACH_LANE(f) LIST_2(f, 0)
#elif LANES == 4
#define EACH_LANE(f) LIST_4(f, 0)
#elif LANES == 8
#define EACH_LANE(f) LIST_8(f, 0)
#else
#define EACH_LANE(f) LIST_8(f, 0), LIST_8(f, 8)
#endif

/* Lane i of SHUFFLE's result is element pick(i) of the concatenation of the vectors a and b. */
#ifdef __clang__
#define SHUFFLE(a, b, pick) __builtin_shufflevector(a, b, EACH_LANE(pick))
#else
#define SHUFFLE(a, b, pick) __builtin_shuffle(a, b, (index_vector){EACH_LANE(pick)})
#endif

/* These shuffle patterns interleave the complex elements of the lower halves, or the upper halves,
 * of two vectors. */
#define ZIP_LOW(i) ((i) / 4 * 2 + (i) % 2 + (i) / 2 % 2 * LANES)
#define ZIP_HIGH(i) (ZIP_LOW(i) + LANES / 2)

/* The patterns below separate and rejoin the real and imaginary parts of two vectors. They shuffle
 * only within 16 bytes, which is cheap on every processor. As a result, lane i holds the complex
 * element ELEMENT_IN(i), not element i. */
enum { PER_16 = 16 / BF_REAL_BYTES, HALF_16 = PER_16 / 2 };
#define EVEN(i) ((i) / PER_16 * PER_16 + (i) % HALF_16 * 2 + (i) % PER_16 / HALF_16 * LANES)
#define ODD(i) (EVEN(i) + 1)
#define JOIN_LOW(i) ((i) / PER_16 * PER_16 + (i) % PER_16 / 2 + (i) % 2 * LANES)
#define JOIN_HIGH(i) (JOIN_LOW(i) + HALF_16)
#define ELEMENT_IN(i) (EVEN(i) / 2)

/* A vector of complex numbers, one in each lane, with the real and the imaginary parts apart. */
typedef struct {
    vector re, im;
} cvector;

INLINE vector broadcast(real value)
{
    return value - (vector){0};
}

INLINE vector load(const real *address)
{
    vector value;
    memcpy(&value, address, sizeof value);
    return value;
}

/* Loads a vector into a register. The empty asm keeps GCC from loading it from memory again at each
 * use. */
INLINE vector load_once(const real *address)
{
    vector value = load(address);
#ifdef X86
    __asm__("" : "+v"(value));
#endif
    return value;
}

INLINE void store(real *address, vector value)
{
    memcpy(address, &value, sizeof value);
}

/* Stores a vector. A streaming store bypasses the caches, and needs an address that is a multiple
 * of the vector size. */
INLINE void store_or_stream(real *address, vector value, bool streaming)
{
#ifdef X86
    if (streaming) {
        X86(stream)(address, value);
        return;
    }
#endif
    (void)streaming;
    store(address, value);
}

/* Streams a vector to an address that is only a multiple of 16 bytes, as malloc's are. The
 * processor joins the parts to whole cache lines again. */
INLINE void stream_in_parts(real *address, vector value)
{
#ifdef X86
    union {
        vector whole;
        __m128i part[BF_VECTOR_BYTES / 16];
    } parts = {value};
    UNROLLED
    for (int i = 0; i < BF_VECTOR_BYTES / 16; i++)
        _mm_stream_si128((__m128i *)address + i, parts.part[i]);
#else
    store(address, value);
#endif
}

INLINE void finish_streaming(void)
{
#ifdef X86
    _mm_sfence();
#endif
}

INLINE cvector part(vector low, vector high)
{
    return (cvector){SHUFFLE(low, high, EVEN), SHUFFLE(low, high, ODD)};
}

INLINE vector low_half(cvector x)
{
    return SHUFFLE(x.re, x.im, JOIN_LOW);
}

INLINE vector high_half(cvector x)
{
    return SHUFFLE(x.re, x.im, JOIN_HIGH);
}

/* Transposes a square matrix of complex elements, one row in each vector, by repeated perfect
 * shuffles. */
INLINE void transpose(vector square[ELEMENTS])
{
    UNROLLED
    for (int round = 0; round < __builtin_ctz(ELEMENTS); round++) {
        vector next[LANES];
        UNROLLED
        for (int i = 0; i < ELEMENTS / 2; i++) {
            next[2 * i] = SHUFFLE(square[i], square[i + ELEMENTS / 2], ZIP_LOW);
            next[2 * i + 1] = SHUFFLE(square[i], square[i + ELEMENTS / 2], ZIP_HIGH);
        }
        UNROLLED
        for (int i = 0; i < ELEMENTS; i++)
            square[i] = next[i];
    }
}

#endif
