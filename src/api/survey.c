/* Reports the processors and devices that each rank finds on its node, and those that a plan would
 * give it. */
#include "mpi/agree.h"
#include "src/api/checks.h"
#include "src/api/warnings.h"

#include <stdio.h>

typedef void receiver(const bigfft_survey_result *result, void *context);

static void deliver(const bf_topology *topology, int threads, const bf_device_list *list,
                    const bf_claim *claim, receiver *receive, void *context)
{
    char binding[1024], ids[BF_MAX_DEVICES][32];
    bigfft_surveyed_device devices[BF_MAX_DEVICES];
    const bigfft_surveyed_device *pointers[BF_MAX_DEVICES];
    for (int i = 0; i < list->count; i++) {
        const bf_found_device *found = &list->device[i];
        snprintf(ids[i], sizeof ids[i], "opencl:%d.%d", found->platform, found->index);
        devices[i] = (bigfft_surveyed_device){.id = ids[i],
                                              .name = found->name,
                                              .type = bf_device_type_names[found->type],
                                              .near_processors = found->near,
                                              .memory_bytes = found->memory_bytes,
                                              .double_precision = found->doubles};
        pointers[i] = &devices[i];
    }
    for (int d = 0; d < claim->count; d++)
        devices[claim->device[d].listed].matched = claim->device[d].granted;
    hwloc_bitmap_list_snprintf(binding, sizeof binding, topology->mask);
    receive(&(bigfft_survey_result){.binding = binding,
                                    .node_cores =
                                        hwloc_get_nbobjs_by_type(topology->machine, HWLOC_OBJ_CORE),
                                    .threads = threads,
                                    .devices = list->count,
                                    .device = pointers,
                                    .cache_bytes = bf_topology_cache_bytes(topology)},
            context);
}

static void warn_of_overlooked_driver(const bf_device_list *list, const bigfft_options *options)
{
    for (int i = 0; i < list->count; i++)
        if (list->device[i].type == BF_GPU)
            return;
    const char *remedy = bf_opencl_remedy();
    if (remedy)
        bf_warn(options, "%s", remedy);
}

int bigfft_survey(MPI_Comm comm, const bigfft_options *options, receiver *receive, void *context)
{
    bf_status status = bf_check_communicator(comm);
    if (status)
        return status;
    bf_accel_request request;
    bf_topology topology = {0};
    bf_device_list list;
    bf_claim claim;
    bf_team team = bf_team_create(comm);
    status = receive ? bf_check_options(options) : bf_fail(BF_INVALID, "the receiver is null");
    if (!status && !(status = bf_check_accel(options, &request)))
        status = bf_topology_load(&topology);
    if (!(status = bf_agree(team.comm, status)))
        status = bf_match_devices(&team, &topology, request.choice, true, &list, &claim);
    if (!status) {
        bf_thread_choice choice =
            bf_choose_threads(&team, &topology, options->threads, options->ignore_thread_level);
        if (choice.warning[0])
            bf_warn(options, "%s", choice.warning);
        warn_of_overlooked_driver(&list, options);
        deliver(&topology, choice.threads, &list, &claim, receive, context);
    }
    bf_topology_release(&topology);
    bf_team_release(&team);
    return status;
}
