/* Runs the real planner, executor and exchanges under SimGrid's MPI, with passes and copies
 * replaced by the time that they take at the given rates. No data is touched. Prints the simulated
 * seconds. Of a stage with more than 2 CHUNKS chunks it runs CHUNKS, then twice as many, and
 * scales up the difference.
 *
 * Usage: replay K LAYOUT|soi THREADS PASS_GBYTE COPY_GBYTE CHUNKS; bench/scale.py builds and runs
 * it.
 */
#include "core/cyclic.h"
#include "core/pages.h"
#include "sixstep/plan/soi.h"
#include "sixstep/run/executor.h"

#include <stdlib.h>

enum { POLLS_PER_CHUNK = 4 };

static double pass_rate, copy_rate, copying_seconds;

/* ---- In place of the engines and of memory ---- */

void bf_cpu_run(bf_cpu *cpu, const bf_pass *pass, const void *source, void *target, bf_poll poll)
{
    double seconds = 16 * (double)bf_pass_elements(pass) * bf_pass_weight(pass) / pass_rate;
    for (int i = 0; i < POLLS_PER_CHUNK && seconds > 0; i++) {
        smpi_execute(seconds / POLLS_PER_CHUNK);
        poll.call(poll.context, 0);
    }
}

void __wrap_bf_region_copy(const bf_region *region, bf_range positions, char *packed,
                           bf_extent extent, int64_t size, bf_copy_direction direction)
{
    bf_range part = bf_intersect(positions, bf_region_within(region, extent.range));
    copying_seconds += (double)(bf_length(part) * size) / copy_rate;
}

void __wrap_bf_cyclic_copy(bf_cyclic_part part, bf_range runs, char *message, char *memory,
                           bf_cyclic_memory kind, int64_t size, bf_copy_direction direction)
{
    int64_t count = bf_cyclic_count(part, runs.end) - bf_cyclic_count(part, runs.begin);
    copying_seconds += (double)(count * size) / copy_rate;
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

void bf_pool_run(bf_engine_pool *pool, const bf_stage *stage, const bf_block *block, int64_t first,
                 bf_poll poll)
{
    bf_cpu_run(NULL, &block->pass, NULL, NULL, poll);
}

void bf_pool_end(bf_engine_pool *pool)
{
}

bf_status bf_cpu_init(bf_cpu *cpu, const bf_cpu_config *config)
{
    return BF_OK;
}

/* All ranks' buffers are one mapping, between whose parts SimGrid copies nothing. */
bf_status bf_pages_allocate(int64_t bytes, int threads, void **memory)
{
    MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
    *memory = SMPI_SHARED_MALLOC((size_t)bytes);
    return BF_OK;
}

/* ---- The replay ---- */

static double seconds_of(bf_executor *executor, const bf_plan *plan)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    if (bf_executor_run(executor, plan, executor->workspace, executor->workspace, &(bf_phases){0}))
        MPI_Abort(MPI_COMM_WORLD, 1);
    seconds += MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

/* Stages with waves keep one chunk of each of the first waves. */
static bf_plan shortened(bf_plan plan, int64_t chunks)
{
    for (bf_stage *stage = plan.stage; stage < plan.stage + plan.stages; stage++) {
        if (stage->waves > 1) {
            stage->pass.axis[BF_LANES].count /= stage->waves;
            stage->pass.axis[BF_LANES].count *= stage->waves = chunks;
        }
        stage->chunks = chunks;
    }
    return plan;
}

static double replay(bf_executor *executor, const bf_plan *plan, int64_t few)
{
    double total = 0;
    for (int s = 0; s < plan->stages;) {
        bf_plan part = {.request = plan->request};
        do
            part.stage[part.stages++] = plan->stage[s++];
        while (s < plan->stages && (plan->stage[s].trails || plan->stage[s].chained));
        if (part.stage->chunks <= 2 * few) {
            total += seconds_of(executor, &part);
            continue;
        }
        bf_plan once = shortened(part, few), twice = shortened(part, 2 * few);
        double first = seconds_of(executor, &once), second = seconds_of(executor, &twice);
        total += first + (second - first) * (double)(part.stage->chunks - few) / (double)few;
    }
    return total;
}

__attribute__((visibility("default"))) int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    bf_problem problem = {.team = {.comm = MPI_COMM_WORLD}, .shape = {bf_pow2(atoi(argv[1]))}};
    MPI_Comm_rank(MPI_COMM_WORLD, &problem.team.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &problem.team.ranks);
    int ranks = problem.team.ranks;
    pass_rate = 1e9 * atof(argv[4]);
    copy_rate = 1e9 * atof(argv[5]);

    bf_layout layout = {.shares = bf_equal_blocks(problem.shape.points, ranks)};
    layout.shares.cyclic = strcmp(argv[2], "cyclic") == 0;
    bf_plan_request request = {.shape = problem.shape,
                               .ranks = ranks,
                               .group = 1,
                               .layout = {layout, layout},
                               .in_place = true,
                               .chunk_bytes = bf_plan_chunk_bytes(16 * problem.shape.points / ranks,
                                                                  ranks, atoi(argv[3]) * BF_MIB)};
    if (strcmp(argv[2], "soi") == 0)
        request.segments = bf_soi_segments(&request, 0);
    bf_plan plan = bf_plan_make(&request);
    bf_executor executor = {.problem = &problem,
                            .buffers = bf_plan_buffers_of(&plan, 1, problem.team.rank)};
    if (bf_executor_init(&executor, &(bool){false}))
        MPI_Abort(MPI_COMM_WORLD, 1);
    double seconds = replay(&executor, &plan, atoi(argv[6]));
    if (problem.team.rank == 0)
        printf("%.6f seconds\n", seconds);
    return MPI_Finalize();
}
