/* Runs the real planner, executor and exchanges under SimGrid's simulated MPI, and prints the
 * simulated seconds. Passes and copies are replaced by the time that they take at the given rates,
 * so no data is touched. If a stage has more than 2 CHUNKS chunks, the program runs CHUNKS of them,
 * then twice as many, and extrapolates from the difference.
 *
 * Usage: replay K LAYOUT|soi THREADS PASS_GBYTE COPY_GBYTE CHUNKS; bench/scale.py builds and runs
 * it. */
#include "core/copy.h"
#include "core/pages.h"
#include "sixstep/plan/layouts.h"
#include "sixstep/plan/segment_choice.h"
#include "sixstep/run/executor.h"

#include <stdlib.h>

enum { POLLS_PER_CHUNK = 4 };

static double pass_rate, copy_rate, copying_seconds;

/* ---- Stand-ins for the library's engines, copies and allocations ---- */

void bf_pool_run(bf_engine_pool *pool, const bf_step *step, const bf_block *block, int64_t first,
                 bf_poll poll)
{
    double weight =
        bf_pass_weight(&block->pass, step->is_long ? block->decomposition->subpasses : 1);
    double seconds = 16 * (double)bf_pass_elements(&block->pass) * weight / pass_rate;
    for (int i = 0; i < POLLS_PER_CHUNK; i++) {
        smpi_execute(seconds / POLLS_PER_CHUNK);
        poll.call(poll.context, 0);
    }
}

void bf_copy_box(const bf_box_copy *copy, int part, int parts)
{
    copying_seconds += (double)(bf_box_elements(copy->box) * copy->element_bytes) / copy_rate;
}

void bf_phases_charge(bf_phases *phases, const char *name)
{
    double seconds = copying_seconds;
    copying_seconds = 0;
    if (seconds > 0)
        smpi_execute(seconds);
}

void bf_pool_begin(bf_engine_pool *pool)
{
}

void bf_pool_end(bf_engine_pool *pool)
{
}

/* All ranks' buffers are one shared mapping, so SimGrid copies no data for their messages. */
bf_status bf_pages_allocate(int64_t bytes, int threads, void **memory)
{
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    *memory = SMPI_SHARED_MALLOC((size_t)bytes);
    return BF_OK;
}

/* ---- The replay ---- */

static double seconds_of(bf_workspace *workspace, const bf_local_plan *local)
{
    const bf_bindings bindings = {
        .workspace = workspace, .input = workspace->ring, .output = workspace->ring};
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    if (bf_execute_plan(local, &bindings, &(bf_phases){0}))
        MPI_Abort(MPI_COMM_WORLD, 1);
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

/* Shortens a stage to its first `chunks` chunks. If the stage has rounds, it keeps so many rounds
 * of one chunk each. */
static void shorten(bf_plan *stage, int64_t chunks)
{
    for (bf_step *step = stage->step; step < stage->step + stage->steps; step++) {
        for (int c = 0; c < step->partition.cuts; c++)
            step->partition.cut[c].count = c ? 1 : chunks;
        step->lag = step->awaits_round ? 1 : step->lag;
    }
}

static double replay(bf_workspace *workspace, const bf_local_plan *local, int64_t few)
{
    const bf_plan *plan = local->plan;
    double total = 0;
    for (int first = 0; first < plan->steps; first = bf_stage_end(plan, first)) {
        bf_plan stage = *plan;
        stage.step += first;
        stage.steps = bf_stage_end(plan, first) - first;
        const bf_local_plan part = {
            .plan = &stage, .rank = local->rank, .step = local->step + first};
        int64_t chunks = bf_chunk_count(&stage.step->partition);
        if (chunks <= 2 * few) {
            total += seconds_of(workspace, &part);
            continue;
        }
        shorten(&stage, few);
        double once = seconds_of(workspace, &part);
        shorten(&stage, 2 * few);
        total +=
            once + (seconds_of(workspace, &part) - once) * (double)(chunks - few) / (double)few;
    }
    return total;
}

__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    bf_resources resources = {.team = {.comm = MPI_COMM_WORLD}, .threads = 1};
    MPI_Comm_rank(MPI_COMM_WORLD, &resources.team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &resources.team.ranks);
    int ranks = resources.team.ranks;
    pass_rate = 1e9 * atof(argv[4]);
    copy_rate = 1e9 * atof(argv[5]);

    const bf_shape shape = {1, {bf_pow2(atoi(argv[1]))}, {BF_COMPLEX_DFT}};
    bf_layout layout =
        bf_layout_of_shape(&shape, false, bf_block_distribution(&shape, false, ranks));
    if (strcmp(argv[2], "cyclic") == 0)
        layout = bf_cyclic_layout(&shape, false, ranks);
    const bf_problem problem = {.shape = shape, .layout = {layout, layout}, .in_place = true};
    bf_strategy strategy = bf_cpu_strategy(&problem, 1, atoi(argv[3]) * BF_MIB, (bf_limits){0});
    if (strcmp(argv[2], "soi") == 0)
        strategy.segments = bf_soi_segments(&problem, 0);
    bf_plan plan;
    bf_local_plan local;
    bf_workspace workspace;
    if (bf_plan_make(&problem, &strategy, &plan) ||
        bf_local_plan_make(&plan, resources.team.rank, &(bf_sizes){0}, &local) ||
        bf_workspace_init(&workspace, &resources, &local.needs, &(bool){false}))
        MPI_Abort(MPI_COMM_WORLD, 1);
    double seconds = replay(&workspace, &local, atoi(argv[6]));
    if (resources.team.rank == 0)
        printf("%.6f seconds\n", seconds);
    return MPI_Finalize();
}
