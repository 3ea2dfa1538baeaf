#ifndef BF_HASH_H
#define BF_HASH_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Continues a hash with more bytes. The function is FNV-1a, and must stay so, because tuning files
 * store its values. */
static inline uint64_t bf_hash_more(uint64_t hash, const void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

static inline uint64_t bf_hash(const void *bytes, size_t count)
{
    return bf_hash_more(0xcbf29ce484222325U, bytes, count);
}

/* Returns output number `counter` of the pseudo-random generator SplitMix64. */
static inline uint64_t bf_scramble(uint64_t counter)
{
    uint64_t x = (counter + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

/* Continues a hash with a text, which may be null. The function must not change, because it names
 * the folder of a job's saved work. */
static inline uint64_t bf_hash_text(uint64_t hash, const char *text)
{
    return text ? bf_hash_more(hash, text, strlen(text) + 1) : bf_scramble(hash);
}

/* Hashes a list of numbers. The function must not change, because journals store its values. */
static inline uint64_t bf_hash_numbers(const int64_t *numbers, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = bf_scramble(hash ^ (uint64_t)numbers[i]);
    return hash;
}

#define BF_HASH_NUMBERS(hash, ...)                                                                 \
    bf_hash_numbers((const int64_t[]){(int64_t)(hash), __VA_ARGS__},                               \
                    sizeof((const int64_t[]){0, __VA_ARGS__}) / sizeof(int64_t))

#endif
