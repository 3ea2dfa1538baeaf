/* A shorter form of doubles for messages. Each block of 128 reals has one exponent, and each real
 * is an integer of 32 or 16 bits. So the error is relative to the block's largest real, at any
 * scale. A block with an infinity or a NaN arrives as NaNs. */
#ifndef BF_WIRE_H
#define BF_WIRE_H

#include <stdint.h>

/* The length on the wire of so many bytes of doubles. With 0 bits they go as they are. */
int64_t bf_wire_bytes(int64_t bytes, int bits);

/* A bound on the relative L2 error of one encoding. */
double bf_wire_error(int bits);

/* These work in place, on the memory of `bytes` bytes of doubles. */
void bf_wire_encode(char *data, int64_t bytes, int bits);
void bf_wire_decode(char *data, int64_t bytes, int bits);

#endif
