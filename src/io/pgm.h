/* Grey images in Netpbm's PGM format, of 8 or 16 bits. */
#ifndef BF_PGM_H
#define BF_PGM_H

#include "src/io/contents.h"

#include <stddef.h>

/* Describes the first image in a file of so many bytes. The samples of a binary one are then read
 * like any other array's. Those of a plain one, which is text, are decoded whole into `*samples`,
 * as the binary one would have them; the caller frees that, after a failure too. */
bf_status bf_pgm_describe(const char *path, int64_t bytes, bf_contents *contents, char **samples);

/* Gives the contents their type and offset, and writes the header if there is room. */
void bf_pgm_format(char *header, size_t room, bf_contents *contents);

/* Rounds a value to the nearest grey level, as sample `index`. */
void bf_pgm_encode(const bf_contents *contents, double value, unsigned char *samples,
                   int64_t index);

#endif
