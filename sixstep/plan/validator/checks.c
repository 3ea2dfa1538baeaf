#include "sixstep/plan/validator/checks.h"

#include <stdarg.h>
#include <stdio.h>

bf_status bf_plan_fault(const bf_step *step, const char *format, ...)
{
    char fault[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault, sizeof fault, format, arguments);
    va_end(arguments);
    return bf_fail(BF_FAILED, "the plan is faulty, which is a bug in bigfft: step '%s' %s",
                   step->name, fault);
}

/* The caller's arrays have room for the plan's two ends, and no more. */
bf_status bf_check_room(const bf_local_plan *local, int step, bf_memory memory, int64_t bytes)
{
    static const char *const names[BF_MEMORIES] = {[BF_INPUT] = "input",
                                                   [BF_OUTPUT] = "output",
                                                   [BF_OVERHANG] = "overhang",
                                                   [BF_SCRATCH] = "scratch",
                                                   [BF_PANEL] = "panel",
                                                   [BF_SECOND_PANEL] = "second panel",
                                                   [BF_BOUNCE] = "bounce buffer",
                                                   [BF_RELAY] = "relay buffer",
                                                   [BF_SECOND_RELAY] = "second relay buffer",
                                                   [BF_OFFSETS] = "offsets"};
    const bf_plan *plan = local->plan;
    int group = plan->strategy.group;
    int64_t room = local->needs.bytes[memory] * (memory < BF_OVERHANG ? group : 1);
    for (const bf_buffer *end = plan->end; end < plan->end + BF_SIDES; end++)
        if (memory <= BF_OUTPUT && end->memory == memory && end->distribution.total)
            room = bf_max(room, bf_length(bf_array_range(&end->distribution, local->rank / group)) *
                                    bf_buffer_element_bytes(plan, end));
    if (bytes <= room)
        return BF_OK;
    return bf_plan_fault(&plan->step[step],
                         "needs %" PRId64 " bytes of rank %d's %s, which has %" PRId64, bytes,
                         local->rank, names[memory] ? names[memory] : "work array", room);
}
