/* Which devices a rank asks for, and which of them it gets. */
#ifndef BF_PLACEMENT_H
#define BF_PLACEMENT_H

#include "core/engine.h"
#include "core/status.h"

#include <hwloc.h>

/* From the least wanted to the most. */
typedef enum { BF_CPU_DEVICE, BF_ACCELERATOR, BF_GPU } bf_device_type;

extern const char *const bf_device_type_names[];

typedef struct {
    void *handle;
    int platform, index;
    char name[160], near[160]; /* the second lists the processors on its side of the node */
    bf_device_type type;
    bool doubles, unified; /* whether it works in the host's memory */
    int64_t memory_bytes;
    int64_t identity; /* the same in every process of a node, whatever else each may see */
    int distance;     /* from this rank */
} bf_found_device;

typedef struct {
    int count;
    bf_found_device device[BF_MAX_DEVICES];
} bf_device_list;

typedef struct {
    enum { BF_ASK_NONE, BF_ASK_AUTO, BF_ASK_GPU, BF_ASK_BEST, BF_ASK_NAMED } kind;
    int platform, index;
    bool single; /* double precision is not needed */
} bf_device_choice;

/* From none, auto, gpu, opencl or opencl:P.D. */
bf_status bf_choice_parse(const char *text, bf_device_choice *choice);

/* How many processors lie in the smallest part of the node that spans both sets. */
int bf_distance(hwloc_topology_t machine, hwloc_const_bitmap_t rank, hwloc_const_bitmap_t device);

/* The devices that one rank could use. */
typedef struct {
    int count;
    struct {
        int64_t identity;
        int listed, distance; /* its place in the rank's list */
        int users;            /* how many ranks have it */
        bool granted;
    } device[BF_MAX_DEVICES];
} bf_claim;

/* Of the devices that the choice admits, those of the best sort. */
bf_claim bf_claim_devices(const bf_device_list *list, bf_device_choice choice);

/* Grants the claims of a node's ranks, until every rank has a device and every device a rank: as
 * evenly as possible, and within that the nearest. */
void bf_grant_claims(bf_claim *claims, int ranks);

#endif
