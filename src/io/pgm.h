/* Grey images in Netpbm's PGM format, of 8 or 16 bits. */
#ifndef BF_PGM_H
#define BF_PGM_H

#include "src/io/contents.h"

#include <stddef.h>

/* Describes the first image in a file of so many bytes. A binary image's pixels are then read like
 * any other array. A plain image is text, and is decoded here into `*samples`, in the binary form.
 * The caller frees those, after a failure too. */
bf_status bf_pgm_describe(const char *path, int64_t bytes, bf_contents *contents, char **samples);

/* Sets an output image's type and offset, and writes its header if `room` bytes suffice. */
void bf_pgm_format(char *header, size_t room, bf_contents *contents);

/* Rounds a value to the nearest grey level, and stores that as pixel `index` of `samples`. */
void bf_pgm_encode(const bf_contents *contents, double value, unsigned char *samples,
                   int64_t index);

#endif
