/* Divides a node's devices among its ranks: each rank claims the devices that it could use, and the
 * claims are then granted together. */
#ifndef BF_PLACEMENT_H
#define BF_PLACEMENT_H

#include "core/engine.h"
#include "core/status.h"

#include <hwloc.h>

/* The types of device, from the least preferred to the most. */
typedef enum { BF_CPU_DEVICE, BF_ACCELERATOR, BF_GPU } bf_device_type;

extern const char *const bf_device_type_names[];

typedef struct {
    void *handle;
    int platform, index;
    /* `near` lists the processors closest to the device, as in "0-3,8". */
    char name[160], near[160];
    bf_device_type type;
    /* Whether the device has double precision, and whether it works in the host's memory. */
    bool doubles, unified;
    int64_t memory_bytes, largest_buffer_bytes;
    /* Identifies the device in every process of the node, whichever other devices each process
     * sees. */
    int64_t identity;
    int distance; /* from this rank's processors, as bf_distance measures it */
} bf_found_device;

typedef struct {
    int count;
    bf_found_device device[BF_MAX_DEVICES];
} bf_device_list;

typedef struct {
    enum { BF_ASK_NONE, BF_ASK_AUTO, BF_ASK_GPU, BF_ASK_BEST, BF_ASK_NAMED } kind;
    int platform, index;
    bool single; /* the plan is in single precision, so a device need not have double */
} bf_device_choice;

/* Parses the user's choice of devices: none, auto, gpu, opencl or opencl:P.D. */
bf_status bf_choice_parse(const char *text, bf_device_choice *choice);

/* Measures the distance between a rank's processors and a device's. It is the number of processors
 * in the smallest part of the node, such as a package, that contains both sets. */
int bf_distance(hwloc_topology_t machine, hwloc_const_bitmap_t rank, hwloc_const_bitmap_t device);

/* A claim lists the devices that one rank could use. */
typedef struct {
    int count;
    struct {
        int64_t identity;
        int listed, distance; /* `listed` is the device's index in the rank's bf_device_list */
        int users;            /* the number of ranks to which the device is granted */
        bool granted;
    } device[BF_MAX_DEVICES];
} bf_claim;

/* Claims the best of the devices that the choice admits. Double precision counts most if it is
 * needed, and then a GPU or an accelerator beats a CPU device. */
bf_claim bf_claim_devices(const bf_device_list *list, bf_device_choice choice);

/* Grants the claims of a node's ranks, until every rank that claims a device has one, and every
 * claimed device has a rank. The division is as even as possible, and within that prefers near
 * devices. */
void bf_grant_claims(bf_claim *claims, int ranks);

#endif
