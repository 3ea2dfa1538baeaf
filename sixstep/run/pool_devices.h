/* Opens, checks, times and closes the devices of an engine pool. */
#ifndef BF_POOL_DEVICES_H
#define BF_POOL_DEVICES_H

#include "sixstep/run/engine_pool.h"

/* Returns the set of DFT lengths of those selected devices that take only one length. */
bf_sizes bf_fixed_device_lengths(const bf_resources *resources,
                                 const bf_device_selection *selection);

/* Estimates the host memory that the pool takes with its devices. */
int64_t bf_pool_bytes(const bf_engine_pool *pool);

/* Opens the devices if this plan gives them work, and checks and times them on each step that it
 * offers. Devices that fail are reported and left out. */
bf_status bf_pool_open_devices(bf_engine_pool *pool, const bf_local_plan *local);

/* Makes the rank's one device ready for this plan, which has a resident step, and for no other.
 * Returns false if the device has failed, or has no room and stays ready for blocks. */
bool bf_pool_make_resident(bf_engine_pool *pool, const bf_local_plan *local);

/* Reports each device that has failed, once. */
void bf_pool_report_failures(bf_engine_pool *pool);

/* Returns false if a failed device may still write to the memory that it was given. */
bool bf_pool_close_devices(bf_engine_pool *pool);

#endif
