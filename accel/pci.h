/* PCI addresses, which tell a node's devices apart and say which processors are near each. */
#ifndef BF_PCI_H
#define BF_PCI_H

#include <hwloc.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    unsigned domain, bus, slot, function;
} bf_pci_address;

static inline int64_t bf_pci_number(bf_pci_address address)
{
    return (int64_t)address.domain << 24 | address.bus << 16 | address.slot << 8 | address.function;
}

/* The next two functions read /sys under the folder `root`, which is "" except in tests. */

/* Finds the domain of a PCI address whose driver does not report one. The driver lists `count`
 * devices of this vendor at that bus, slot and function, by rising domain, and this device is
 * number `position` among them, from 0. Returns false unless the node has exactly `count` such
 * devices. */
bool bf_pci_find_domain(const char *root, unsigned vendor, int position, int count,
                        bf_pci_address *address);

/* Sets `near` to the processors that Linux lists as local to the device. Returns false if it lists
 * none. */
bool bf_pci_near_processors(const char *root, bf_pci_address address, hwloc_bitmap_t near);

#endif
