#include "cpu/task_grid.h"

#include "core/factors.h"
#include "cpu/lines.h"
#include "cpu/move.h"

enum {
    ELEMENTS_PER_THREAD = 1024, /* a thread is woken only for at least so much work */
    LEAST_TASK_ELEMENTS = 4096, /* short DFTs are taken several batch indices at a time */
    MAP_ELEMENTS = 16 * 1024,
    CACHED_TILE_ROW_BYTES = 256,
    SHORT_DFT_POINTS = 64,
};

/* Narrower tiles are slower, so they are taken only to raise the busy fraction to this. */
static const double busy_enough = 0.93;

int64_t bf_tile_lanes(const bf_processor *processor, const bf_pass *pass, int widening)
{
    int64_t bytes = processor->cache_bytes / (pass->kind == BF_REAL_COLUMNS ? 4 : 2) << widening;
    int64_t elements =
        pass->kind == BF_LINES ? bf_line_reals(pass) / 2 : pass->axis[BF_POINTS].count;
    /* Half a spectrum has one bin more than half the samples, which must not halve the tile. */
    elements -= pass->kind == BF_LINES && elements > 1;
    int64_t fitting = bytes / (elements * bf_element_bytes(processor->precision));
    return bf_pow2(bf_log2(bf_clamp(fitting, BF_LANE_GRAIN, BF_TILE_MAX_LANES)));
}

static bf_pass with_wide_lanes(bf_pass pass)
{
    bf_axis lanes = pass.axis[BF_LANES], batch = pass.axis[BF_BATCH];
    if (pass.operation == BF_DFT && pass.kind == BF_COMPLEX && !pass.swaps && lanes.count < 4 &&
        batch.count > lanes.count) {
        pass.axis[BF_LANES] = batch;
        pass.axis[BF_BATCH] = lanes;
    }
    return pass;
}

/* A task fills whole SIMD vectors and cache lines. FFTW takes non-smooth DFTs one at a time, and
 * real columns round alike only in tiles of whole grains. */
static int64_t grain_of(const bf_processor *processor, const bf_pass *pass)
{
    if (pass->kind == BF_REAL_COLUMNS || pass->operation != BF_DFT)
        return BF_LANE_GRAIN;
    if (pass->kind == BF_LINES)
        return bf_line_fits_tiles(bf_line_of(pass)) ? BF_LANE_GRAIN : 1;
    if (!bf_is_smooth(pass->axis[BF_POINTS].count))
        return 1;
    return bf_max(2 * processor->kernels->vector_bytes, 64) /
           bf_element_bytes(processor->precision);
}

static double busy_fraction(int64_t tasks, int threads)
{
    return (double)tasks / (double)bf_round_up(tasks, threads);
}

static bf_task_grid with_tasks_of(bf_task_grid grid, int64_t width, int64_t height)
{
    grid.width = width;
    grid.height = height;
    grid.across = bf_ceil_div(grid.pass.axis[BF_LANES].count, width);
    grid.tasks = grid.across * bf_ceil_div(grid.pass.axis[BF_BATCH].count, height);
    return grid;
}

/* Starts from the largest task, and halves it until the threads have nearly equal numbers. */
static bf_task_grid balanced(bf_task_grid grid, int64_t width, int64_t height)
{
    const bf_axis *axis = grid.pass.axis;
    bool whole_batch = grid.pass.kind == BF_REAL_COLUMNS;
    int64_t rows = whole_batch ? 1 : axis[BF_BATCH].count;
    int64_t each = bf_ceil_div(axis[BF_LANES].count * rows, grid.threads);
    width = bf_min(width, bf_round_up(bf_min(each, axis[BF_LANES].count), grid.grain));
    height = whole_batch ? axis[BF_BATCH].count : bf_min(height, bf_ceil_div(each, width));
    bf_task_grid best = grid = with_tasks_of(grid, width, height);
    while (busy_fraction(best.tasks, grid.threads) < busy_enough) {
        if (grid.height > 1 && !whole_batch)
            grid = with_tasks_of(grid, grid.width, grid.height / 2);
        else if (grid.width > grid.grain)
            grid = with_tasks_of(grid, bf_round_up(grid.width / 2, grid.grain), grid.height);
        else
            break;
        if (busy_fraction(grid.tasks, grid.threads) > busy_fraction(best.tasks, grid.threads))
            best = grid;
    }
    return best;
}

bf_task_grid bf_task_grid_of(const bf_processor *processor, const bf_pass *pass, int widening)
{
    int64_t elements = bf_pass_elements(pass);
    bf_task_grid grid = {.pass = with_wide_lanes(*pass),
                         .threads =
                             (int)bf_clamp(elements / ELEMENTS_PER_THREAD, 1, processor->threads),
                         .grain = grain_of(processor, pass)};
    int64_t lanes = grid.pass.axis[BF_LANES].count;
    if (!elements)
        return grid;
    if (pass->operation == BF_MOVE) {
        grid.tasks = bf_move_of(pass, processor->precision).boxes;
    } else if (bf_pass_is_segmental(pass)) {
        grid.across =
            bf_segments_tasks(pass, &processor->segments, bf_element_bytes(processor->precision));
        grid.tasks = grid.across * pass->axis[BF_BATCH].count;
    } else if (bf_pass_is_map(pass)) {
        grid = balanced(grid, MAP_ELEMENTS, bf_ceil_div(MAP_ELEMENTS, lanes));
    } else {
        int64_t width = bf_tile_lanes(processor, pass, widening);
        /* Wide tiles only serve to read memory in long runs, or to fill a task of short DFTs. */
        if (processor->data_in_cache && pass->axis[BF_POINTS].count > SHORT_DFT_POINTS)
            width = bf_min(width, CACHED_TILE_ROW_BYTES / bf_element_bytes(processor->precision));
        if (pass->lanes_outermost && processor->level3_threads)
            width = bf_min(width,
                           bf_round_up(bf_ceil_div(lanes * processor->level3_threads, grid.threads),
                                       grid.grain));
        int64_t tile = pass->axis[BF_POINTS].count * bf_min(lanes, width);
        grid = balanced(grid, width, bf_ceil_div(LEAST_TASK_ELEMENTS, tile));
    }
    grid.threads = (int)bf_min(grid.threads, grid.tasks);
    return grid;
}

bf_pass bf_task_slice(const bf_task_grid *grid, int64_t task)
{
    const bf_pass *pass = &grid->pass;
    int64_t down = grid->tasks / grid->across;
    int64_t column = pass->lanes_outermost ? task / down : task % grid->across;
    int64_t row = pass->lanes_outermost ? task % down : task / grid->across;
    bf_range lanes = {0, pass->axis[BF_LANES].count}, batch = {0, pass->axis[BF_BATCH].count};
    return bf_pass_slice(bf_pass_slice(*pass, BF_BATCH, bf_part(batch, grid->height, row)),
                         BF_LANES, bf_part(lanes, grid->width, column));
}

double bf_busy_fraction(const bf_processor *processor, const bf_pass *pass)
{
    bf_task_grid grid = bf_task_grid_of(processor, pass, 0);
    if (!grid.tasks)
        return 1;
    return busy_fraction(grid.tasks, grid.threads) * grid.threads / processor->threads;
}
