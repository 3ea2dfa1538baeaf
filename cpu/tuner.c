#include "cpu/tuner.h"

#include <string.h>

/* Null if the pass is not tuned. */
static bf_tiling_search *search_of(bf_tuner *tuner, const bf_pass *pass)
{
    if (pass->operation != BF_DFT)
        return NULL;
    const bf_axis *points = &pass->axis[BF_POINTS], *lanes = &pass->axis[BF_LANES];
    bf_tiling_search fresh = {.kind = {points->count, pass->streaming + 2 * pass->kind,
                                       points->stride[BF_SOURCE], points->stride[BF_TARGET],
                                       lanes->stride[BF_SOURCE], lanes->stride[BF_TARGET]},
                              .candidates = pass->streaming ? BF_TILINGS : BF_WIDENINGS};
    for (int t = 0; t < tuner->searches; t++)
        if (memcmp(tuner->search[t].kind, fresh.kind, sizeof fresh.kind) == 0)
            return &tuner->search[t];
    if (!tuner->trial_elements || tuner->searches == BF_MAX_SEARCHES)
        return NULL;
    for (int e = 0; e < fresh.candidates; e++)
        fresh.candidate[e].tiling = (bf_tiling){e % BF_WIDENINGS, e >= BF_WIDENINGS};
    tuner->search[tuner->searches] = fresh;
    return &tuner->search[tuner->searches++];
}

bf_tiling bf_tuner_choose(bf_tuner *tuner, const bf_pass *pass, int64_t *limit)
{
    const bf_tiling_search *held = search_of(tuner, pass);
    bool trying = held && held->candidates > 1;
    *limit =
        trying ? tuner->trial_elements * BF_TILINGS / held->candidates : bf_pass_elements(pass);
    if (held)
        return held->candidate[held->turn].tiling;
    return (bf_tiling){.streaming =
                           pass->streaming && tuner->trial_elements && pass->operation != BF_DFT};
}

static void keep_faster_half(bf_tiling_search *held)
{
    for (int e = 1; e < held->candidates; e++) {
        for (int at = e; at > 0 && held->candidate[at].cost < held->candidate[at - 1].cost; at--) {
            bf_tiling_candidate faster = held->candidate[at];
            held->candidate[at] = held->candidate[at - 1];
            held->candidate[at - 1] = faster;
        }
    }
    held->candidates /= 2;
    held->turn = 0;
}

/* Later rounds are closer, so their trials are longer, and weigh more. */
void bf_tuner_record(bf_tuner *tuner, const bf_pass *pass, int64_t elements, double seconds)
{
    bf_tiling_search *held = search_of(tuner, pass);
    if (!held || held->candidates == 1)
        return;
    held->elements += elements;
    held->seconds += seconds;
    if (held->elements < tuner->trial_elements * BF_TILINGS / held->candidates)
        return;
    held->candidate[held->turn].cost += held->seconds / (double)held->elements / held->candidates;
    held->elements = 0;
    held->seconds = 0;
    if (++held->turn == held->candidates)
        keep_faster_half(held);
}
