#include "cpu/nonsmooth.h"

#include "core/element.h"

#include <fftw3.h>
#include <pthread.h>
#include <string.h>

/* Several neighbouring DFTs are gathered into the scratch at a time, so that whole cache lines are
 * used. */
enum { MOST_LANES = 8, GATHERED_ELEMENTS = 64 * 1024 };

/* FFTW's planner is not thread-safe, so this lock guards it. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

/* A real DFT has FFTW's half-complex order: the real parts of the bins, and then their imaginary
 * parts backwards. */
static fftw_plan plan_line(bf_line line)
{
    static const fftw_r2r_kind kinds[] = {FFTW_REDFT00, FFTW_REDFT10, FFTW_REDFT01, FFTW_REDFT11,
                                          FFTW_RODFT00, FFTW_RODFT10, FFTW_RODFT01, FFTW_RODFT11,
                                          FFTW_R2HC,    FFTW_HC2R,    FFTW_DHT};
    _Alignas(64) fftw_complex in[1], out[1]; /* FFTW_ESTIMATE reads only the arrays' addresses */
    const fftw_iodim64 points = {line.length, 1, 1};
    const unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    if (line.kind == BF_COMPLEX_DFT)
        return fftw_plan_guru64_dft(1, &points, 0, NULL, in, out,
                                    line.inverse ? FFTW_BACKWARD : FFTW_FORWARD, flags);
    fftw_r2r_kind kind = line.inverse ? FFTW_HC2R : FFTW_R2HC;
    if (bf_is_real_to_real(line.kind))
        kind = kinds[line.kind - BF_DCT1];
    return fftw_plan_guru64_r2r(1, &points, 0, NULL, in[0], out[0], &kind, flags);
}

void *bf_nonsmooth_plan(bf_line line)
{
    pthread_mutex_lock(&planner_lock);
    /* If FFTW's planner is first used without this call, it never gets all its threaded algorithms,
     * which the baselines need. */
    fftw_init_threads();
    int callers_threads = fftw_planner_nthreads();
    if (callers_threads > 1)
        fftw_plan_with_nthreads(1);
    fftw_plan plan = plan_line(line);
    if (callers_threads > 1)
        fftw_plan_with_nthreads(callers_threads);
    pthread_mutex_unlock(&planner_lock);
    return plan;
}

void bf_nonsmooth_forget(void *plan)
{
    pthread_mutex_lock(&planner_lock);
    fftw_destroy_plan(plan);
    pthread_mutex_unlock(&planner_lock);
}

static int64_t gathered_lanes(int64_t length)
{
    return bf_clamp(GATHERED_ELEMENTS / length, 1, MOST_LANES);
}

static int64_t pitch_of(int64_t length)
{
    return bf_round_up(length, 4);
}

int64_t bf_nonsmooth_plan_bytes(int64_t length)
{
    return 6 * length * (int64_t)sizeof(bf_complex);
}

int64_t bf_nonsmooth_scratch_bytes(const bf_pass *pass)
{
    int64_t length = pass->axis[BF_POINTS].count;
    int64_t rows = gathered_lanes(length) * bf_pass_components(pass) + 1;
    return rows * pitch_of(length) * (int64_t)sizeof(bf_complex);
}

/* Gathers each lane's DFT into a row of the scratch, transforms it into the row before, and
 * scatters the result. An inverse DFT is a forward one with conjugated input and output. */
static void transform_lanes(const bf_tile *tile, const bf_pass *pass, bf_precision precision)
{
    const bf_axis *points = &pass->axis[BF_POINTS], *lanes = &pass->axis[BF_LANES];
    int64_t pitch = pitch_of(points->count);
    bf_complex *rows = tile->scratch;
    double sign = pass->inverse ? -1 : 1;
    for (int64_t n = 0; n < points->count; n++) {
        int64_t first = pass->origin[BF_SOURCE] + n * points->stride[BF_SOURCE];
        for (int64_t lane = 0; lane < lanes->count; lane++) {
            int64_t c = pass->twiddle + lane * lanes->twiddle;
            bf_complex x =
                bf_element_at(tile->source, first + lane * lanes->stride[BF_SOURCE], precision);
            x.im *= sign;
            rows[(lane + 1) * pitch + n] =
                c ? bf_times(x, bf_root_of(tile->roots, n * c, false)) : x;
        }
    }
    for (bf_complex *row = rows; row < rows + lanes->count * pitch; row += pitch)
        fftw_execute_dft(tile->radices->fftw, (fftw_complex *)(row + pitch), (fftw_complex *)row);
    for (int64_t k = 0; k < points->count; k++) {
        int64_t first = pass->origin[BF_TARGET] + k * points->stride[BF_TARGET];
        for (int64_t lane = 0; lane < lanes->count; lane++) {
            bf_complex x = rows[lane * pitch + k];
            bf_set_element(tile->target, first + lane * lanes->stride[BF_TARGET], precision,
                           (bf_complex){pass->scale * x.re, sign * pass->scale * x.im});
        }
    }
}

