#include "sixstep/run/machine_probe.h"

#include "core/median.h"
#include "core/pages.h"
#include "cpu/engine.h"
#include "mpi/agree.h"
#include "mpi/link.h"

#include <omp.h>
#include <string.h>

enum {
    ROUNDS = 3,
    POINTS = 256,
    PLANE = POINTS * POINTS,
    PLANES_PER_THREAD = 16,
    LEAST_PLANES = 64
};
enum { PASSING, COPYING, KINDS };

/* Copies the array's planes, as a redistribution would. Each thread writes to a spare plane of its
 * own after the array, which stays in its cache. */
static void copy_planes(char *array, int64_t planes, int64_t plane_bytes, int threads)
{
#pragma omp parallel for num_threads(threads)
    for (int64_t part = 0; part < 4 * planes; part++)
        memcpy(array + (planes + omp_get_thread_num()) * plane_bytes,
               array + part * plane_bytes / 4, (size_t)plane_bytes / 4);
}

/* Times a pass of 256-point DFTs and a copy. All ranks of a node work at once, as they will in a
 * transform. */
static bf_status time_node(const bf_problem *problem, const bf_resources *resources, int64_t share,
                           bigfft_machine *machine)
{
    int64_t planes = bf_clamp(
        share / PLANE, 1, bf_max((int64_t)PLANES_PER_THREAD * resources->threads, LEAST_PLANES));
    int64_t plane_bytes = PLANE * bf_element_bytes(problem->precision);
    const bf_pass pass = {
        .axis = {{POINTS, {POINTS, POINTS}, 0}, {POINTS, {1, 1}, 1}, {planes, {PLANE, PLANE}, 0}},
        .order = PLANE,
        .scale = 1};
    bf_cpu_config config = {.processor = bf_processor_of(resources, problem->precision)};
    bf_cpu cpu;
    void *array = NULL;
    bf_cpu_expect(&config, &pass);
    bf_status status = bf_cpu_init(&cpu, &config);
    if (!status)
        status = bf_pages_allocate((planes + resources->threads) * plane_bytes, resources->threads,
                                   &array);
    status = bf_agree(resources->team.comm, status);
    double seconds[KINDS][ROUNDS], rates[KINDS] = {0};
    for (int kind = 0; kind < KINDS && !status; kind++) {
        for (int round = 0; round < ROUNDS; round++) {
            bf_barrier(resources->team.node);
            double start = omp_get_wtime();
            if (kind == PASSING)
                bf_cpu_run(&cpu, &pass, array, array, (bf_poll){0});
            else
                copy_planes(array, planes, plane_bytes, resources->threads);
            seconds[kind][round] = omp_get_wtime() - start;
        }
        rates[kind] = (double)(planes * plane_bytes * machine->ranks_per_node) /
                      bf_median(seconds[kind], ROUNDS);
    }
    bf_allreduce(rates, KINDS, MPI_DOUBLE, MPI_MIN, resources->team.comm);
    machine->pass_rate = rates[PASSING];
    machine->copy_rate = rates[COPYING];
    free(array);
    bf_cpu_release(&cpu);
    return status;
}

bf_status bf_probe_machine(const bf_problem *problem, const bf_resources *resources,
                           bigfft_machine *machine)
{
    const bf_team *team = &resources->team;
    int64_t share = problem->layout[BF_SOURCE].distribution.total / team->ranks;
    int64_t bytes = share * bf_side_element_bytes(problem, BF_SOURCE);
    *machine = (bigfft_machine){.ranks = team->ranks, .ranks_per_node = team->node_ranks};
    bf_allreduce(&machine->ranks_per_node, 1, MPI_INT, MPI_MAX, team->comm);
    bf_status status = time_node(problem, resources, share, machine);
    if (status || bf_is_serial(team->comm))
        return status;
    return bf_measure_link(team->comm, bf_min(bytes, 8 * BF_MIB),
                           bf_min(bytes / team->nodes + 1, 128 * BF_KIB), ROUNDS, machine);
}
