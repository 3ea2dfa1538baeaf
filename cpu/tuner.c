#include "cpu/tuner.h"

#include <string.h>

/* Finds or starts the search for this kind of pass. Returns null if the pass is not tuned. */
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
    const bf_tiling_search *search = search_of(tuner, pass);
    bool trying = search && search->candidates > 1;
    *limit =
        trying ? tuner->trial_elements * BF_TILINGS / search->candidates : bf_pass_elements(pass);
    if (search)
        return search->candidate[search->turn].tiling;
    return (bf_tiling){.streaming =
                           pass->streaming && tuner->trial_elements && pass->operation != BF_DFT};
}

static void keep_faster_half(bf_tiling_search *search)
{
    for (int e = 1; e < search->candidates; e++) {
        for (int at = e; at > 0 && search->candidate[at].cost < search->candidate[at - 1].cost;
             at--) {
            bf_tiling_candidate faster = search->candidate[at];
            search->candidate[at] = search->candidate[at - 1];
            search->candidate[at - 1] = faster;
        }
    }
    search->candidates /= 2;
    search->turn = 0;
}

/* Adds a slice's time to the current trial. The candidates of later rounds are closer in speed, so
 * their trials are longer, and weigh more. */
void bf_tuner_record(bf_tuner *tuner, const bf_pass *pass, int64_t elements, double seconds)
{
    bf_tiling_search *search = search_of(tuner, pass);
    if (!search || search->candidates == 1)
        return;
    search->elements += elements;
    search->seconds += seconds;
    if (search->elements < tuner->trial_elements * BF_TILINGS / search->candidates)
        return;
    search->candidate[search->turn].cost +=
        search->seconds / (double)search->elements / search->candidates;
    search->elements = 0;
    search->seconds = 0;
    if (++search->turn == search->candidates)
        keep_faster_half(search);
}
