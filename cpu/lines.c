#include "cpu/lines.h"

#include "core/element.h"
#include "core/factors.h"
#include "cpu/nonsmooth.h"

#include <stdlib.h>

/* A vector of longer lines would take far more scratch than it saves time. */
enum { LONGEST_LINE = 1 << 17 };

bf_line bf_line_of(const bf_pass *pass)
{
    bool directed = !bf_is_real_to_real(pass->line_kind);
    return (bf_line){pass->inverse ? bf_inverse_kind(pass->line_kind) : pass->line_kind,
                     directed && pass->inverse, pass->axis[BF_POINTS].count};
}

int64_t bf_line_key(bf_line line)
{
    return (line.length * BF_AXIS_KINDS + line.kind) * 2 + line.inverse;
}

bf_line bf_line_of_key(int64_t key)
{
    return (bf_line){(bf_axis_kind)(key / 2 % BF_AXIS_KINDS), key % 2, key / 2 / BF_AXIS_KINDS};
}

/* An even number of reals is taken two at a time. */
static int64_t complex_length(bf_line line)
{
    int64_t length = bf_real_dft_length(line);
    return line.kind == BF_COMPLEX_DFT || length % 2 ? length : length / 2;
}

bool bf_line_fits_tiles(bf_line line)
{
    return line.length <= LONGEST_LINE && bf_is_smooth(complex_length(line));
}

int64_t bf_line_reals(const bf_pass *pass)
{
    int64_t length = pass->axis[BF_POINTS].count;
    bool has_reals = pass->real || pass->line_kind == BF_REAL_DFT;
    return (has_reals ? length / 2 + 1 : length) * 2 * bf_pass_components(pass);
}

/* Beside each lane's buffer, a vector of lanes has one for its results and one for its DFT. */
int64_t bf_lines_scratch_bytes(const bf_pass *pass, int64_t lanes, bf_precision precision)
{
    const bf_line line = bf_line_of(pass);
    if (!bf_line_fits_tiles(line))
        return bf_nonsmooth_scratch_bytes(pass);
    int64_t buffer = bf_line_reals(pass) / 2 | 1;
    return (bf_round_up(lanes, BF_LANE_GRAIN) * buffer +
            BF_LANE_GRAIN * (buffer + complex_length(line) + 1)) *
           bf_element_bytes(precision);
}

static int64_t table_bytes(bf_line line, bf_precision precision)
{
    return (line.length + 1) * bf_element_bytes(precision);
}

int64_t bf_line_tables_bytes(bf_line line, bf_precision precision)
{
    if (!bf_line_fits_tiles(line))
        return bf_nonsmooth_plan_bytes(line.length);
    const bf_radices radices = bf_radices_of(complex_length(line));
    return bf_radices_bytes(&radices, precision) + 2 * table_bytes(line, precision);
}

/* Entry j of a table is w_order^(step j + offset). */
typedef struct {
    int64_t order, step, offset;
} progression;

static progression roots_of(bf_line line, int table)
{
    int64_t n = line.length;
    if (line.kind != BF_DCT4 && line.kind != BF_DST4)
        return (progression){table ? 4 * n : bf_real_dft_length(line), 1, 0};
    if (table == (n % 2 == 0))
        return (progression){2 * n, 1, 0};
    return (progression){8 * n, table ? 2 : 4, 1};
}

bool bf_line_tables_init(bf_line_tables *self, bf_line line, bf_precision precision, int threads)
{
    *self = (bf_line_tables){.line = line};
    if (!bf_line_fits_tiles(line))
        return (self->fftw = bf_nonsmooth_plan(line));
    self->radices = bf_radices_of(complex_length(line));
    for (int t = 0; t < BF_COUNT(self->roots); t++) {
        if (!(self->roots[t] = malloc((size_t)table_bytes(line, precision))))
            return false;
        const progression roots = roots_of(line, t);
        for (int64_t j = 0; j <= line.length; j++)
            bf_set_element(self->roots[t], j, precision,
                           bf_root((roots.step * j + roots.offset) % roots.order, roots.order));
    }
    return bf_radices_init(&self->radices, precision, threads);
}

void bf_line_tables_release(bf_line_tables *self)
{
    bf_radices_release(&self->radices);
    free(self->roots[0]);
    free(self->roots[1]);
    bf_nonsmooth_forget(self->fftw);
    *self = (bf_line_tables){0};
}
