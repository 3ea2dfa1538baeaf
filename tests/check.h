/* CMocka, and what the tests have in common. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

#define assert_at_most(value, limit)                                                               \
    do {                                                                                           \
        double value_ = (double)(value), limit_ = (double)(limit);                                 \
        if (!(value_ <= limit_))                                                                   \
            fail_msg("%s is %g, over %g", #value, value_, limit_);                                 \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("'%s' lacks '%s'", text, part);                                               \
    } while (0)

/* Noise on (-1, 1), as a function of the index. */
static inline double noise(uint64_t index)
{
    uint64_t x = index + 0x632be59bd9b4e019U;
    for (int round = 0; round < 3; round++)
        x = (x ^ x >> 32) * 0xd6e8feb86659fd93U;
    return (double)(x >> 11) * 0x1p-52 - 1;
}

#endif
