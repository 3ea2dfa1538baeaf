#include "core/phases.h"

#include <omp.h>
#include <string.h>

void bf_phases_start(bf_phases *phases)
{
    *phases = (bf_phases){.mark = omp_get_wtime()};
}

void bf_phases_add(bf_phases *phases, const char *name, double seconds)
{
    int phase = 0;
    while (phase < phases->count && strcmp(phases->name[phase], name) != 0)
        phase++;
    if (phase == BF_MAX_PHASES)
        return;
    if (phase == phases->count)
        phases->name[phases->count++] = name;
    phases->seconds[phase] += seconds;
}

void bf_phases_charge(bf_phases *phases, const char *name)
{
    double now = omp_get_wtime();
    bf_phases_add(phases, name, now - phases->mark);
    phases->mark = now;
}
