/* The transforms of a pass of the kind BF_LINES (core/pass.h): real DFTs, and real-to-real
 * transforms. A line is the points of one transform. Each comes down to one complex DFT of the tile
 * kernels, with a reordering before it and rotations around it, all in the cache. FFTW takes the
 * lines whose complex DFT is not smooth, or too long for a tile. */
#ifndef BF_LINES_H
#define BF_LINES_H

#include "cpu/tile.h"

/* The transform of a line. A real-to-real kind is the one that is computed, so it has no
 * direction. */
typedef struct {
    bf_axis_kind kind;
    bool inverse;
    int64_t length;
} bf_line;

typedef struct bf_line_tables {
    bf_line line;
    bf_radices radices; /* of the complex DFT */
    /* In the kernel's precision. Type 4 has the rotations before and after its DFT. The other kinds
     * have the roots of their real split, and the rotations of types 2 and 3. */
    void *roots[2];
    void *fftw; /* if set, there are no other tables */
} bf_line_tables;

bf_line bf_line_of(const bf_pass *pass);

/* A number for each transform, and back, by which a set of sizes lists them. */
int64_t bf_line_key(bf_line line);
bf_line bf_line_of_key(int64_t key);

/* The length of the real DFT within a transform that is not of type 4. Type 1 has its whole
 * symmetric extension. */
static inline int64_t bf_real_dft_length(bf_line line)
{
    bool extended = line.kind == BF_DCT1 || line.kind == BF_DST1;
    return extended ? bf_logical_length(line.kind, line.length) : line.length;
}

/* Whether the tile kernels compute such lines. */
bool bf_line_fits_tiles(bf_line line);

/* The reals of one lane's buffer in the scratch, which holds either side of its transforms. */
int64_t bf_line_reals(const bf_pass *pass);

int64_t bf_lines_scratch_bytes(const bf_pass *pass, int64_t lanes, bf_precision precision);
int64_t bf_line_tables_bytes(bf_line line, bf_precision precision);

/* Returns false if memory runs out; release the tables in either case. */
bool bf_line_tables_init(bf_line_tables *tables, bf_line line, bf_precision precision, int threads);
void bf_line_tables_release(bf_line_tables *tables);

#endif
