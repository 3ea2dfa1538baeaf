#include "cpu/nonsmooth.h"

#include "core/element.h"

#include <fftw3.h>
#include <pthread.h>

/* Several neighbouring DFTs are gathered into the scratch at a time, so that whole cache lines are
 * used. */
enum { MOST_LANES = 8, GATHERED_ELEMENTS = 64 * 1024 };

/* FFTW's planner is not thread-safe, so this lock guards it. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

void *bf_nonsmooth_plan(int64_t length)
{
    _Alignas(64) fftw_complex in[1], out[1]; /* FFTW_ESTIMATE reads only the arrays' addresses */
    pthread_mutex_lock(&planner_lock);
    /* If FFTW's planner is first used without this call, it never gets all its threaded algorithms,
     * which the baselines need. */
    fftw_init_threads();
    int callers_threads = fftw_planner_nthreads();
    if (callers_threads > 1)
        fftw_plan_with_nthreads(1);
    fftw_plan plan = fftw_plan_guru64_dft(1, &(fftw_iodim64){length, 1, 1}, 0, NULL, in, out,
                                          FFTW_FORWARD, FFTW_ESTIMATE | FFTW_DESTROY_INPUT);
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

int64_t bf_nonsmooth_scratch_bytes(int64_t length)
{
    return (gathered_lanes(length) + 1) * pitch_of(length) * (int64_t)sizeof(bf_complex);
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

void bf_nonsmooth_tile(const bf_tile *tile, bf_precision precision)
{
    bf_range lanes = {0, tile->pass.axis[BF_LANES].count};
    int64_t width = gathered_lanes(tile->radices->length);
    for (int64_t part = 0; part * width < lanes.end; part++) {
        bf_pass some = bf_pass_slice(tile->pass, BF_LANES, bf_part(lanes, width, part));
        transform_lanes(tile, &some, precision);
    }
}