/* ---- Lines ---- */

/* The place in a row of the scratch for one part of a point on one side, or -1 if it has none. The
 * two parts of a real-to-real transform's complex points go to the two halves of the row. */
static int64_t place_in_row(const bf_pass *pass, bf_side side, int64_t point, int part)
{
    int64_t length = pass->axis[BF_POINTS].count, count = bf_pass_count(pass, BF_POINTS, side);
    if (pass->line_kind == BF_COMPLEX_DFT)
        return 2 * (2 * point < count ? point : point + length - count) + part;
    if (pass->line_kind != BF_REAL_DFT || !part)
        return point + part * pitch_of(length);
    return point && 2 * point < length ? length - point : -1;
}

/* Gathers one component of the source's lanes into rows of the scratch, or scatters it to the
 * target. */
static void copy_lines(const bf_tile *tile, const bf_pass *pass, bf_side side, int64_t component,
                       double *rows, bf_precision precision)
{
    const bf_axis *points = &pass->axis[BF_POINTS], *lanes = &pass->axis[BF_LANES];
    int parts = bf_pass_has_reals(pass, side) ? 1 : 2;
    int64_t pitch = 2 * pitch_of(points->count), count = bf_pass_count(pass, BF_POINTS, side);
    for (int64_t n = 0; n < count; n++) {
        for (int part = 0; part < parts; part++) {
            int64_t place = place_in_row(pass, side, n, part);
            int64_t at = parts * (pass->origin[side] + component + n * points->stride[side]) + part;
            for (int64_t lane = 0; lane < lanes->count; lane++, at += parts * lanes->stride[side]) {
                if (side == BF_TARGET)
                    bf_set_real(tile->target, at, precision,
                                place < 0 ? 0 : pass->scale * rows[lane * pitch + place]);
                else if (place >= 0)
                    rows[lane * pitch + place] = bf_real_at(tile->source, at, precision);
            }
        }
    }
}

/* In place, one component's samples lie where another's bins do. So all are gathered before any is
 * scattered. */
static void transform_lines(const bf_tile *tile, const bf_pass *pass, bf_precision precision)
{
    int64_t pitch = 2 * pitch_of(pass->axis[BF_POINTS].count), lanes = pass->axis[BF_LANES].count;
    bool two_halves = bf_is_real_to_real(pass->line_kind) && !pass->real;
    int64_t components = bf_pass_components(pass), reals = components * lanes * pitch;
    double *rows = tile->scratch;
    if (pass->inverse && pass->modes)
        memset(rows + pitch, 0, (size_t)reals * sizeof *rows);
    for (int64_t c = 0; c < components; c++)
        copy_lines(tile, pass, BF_SOURCE, c, rows + (1 + c * lanes) * pitch, precision);
    for (double *row = rows; row < rows + reals; row += pitch) {
        if (pass->line_kind == BF_COMPLEX_DFT)
            fftw_execute_dft(tile->lines->fftw, (fftw_complex *)(row + pitch), (fftw_complex *)row);
        else
            fftw_execute_r2r(tile->lines->fftw, row + pitch, row);
        if (two_halves)
            fftw_execute_r2r(tile->lines->fftw, row + pitch + pitch / 2, row + pitch / 2);
    }
    for (int64_t c = 0; c < components; c++)
        copy_lines(tile, pass, BF_TARGET, c, rows + c * lanes * pitch, precision);
}

void bf_nonsmooth_tile(const bf_tile *tile, bf_precision precision)
{
    bf_range lanes = {0, tile->pass.axis[BF_LANES].count};
    int64_t width = gathered_lanes(tile->pass.axis[BF_POINTS].count);
    for (int64_t part = 0; part * width < lanes.end; part++) {
        bf_pass some = bf_pass_slice(tile->pass, BF_LANES, bf_part(lanes, width, part));
        (some.kind == BF_LINES ? transform_lines : transform_lanes)(tile, &some, precision);
    }
}
