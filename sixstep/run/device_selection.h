/* Device selection turns the caller's accelerator options into this rank's devices, and the DFT
 * length that they get. */
#ifndef BF_DEVICE_SELECTION_H
#define BF_DEVICE_SELECTION_H

#include "accel/opencl.h"
#include "bigfft_machine.h"
#include "core/layout.h"
#include "mpi/team.h"
#include "sixstep/plan/planner.h"
#include "sixstep/run/scheduler.h"

/* The China Accelerator is a device that takes one transform of exactly 2^22 bytes in each call. A
 * requested length of BF_CHINA_ACCELERATOR imposes those limits on OpenCL devices. */
enum { BF_CHINA_ACCELERATOR = -1, BF_CHINA_ACCELERATOR_BYTES = 1 << 22 };

typedef struct {
    bf_device_choice choice;
    bool fixed;     /* OpenCL devices are to have the fixed interface, and not take whole passes */
    int64_t length; /* their DFT length then; 0 leaves it to the plan */
    int64_t memory_bytes; /* the most of a device's memory to use, or 0 */
    bf_recipe recipe;
    bf_schedule schedule;
    double share, timeout;
    int supplied; /* the number of the caller's own devices in `supply` */
    const bigfft_device *supply;
    const bf_pass_device *programmable; /* a device with `memory_bytes` that a test supplies */
} bf_accel_request;

typedef struct {
    bf_device_list granted;
    int64_t length, max_batch; /* the granted devices' DFT length, and the most DFTs in a call */
    bool optional;             /* the devices are used only if they make the transform faster */
    char absence[400];         /* why no device was found, if the caller asked for "opencl" */
    char unused[256]; /* why this rank gets no device, or only some of its devices; or empty */
    bool some_left_out;
    /* What the plans offer, on which all ranks agree. Its length is the longest on any rank. */
    bf_offload offload;
    /* The granted devices' own buffers take the host's memory. */
    bool takes_host_memory;
} bf_device_selection;

static inline bool bf_has_selected_devices(const bf_device_selection *selection)
{
    return selection->offload.length || selection->offload.block_elements;
}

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

/* The selection that rank 0 would make on a machine that is only described. */
bf_device_selection bf_described_devices(const bigfft_machine *machine,
                                         const bf_accel_request *request,
                                         const bf_layout layout[BF_SIDES], bf_precision precision);

#endif
