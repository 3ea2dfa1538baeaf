/* Device selection turns the caller's accelerator options into this rank's devices, and the DFT
 * length that they get. */
#ifndef BF_DEVICE_SELECTION_H
#define BF_DEVICE_SELECTION_H

#include "accel/opencl.h"
#include "core/layout.h"
#include "mpi/team.h"
#include "sixstep/plan/planner.h"
#include "sixstep/run/scheduler.h"

/* The China Accelerator is a device that takes one transform of exactly 2^22 bytes in each call. A
 * requested length of BF_CHINA_ACCELERATOR imposes those limits on OpenCL devices. */
enum { BF_CHINA_ACCELERATOR = -1, BF_CHINA_ACCELERATOR_BYTES = 1 << 22 };

typedef struct {
    bf_device_choice choice;
    int64_t length; /* the DFT length for OpenCL devices; 0 leaves it to the plan */
    bf_recipe recipe;
    bf_schedule schedule;
    double share, timeout;
    int supplied; /* the number of the caller's own devices in `supply` */
    const bigfft_device *supply;
} bf_accel_request;

typedef struct {
    bf_device_list granted;
    int64_t length, max_batch; /* the granted devices' DFT length, and the most DFTs in a call */
    bool optional;             /* the devices are used only if they make the transform faster */
    char absence[400];         /* why no device was found, if the caller asked for "opencl" */
    char unused[256]; /* why this rank gets no device, or only some of its devices; or empty */
    bool some_left_out;
    /* The longest device length on any rank, which all plan for; 0 without devices. */
    int64_t longest;
    /* All devices are matrix engines that take any length, so they are offered every pass, and
     * `longest` is 1. */
    bool every_pass;
} bf_device_selection;

/* Collective. Lists the devices that this rank sees, and divides the node's devices among its
 * ranks. */
bf_status bf_match_devices(const bf_team *team, const bf_topology *topology,
                           bf_device_choice choice, bool listing, bf_device_list *list,
                           bf_claim *claim);

/* Whether the caller wants devices even where they do not make the transform faster. */
bool bf_insists_on_devices(const bf_accel_request *request);

/* Whether planning should look for OpenCL devices, given the options and the size and layouts of
 * the arrays. */
bool bf_seeks_devices(const bf_accel_request *request, const bf_layout layout[BF_SIDES]);

/* Collective. Chooses this rank's devices and their DFT length, but does not open them. */
bf_status bf_select_devices(const bf_team *team, const bf_topology *topology,
                            const bf_accel_request *request, const bf_layout layout[BF_SIDES],
                            bf_device_room room, bf_precision precision,
                            bf_device_selection *selection);

#endif
