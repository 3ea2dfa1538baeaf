/* Statistics of one execution: the messages that it sent, and the time in each of its phases. */
#ifndef BF_PHASES_H
#define BF_PHASES_H

#include <stdint.h>

enum { BF_MAX_PHASES = 16 };

typedef struct {
    int count;
    const char *name[BF_MAX_PHASES];
    double seconds[BF_MAX_PHASES];
    double mark;
    int64_t sent_bytes, sent_messages;
    int exchanges;
} bf_phases;

void bf_phases_start(bf_phases *phases);

/* Adds seconds to the phase of this name. The name is not copied, so it must be a static string. */
void bf_phases_add(bf_phases *phases, const char *name, double seconds);

/* Adds the time since the previous call, or since the start, to the phase of this name. */
void bf_phases_charge(bf_phases *phases, const char *name);

#endif
