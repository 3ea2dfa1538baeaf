#include "cpu/tuner.h"

#include <string.h>

/* Null if the pass is not tuned. */
static bf_tournament *tournament_of(bf_tuner *tuner, const bf_pass *pass)
{
    if (pass->operation != BF_DFT)
        return NULL;
    const bf_axis *points = &pass->axis[BF_POINTS], *lanes = &pass->axis[BF_LANES];
    bf_tournament fresh = {.kind = {points->count, pass->streaming + 2 * pass->reality,
                                    points->stride[BF_SOURCE], points->stride[BF_TARGET],
                                    lanes->stride[BF_SOURCE], lanes->stride[BF_TARGET]},
                           .entrants = pass->streaming ? BF_TILINGS : BF_WIDENINGS};
    for (int t = 0; t < tuner->tournaments; t++)
        if (memcmp(tuner->tournament[t].kind, fresh.kind, sizeof fresh.kind) == 0)
            return &tuner->tournament[t];
    if (!tuner->trial_elements || tuner->tournaments == BF_TOURNAMENTS)
        return NULL;
    for (int e = 0; e < fresh.entrants; e++)
        fresh.entrant[e].tiling = (bf_tiling){e % BF_WIDENINGS, e >= BF_WIDENINGS};
    tuner->tournament[tuner->tournaments] = fresh;
    return &tuner->tournament[tuner->tournaments++];
}

bf_tiling bf_tuner_choose(bf_tuner *tuner, const bf_pass *pass, int64_t *limit)
{
    const bf_tournament *held = tournament_of(tuner, pass);
    bool trying = held && held->entrants > 1;
    *limit = trying ? tuner->trial_elements * BF_TILINGS / held->entrants : bf_pass_elements(pass);
    if (held)
        return held->entrant[held->turn].tiling;
    return (bf_tiling){.streaming =
                           pass->streaming && tuner->trial_elements && pass->operation != BF_DFT};
}

static void keep_faster_half(bf_tournament *held)
{
    for (int e = 1; e < held->entrants; e++) {
        for (int at = e; at > 0 && held->entrant[at].cost < held->entrant[at - 1].cost; at--) {
            bf_entrant faster = held->entrant[at];
            held->entrant[at] = held->entrant[at - 1];
            held->entrant[at - 1] = faster;
        }
    }
    held->entrants /= 2;
    held->turn = 0;
}

/* Later rounds are closer, so their trials are longer, and weigh more. */
void bf_tuner_record(bf_tuner *tuner, const bf_pass *pass, int64_t elements, double seconds)
{
    bf_tournament *held = tournament_of(tuner, pass);
    if (!held || held->entrants == 1)
        return;
    held->elements += elements;
    held->seconds += seconds;
    if (held->elements < tuner->trial_elements * BF_TILINGS / held->entrants)
        return;
    held->entrant[held->turn].cost += held->seconds / (double)held->elements / held->entrants;
    held->elements = 0;
    held->seconds = 0;
    if (++held->turn == held->entrants)
        keep_faster_half(held);
}
