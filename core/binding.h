/* Where a rank's threads run. Memory lies in the NUMA domain of the thread that first touches it,
 * so a thread finds its pages near only if it stays where it is. */
#ifndef BF_BINDING_H
#define BF_BINDING_H

#include "core/topology.h"
#include "core/work_queue.h"

/* Sets `place` to the processors that one of so many threads should keep to. The threads are spread
 * over the mask in order, and each may move within its level-3 cache and its NUMA domain. */
void bf_place_of_thread(const bf_topology *topology, int thread, int threads, hwloc_bitmap_t place);

/* Binds the threads of the OpenMP team to those places. The calling thread stays as it is, since
 * later threads inherit its binding; the system moves it to the core that the others leave free. */
void bf_bind_threads(const bf_topology *topology, int threads);

/* Returns the number of the NUMA domain that has all these processors, or -1 if there is none. */
int bf_domain_of(const bf_topology *topology, hwloc_const_bitmap_t processors);

/* Groups threads by their domains' numbers. A thread with -1 counts with its neighbours. */
bf_domains bf_group_by_domain(const int *domain, int threads);

/* Asks the threads of the OpenMP team where they are bound. */
bf_domains bf_domains_of_team(const bf_topology *topology, int threads);

#endif
