#include "accel/placement.h"

#include <stdio.h>
#include <string.h>

const char *const bf_device_type_names[] = {"cpu", "accelerator", "gpu"};

bf_status bf_choice_parse(const char *text, bf_device_choice *choice)
{
    static const char *const names[] = {"none", "auto", "gpu", "opencl"};
    for (int kind = 0; kind < BF_COUNT(names); kind++) {
        *choice = (bf_device_choice){.kind = kind};
        if (strcmp(text, names[kind]) == 0)
            return BF_OK;
    }
    int end = 0;
    choice->kind = BF_ASK_NAMED;
    if (sscanf(text, "opencl:%4d.%4d%n", &choice->platform, &choice->index, &end) == 2 &&
        !text[end])
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "no accelerator is named '%s'; use auto, none, gpu, opencl, or opencl:P.D as "
                   "bigfft devices lists them",
                   text);
}

int bf_distance(hwloc_topology_t machine, hwloc_const_bitmap_t rank, hwloc_const_bitmap_t device)
{
    hwloc_obj_t part = hwloc_get_obj_covering_cpuset(machine, rank);
    if (!part)
        part = hwloc_get_root_obj(machine);
    while (part->parent && !hwloc_bitmap_isincluded(device, part->cpuset))
        part = part->parent;
    return hwloc_bitmap_weight(part->cpuset);
}

/* Scores a device; higher is better. The score is 0 if the user's choice does not admit the
 * device. */
static int merit(const bf_found_device *device, bf_device_choice choice)
{
    bool real = device->type != BF_CPU_DEVICE, precise = device->doubles || choice.single;
    const bool admitted[] = {[BF_ASK_NONE] = false,
                             [BF_ASK_AUTO] = real && precise,
                             [BF_ASK_GPU] = real,
                             [BF_ASK_BEST] = true,
                             [BF_ASK_NAMED] = device->platform == choice.platform &&
                                              device->index == choice.index};
    return admitted[choice.kind] ? 1 + real + 2 * precise : 0;
}

static int place_in(const bf_claim *claim, int64_t identity)
{
    int d = 0;
    while (d < claim->count && claim->device[d].identity != identity)
        d++;
    return d;
}

bf_claim bf_claim_devices(const bf_device_list *list, bf_device_choice choice)
{
    int best = 1;
    for (int i = 0; i < list->count; i++)
        best = (int)bf_max(best, merit(&list->device[i], choice));
    bf_claim claim = {0};
    for (int i = 0; i < list->count; i++) {
        const bf_found_device *found = &list->device[i];
        int d = place_in(&claim, found->identity); /* two platforms may list one device */
        if (merit(found, choice) == best && d == claim.count) {
            claim.device[d].identity = found->identity;
            claim.device[d].distance = found->distance;
            claim.device[claim.count++].listed = i;
        }
    }
    return claim;
}

static int granted(const bf_claim *claim)
{
    int count = 0;
    for (int d = 0; d < claim->count; d++)
        count += claim->device[d].granted;
    return count;
}

/* Grants one device to one rank, where the rank has no device yet or the device has no rank yet. It
 * takes the least loaded such pair, and among those the nearest. Returns false if none is left. */
static bool grant_one(bf_claim *claims, int ranks)
{
    bf_claim *chosen = NULL;
    int place = 0;
    int64_t least = INT64_MAX;
    for (bf_claim *claim = claims; claim < claims + ranks; claim++) {
        int held = granted(claim);
        for (int d = 0; d < claim->count; d++) {
            int users = claim->device[d].users;
            int64_t cost = (held + users) * bf_pow2(32) + claim->device[d].distance;
            if ((!held || !users) && cost < least) {
                least = cost;
                chosen = claim;
                place = d;
            }
        }
    }
    if (!chosen)
        return false;
    chosen->device[place].granted = true;
    for (bf_claim *claim = claims; claim < claims + ranks; claim++) {
        int d = place_in(claim, chosen->device[place].identity);
        if (d < claim->count)
            claim->device[d].users++;
    }
    return true;
}

void bf_grant_claims(bf_claim *claims, int ranks)
{
    while (grant_one(claims, ranks))
        continue;
}
