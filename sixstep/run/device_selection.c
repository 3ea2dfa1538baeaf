#include "sixstep/run/device_selection.h"

#include "mpi/agree.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Below 2^22 points a rank, starting a device costs more time than it can save. */
enum { WORTHWHILE_BITS = 22 };

/* The DFT length of a matrix engine that works beside devices of a fixed length. */
enum { USUAL_MATRIX_LENGTH = 256 };

bf_status bf_match_devices(const bf_team *team, const bf_topology *topology,
                           bf_device_choice choice, bool listing, bf_device_list *list,
                           bf_claim *claim)
{
    list->count = 0;
    if (listing || choice.kind != BF_ASK_NONE)
        bf_opencl_find(topology, list);
    *claim = bf_claim_devices(list, choice);
    bf_claim *claims = calloc((size_t)team->node_ranks, sizeof *claims);
    bf_status status =
        bf_agree(team->comm, claims ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate a plan"));
    if (!status) {
        bf_allgather(claim, sizeof *claim, claims, team->node);
        bf_grant_claims(claims, team->node_ranks);
        *claim = claims[bf_rank_in(team->node)];
    }
    free(claims);
    return status;
}

static bf_status check_presence(MPI_Comm comm, bf_device_choice choice, const bf_device_list *list,
                                const bf_claim *claim, bf_device_selection *selection)
{
    char host[MPI_MAX_PROCESSOR_NAME], wanted[48] = "GPU or accelerator";
    if (claim->count || choice.kind == BF_ASK_NONE || choice.kind == BF_ASK_AUTO)
        return BF_OK;
    const char *remedy = bf_opencl_remedy();
    snprintf(selection->absence, sizeof selection->absence, "%.80s%s%s",
             list->count ? "see bigfft devices" : bf_message(), remedy ? "; " : "",
             remedy ? remedy : "");
    if (choice.kind == BF_ASK_BEST)
        return BF_OK;
    if (choice.kind == BF_ASK_NAMED)
        snprintf(wanted, sizeof wanted, "device opencl:%d.%d", choice.platform, choice.index);
    bf_host_name(comm, host);
    return bf_fail(
        BF_INVALID,
        "node %s has no %s (%s); set the accelerator to auto or none, or use other nodes", host,
        wanted, selection->absence);
}

/* Returns the devices' DFT length. Unless the caller asked for one, it is the China Accelerator's,
 * or less if a rank would then have under 32 blocks to divide among its engines. */
static int64_t fixed_length(int64_t asked, int64_t share, int64_t room, bf_precision precision)
{
    int64_t china = BF_CHINA_ACCELERATOR_BYTES / bf_element_bytes(precision);
    if (asked)
        return asked == BF_CHINA_ACCELERATOR ? china : asked;
    return bf_pow2(bf_log2(bf_clamp(bf_min(share / 32, room), bf_clamp(room, 2, 64), china)));
}

static bool is_optional(const bf_accel_request *request)
{
    return request->choice.kind == BF_ASK_AUTO && request->share < 0 && !request->supplied &&
           !request->programmable;
}

bool bf_insists_on_devices(const bf_accel_request *request)
{
    return request->supplied || request->programmable ||
           (!is_optional(request) && request->choice.kind != BF_ASK_NONE);
}

/* "auto" looks for no devices with a cyclic layout, where they cost two more moves of the data. */
bool bf_seeks_devices(const bf_accel_request *request, const bf_layout layout[BF_SIDES])
{
    if (!is_optional(request))
        return request->choice.kind != BF_ASK_NONE;
    return layout->distribution.total / layout->distribution.owners >= bf_pow2(WORTHWHILE_BITS) &&
           layout[BF_SOURCE].distribution.kind != BF_CYCLIC &&
           layout[BF_TARGET].distribution.kind != BF_CYCLIC;
}

/* Writes the reason why this rank has no device, when it claims no OpenCL device and the caller
 * supplies none. */
static void explain_lack(const bf_accel_request *request, bool sought,
                         bf_device_selection *selection)
{
    if (request->choice.kind == BF_ASK_NONE)
        snprintf(selection->unused, sizeof selection->unused, "the accelerator is set to none");
    else if (sought)
        snprintf(selection->unused, sizeof selection->unused,
                 "the accelerator is set to auto, which finds no suitable GPU or accelerator; see "
                 "bigfft devices");
    else
        snprintf(selection->unused, sizeof selection->unused,
                 "the accelerator is set to auto, which looks for devices only from 2^%d points "
                 "per rank on, and not for a cyclic layout; choose gpu or opencl",
                 WORTHWHILE_BITS);
}

static void leave_out_for_length(int64_t length, bf_device_room room,
                                 bf_device_selection *selection)
{
    selection->some_left_out = true;
    if (room.longest < 2)
        snprintf(selection->unused, sizeof selection->unused,
                 "a fixed-length device needs a power of two that divides the plan's DFT lengths "
                 "and fits in one rank's data, and here none does");
    else
        snprintf(selection->unused, sizeof selection->unused,
                 "a device's fixed DFT length must divide the plan's DFT lengths and fit in one "
                 "rank's data; it is %" PRId64 ", and here at most %" PRId64 " does",
                 length, room.longest);
}

/* A rank gets its part of nine tenths of a device's memory, or less if the caller says so. */
static bf_found_device with_memory_limit(bf_found_device device, int users, int64_t limit)
{
    device.memory_bytes = device.memory_bytes / 10 * 9 / users;
    if (limit) {
        device.memory_bytes = bf_min(device.memory_bytes, limit);
        device.unified = false;
    }
    return device;
}

static void take_opencl_devices(const bf_device_list *list, const bf_claim *claim,
                                const bf_accel_request *request, bf_device_room room,
                                bf_device_selection *selection)
{
    bf_device_list *granted = &selection->granted;
    for (int d = 0; d < claim->count; d++) {
        if (!claim->device[d].granted)
            continue;
        if (selection->length > bf_max(room.longest, 1)) {
            leave_out_for_length(selection->length, room, selection);
        } else if (granted->count + request->supplied == BF_MAX_DEVICES) {
            selection->some_left_out = true;
            snprintf(selection->unused, sizeof selection->unused, "a rank takes at most %d devices",
                     BF_MAX_DEVICES);
        } else {
            const bf_found_device *found = &list->device[claim->device[d].listed];
            selection->takes_host_memory |= found->unified;
            granted->device[granted->count++] =
                with_memory_limit(*found, claim->device[d].users, request->memory_bytes);
        }
    }
}

/* Lowers the sizes of whole passes to what a device takes. It has two buffers for each block in
 * flight, or two for a resident array, and some tables. A matrix engine has its operands beside
 * those, and gets short calls, which cannot be taken for a stall. */
static void fit_whole_passes(const bf_found_device *device, const bf_recipe *recipe,
                             bf_precision precision, bf_offload *offload)
{
    int64_t block = bf_min(device->memory_bytes / (2 * BF_ENGINE_DEPTH + 1), 256 * BF_MIB);
    int64_t resident = device->memory_bytes / 32 * 15, size = bf_element_bytes(precision);
    if (recipe->kernel != BF_STOCKHAM) {
        block = bf_min(block / 2, device->type == BF_CPU_DEVICE ? 2 * BF_MIB : 64 * BF_MIB);
        block /= recipe->arithmetic == BF_INT8 ? 2 : 1;
        resident = 0;
    }
    offload->block_elements =
        bf_clamp(bf_min(block, device->largest_buffer_bytes) / size, 1, offload->block_elements);
    offload->resident_elements =
        bf_min(bf_min(resident, device->largest_buffer_bytes) / size, offload->resident_elements);
}

/* A resident array leaves no share to the CPU or to a second device. A device that works on the
 * staging buffers themselves has no transfer to save, and one whose own buffers take the host's
 * memory gets them only if the caller gives it all the work. */
static bf_offload whole_passes_for(const bf_device_selection *selection,
                                   const bf_accel_request *request, bf_precision precision)
{
    const bf_device_list *granted = &selection->granted;
    bf_offload offload = {.block_elements = INT64_MAX,
                          .takes_primes = request->recipe.kernel != BF_STOCKHAM || !granted->count,
                          .resident_elements = INT64_MAX};
    for (int d = 0; d < granted->count; d++)
        fit_whole_passes(&granted->device[d], &request->recipe, precision, &offload);
    offload.takes_primes &= !request->programmable;
    if (request->programmable)
        fit_whole_passes(&(bf_found_device){.memory_bytes = request->memory_bytes,
                                            .largest_buffer_bytes = request->memory_bytes},
                         &request->recipe, precision, &offload);
    bool alone = request->share == 1 || (request->share < 0 && !selection->takes_host_memory);
    if (granted->count + (request->programmable != NULL) != 1 || !alone || granted->device->unified)
        offload.resident_elements = 0;
    return offload;
}

static bf_offload fixed_length_for(const bf_accel_request *request, bf_device_room room,
                                   bf_device_selection *selection)
{
    const bf_device_list *granted = &selection->granted;
    bf_offload offload = {.length = granted->count ? selection->length : 0, .may_stage = true};
    for (int d = 0; d < granted->count; d++)
        offload.may_stage &= granted->device[d].unified;
    for (const bigfft_device *own = request->supply; own < request->supply + request->supplied;
         own++) {
        if (own->length > room.longest) {
            leave_out_for_length(own->length, room, selection);
        } else {
            offload.length = bf_max(offload.length, own->length);
            offload.may_stage &= !own->allocate;
        }
    }
    return offload;
}

/* Collective. A rank without a programmable device has blocks of INT64_MAX elements. */
static void agree_on_offload(const bf_team *team, bf_offload *offload)
{
    int64_t least[] = {-offload->length, offload->may_stage, offload->block_elements,
                       offload->resident_elements, offload->takes_primes};
    bf_allreduce(least, BF_COUNT(least), MPI_INT64_T, MPI_MIN, team->comm);
    *offload = (bf_offload){.length = -least[0],
                            .may_stage = least[1],
                            .block_elements = least[2] < INT64_MAX ? least[2] : 0,
                            .resident_elements = least[3],
                            .takes_primes = least[4],
                            .has_room = true};
}

bf_status bf_select_devices(const bf_team *team, const bf_topology *topology,
                            const bf_accel_request *request, const bf_layout layout[BF_SIDES],
                            bf_device_room room, bf_precision precision,
                            bf_device_selection *selection)
{
    int64_t share = layout->distribution.total / team->ranks;
    bf_device_choice choice = request->choice;
    *selection =
        (bf_device_selection){.length = fixed_length(request->length, share, room.usual, precision),
                              .max_batch = request->length == BF_CHINA_ACCELERATOR ? 1 : INT64_MAX,
                              .optional = is_optional(request)};
    if (!bf_seeks_devices(request, layout))
        choice.kind = BF_ASK_NONE;

    bf_device_list list;
    bf_claim claim;
    bf_status status = bf_match_devices(team, topology, choice, false, &list, &claim);
    if (status || (status = bf_agree(team->comm,
                                     check_presence(team->comm, choice, &list, &claim, selection))))
        return status;

    int fixed = request->supplied || (claim.count && request->fixed);
    bf_allreduce(&fixed, 1, MPI_INT, MPI_LOR, team->comm);
    if (!fixed)
        selection->length = 1;
    else if (request->recipe.kernel != BF_STOCKHAM && !request->length)
        selection->length = bf_min(selection->length, USUAL_MATRIX_LENGTH);

    if (!claim.count && !request->supplied)
        explain_lack(request, choice.kind != BF_ASK_NONE, selection);
    take_opencl_devices(&list, &claim, request, room, selection);
    selection->offload = fixed ? fixed_length_for(request, room, selection)
                               : whole_passes_for(selection, request, precision);
    agree_on_offload(team, &selection->offload);
    return BF_OK;
}

/* OpenCL promises single buffers of a quarter of a device's memory, and NVIDIA allows no more. */
bf_device_selection bf_described_devices(const bigfft_machine *machine,
                                         const bf_accel_request *request,
                                         const bf_layout layout[BF_SIDES], bf_precision precision)
{
    const bf_accel_request as_auto = {
        .choice.kind = BF_ASK_AUTO, .share = -1, .memory_bytes = request->memory_bytes};
    bf_device_selection selection = {.optional = true};
    if (!machine->gpus_per_node || request->choice.kind == BF_ASK_NONE ||
        !bf_seeks_devices(&as_auto, layout))
        return selection;
    int64_t ranks = bf_min(machine->ranks, machine->ranks_per_node);
    const bf_found_device gpu = {.type = BF_GPU,
                                 .memory_bytes = machine->gpu_memory_bytes,
                                 .largest_buffer_bytes = machine->gpu_memory_bytes / 4};
    bf_device_list *granted = &selection.granted;
    while (granted->count < bf_min(bf_ceil_div(machine->gpus_per_node, ranks), BF_MAX_DEVICES))
        granted->device[granted->count++] = with_memory_limit(
            gpu, (int)bf_ceil_div(ranks, machine->gpus_per_node), request->memory_bytes);
    selection.offload = whole_passes_for(&selection, &as_auto, precision);
    selection.offload.has_room = true;
    return selection;
}
