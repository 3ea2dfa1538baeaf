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
        int node_rank;
        MPI_Comm_rank(team->node, &node_rank);
        MPI_Allgather(claim, sizeof *claim, MPI_BYTE, claims, sizeof *claim, MPI_BYTE, team->node);
        bf_grant_claims(claims, team->node_ranks);
        *claim = claims[node_rank];
    }
    free(claims);
    return status;
}

static bf_status check_presence(bf_device_choice choice, const bf_device_list *list,
                                const bf_claim *claim, bf_device_selection *selection)
{
    char host[MPI_MAX_PROCESSOR_NAME], wanted[48] = "GPU or accelerator";
    int length;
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
    MPI_Get_processor_name(host, &length);
    return bf_fail(BF_INVALID, "node %s has no %s (%s); choose auto or none, or other nodes", host,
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
    return request->choice.kind == BF_ASK_AUTO && request->share < 0 && !request->supplied;
}

bool bf_insists_on_devices(const bf_accel_request *request)
{
    return request->supplied || (!is_optional(request) && request->choice.kind != BF_ASK_NONE);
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
                 "auto finds no suitable GPU or accelerator; see bigfft devices");
    else
        snprintf(selection->unused, sizeof selection->unused,
                 "auto looks for devices only from 2^%d points a rank on, and not for a cyclic "
                 "layout; choose gpu or opencl",
                 WORTHWHILE_BITS);
}

static void leave_out_for_length(int64_t length, bf_device_room room,
                                 bf_device_selection *selection)
{
    selection->some_left_out = true;
    if (room.longest < 2)
        snprintf(selection->unused, sizeof selection->unused,
                 "a device's length is a power of two that must divide the plan's DFTs and fit in "
                 "a rank's share, and here none does");
    else
        snprintf(selection->unused, sizeof selection->unused,
                 "a device's length must divide the plan's DFTs and fit in a rank's share; it is "
                 "%" PRId64 ", and here at most %" PRId64 " does",
                 length, room.longest);
}

static void take_opencl_devices(const bf_device_list *list, const bf_claim *claim, int supplied,
                                bf_device_room room, bf_device_selection *selection)
{
    bf_device_list *granted = &selection->granted;
    for (int d = 0; d < claim->count; d++) {
        if (!claim->device[d].granted)
            continue;
        if (selection->length > bf_max(room.longest, 1)) {
            leave_out_for_length(selection->length, room, selection);
        } else if (granted->count + supplied == BF_MAX_DEVICES) {
            selection->some_left_out = true;
            snprintf(selection->unused, sizeof selection->unused, "a rank takes at most %d devices",
                     BF_MAX_DEVICES);
        } else {
            granted->device[granted->count++] = list->device[claim->device[d].listed];
        }
    }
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
    if (status || (status = bf_agree(team->comm, check_presence(choice, &list, &claim, selection))))
        return status;

    bool flexible = request->recipe.kernel != BF_STOCKHAM && !request->length;
    int rigid = request->supplied || (claim.count && !flexible);
    MPI_Allreduce(MPI_IN_PLACE, &rigid, 1, MPI_INT, MPI_LOR, team->comm);
    selection->every_pass = !rigid;
    if (flexible)
        selection->length = rigid ? bf_min(selection->length, USUAL_MATRIX_LENGTH) : 1;

    if (!claim.count && !request->supplied)
        explain_lack(request, choice.kind != BF_ASK_NONE, selection);
    take_opencl_devices(&list, &claim, request->supplied, room, selection);
    selection->longest = selection->granted.count ? selection->length : 0;
    for (int d = 0; d < request->supplied; d++) {
        if (request->supply[d].length <= room.longest)
            selection->longest = bf_max(selection->longest, request->supply[d].length);
        else
            leave_out_for_length(request->supply[d].length, room, selection);
    }
    MPI_Allreduce(MPI_IN_PLACE, &selection->longest, 1, MPI_INT64_T, MPI_MAX, team->comm);
    selection->every_pass &= selection->longest > 0;
    return BF_OK;
}
