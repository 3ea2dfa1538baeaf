/* From what the caller asks of accelerators to the devices of this rank and their length. */
#ifndef BF_DEVICE_SELECTION_H
#define BF_DEVICE_SELECTION_H

#include "accel/opencl.h"
#include "core/layout.h"
#include "mpi/team.h"
#include "sixstep/plan/planner.h"
#include "sixstep/run/scheduler.h"

/* The China Accelerator takes 2^22 bytes, one transform a call. */
enum { BF_CHINA_ACCELERATOR = -1, BF_CHINA_ACCELERATOR_BYTES = 1 << 22 };

typedef struct {
    bf_device_choice choice;
    int64_t length; /* of OpenCL devices: 0 leaves it to the plan */
    bf_recipe recipe;
    bf_schedule schedule;
    double share, timeout;
    int supplied; /* the caller's own devices */
    const bigfft_device *supply;
} bf_accel_request;

typedef struct {
    bf_device_list granted;
    int64_t length, max_batch; /* of those */
    bool optional;             /* they are to be used only where they help */
    char absence[400];         /* why there is none, where the caller hoped for one */
    char unused[256];          /* why this rank gets none, or fewer than it has; or empty */
    bool some_left_out;
    int64_t longest; /* the fixed length that all ranks plan for; 0 if no device gets work */
    bool every_pass; /* all are matrix engines of no fixed length, and that one is 1 */
} bf_device_selection;

/* Collective. Lists what this rank sees, and divides the node's devices among its ranks. */
bf_status bf_match_devices(const bf_team *team, const bf_topology *topology,
                           bf_device_choice choice, bool listing, bf_device_list *list,
                           bf_claim *claim);

/* Whether the caller wants devices even where they do not help. */
bool bf_insists_on_devices(const bf_accel_request *request);

/* Whether a plan looks for OpenCL devices. */
bool bf_seeks_devices(const bf_accel_request *request, const bf_layout layout[BF_SIDES]);

/* Collective. Opens nothing. */
bf_status bf_select_devices(const bf_team *team, const bf_topology *topology,
                            const bf_accel_request *request, const bf_layout layout[BF_SIDES],
                            bf_device_room room, bf_precision precision,
                            bf_device_selection *selection);

#endif
