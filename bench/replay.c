/* Runs the real planner, executor and exchanges under SimGrid's simulated MPI, and prints the
 * simulated seconds. Passes and copies are replaced by the time that they take at the given rates,
 * so no data is touched. If a stage has more than 2 CHUNKS chunks, the program runs CHUNKS of them,
 * then twice as many, and extrapolates from the difference.
 *
 * Usage: replay K LAYOUT|soi THREADS PASS_GBYTE COPY_GBYTE CHUNKS; bench/scale.py builds and runs
 * it. */
#include "core/pages.h"
#include "sixstep/plan/layouts.h"
#include "sixstep/plan/model.h"
#include "sixstep/plan/planner.h"
#include "sixstep/plan/segment_choice.h"
#include "sixstep/run/executor.h"

#include <stdlib.h>

enum { POLLS_PER_CHUNK = 4 };

static bigfft_machine machine;
static bf_local_plan local;
static double *seconds_a_byte; /* of each step, by the cost model */
static int64_t *offsets;

/* ---- Stand-ins for the library's engines, copies and allocations ---- */

static void work_for(double seconds, bf_message_queue *queue)
{
    for (int i = 0; i < POLLS_PER_CHUNK && seconds > 0; i++) {
        smpi_execute(seconds / POLLS_PER_CHUNK);
        bf_queue_poll(queue);
    }
}

static bf_workspace workspace;

void bf_pool_run(bf_engine_pool *pool, const bf_local_plan *part, int step, const bf_block *block,
                 const int64_t first[BF_AXES], bf_poll poll)
{
    double bytes = 16 * (double)bf_pass_elements(&block->pass);
    work_for(bytes * seconds_a_byte[step], &workspace.queue);
}

void __wrap_bf_copy_entries(const bf_chunk_transfer *transfer, bf_entry_list first,
                            bf_entry_list last)
{
    const int *start = transfer->table->start;
    int s = 0;
    while (&local.step[s].messages != transfer->table)
        s++;
    double bytes =
        16 * (double)(transfer->offset[start[last + 1]] - transfer->offset[start[first]]);
    work_for(bytes * (first == BF_NEAR_PANELS ? seconds_a_byte[s] : 1 / machine.copy_rate),
             transfer->queue);
}

/* A rank's offsets are the only part of its ring that is really used. */
char *__real_bf_workspace_memory(const bf_workspace *self, bf_memory memory, bool shared, int slot);

char *__wrap_bf_workspace_memory(const bf_workspace *self, bf_memory memory, bool shared, int slot)
{
    return memory == BF_OFFSETS ? (char *)offsets + slot * self->needs.bytes[BF_OFFSETS]
                                : __real_bf_workspace_memory(self, memory, shared, slot);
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

static double seconds_of(const bf_local_plan *part)
{
    const bf_bindings bindings = {
        .workspace = &workspace, .input = workspace.ring, .output = workspace.ring};
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = -MPI_Wtime();
    if (bf_execute_plan(part, &bindings, &(bf_phases){0}))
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
        step->lag = step->awaits_round ? bf_max(step[-1].duration, 1) : step->lag;
    }
}

static double replay(int64_t wanted)
{
    const bf_plan *plan = local.plan;
    double total = 0;
    for (int first = 0; first < plan->steps; first = bf_stage_end(plan, first)) {
        bf_plan stage = *plan;
        stage.step += first;
        stage.steps = bf_stage_end(plan, first) - first;
        const bf_local_plan part = {.plan = &stage, .rank = local.rank, .step = local.step + first};
        int64_t chunks = bf_chunk_count(&stage.step->partition);
        const bf_partition *partition = &stage.step->partition;
        int64_t few = bf_max(wanted, stage.step->slots);
        if (partition->cuts > 1) /* each chunk of the replay stands for a round */
            few = bf_clamp(partition->cut[0].count / 2, 1, few);
        if (chunks <= 2 * few) {
            total += seconds_of(&part);
            continue;
        }
        shorten(&stage, few);
        double once = seconds_of(&part);
        shorten(&stage, 2 * few);
        total += once + (seconds_of(&part) - once) * (double)(chunks - few) / (double)few;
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
    machine.pass_rate = 1e9 * atof(argv[4]);
    machine.copy_rate = 1e9 * atof(argv[5]);

    const bf_shape shape = {
        .axes = 1, .length = {bf_pow2(atoi(argv[1]))}, .kind = {BF_COMPLEX_DFT}};
    bf_layout layout =
        bf_layout_of_shape(&shape, false, bf_block_distribution(&shape, false, ranks));
    if (strcmp(argv[2], "cyclic") == 0)
        layout = bf_cyclic_layout(&shape, false, ranks);
    const bf_problem problem = {.shape = shape, .layout = {layout, layout}, .in_place = true};
    int threads = atoi(argv[3]);
    const bf_hardware hardware = {threads, threads * BF_MIB, 0, 1, 1, ranks};
    bf_strategy strategy = bf_cpu_strategy(&problem, &hardware, false, (bf_limits){0});
    if (strcmp(argv[2], "soi") == 0)
        strategy.segments = bf_soi_segments(&problem, 0);
    bf_plan plan;
    if (bf_plan_make(&problem, &strategy, &plan) ||
        bf_local_plan_make(&plan, resources.team.rank, &(bf_sizes){0}, &local) ||
        bf_workspace_init(&workspace, &resources, &local.needs, false))
        MPI_Abort(MPI_COMM_WORLD, 1);
    const bf_processor processor = {.kernels = &(bf_kernels){.vector_bytes = 32},
                                    .threads = threads,
                                    .cache_bytes = BF_MIB,
                                    .segments = strategy.segments};
    offsets = malloc((size_t)(local.needs.slots * local.needs.bytes[BF_OFFSETS]));
    seconds_a_byte = malloc((size_t)plan.steps * sizeof *seconds_a_byte);
    for (int s = 0; s < plan.steps; s++)
        seconds_a_byte[s] = bf_seconds_a_byte(&local, s, &processor, &machine);
    double seconds = replay(atoi(argv[6]));
    if (resources.team.rank == 0)
        printf("%.6f seconds\n", seconds);
    return MPI_Finalize();
}
