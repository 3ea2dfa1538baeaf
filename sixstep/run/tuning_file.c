/* Format 1 is text: the heading; a line for each kind of pass, with its six numbers, the widening
 * and 1 for streaming; and "end" with the hash of all before it. */
#include "sixstep/run/tuning_file.h"

#include "core/hash.h"
#include "core/save.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { TEXT_BYTES = 4096, KIND = BF_COUNT(((bf_tiling_search *)0)->kind) };

#define APPEND(text, ...) snprintf((text) + strlen(text), TEXT_BYTES - strlen(text), __VA_ARGS__)

static void write_heading(const bf_problem *problem, uint64_t passes, char text[TEXT_BYTES])
{
    const bf_shape *shape = &problem->shape;
    snprintf(text, TEXT_BYTES,
             "bigfft-tuning 1\n%.96s, %s, cache %" PRId64 ", threads %d, ranks %d of %d\n%" PRId64
             " x %" PRId64 ", kind %d%d%d%d%d%d",
             bf_topology_model(&problem->topology), problem->kernels->name, problem->cache_bytes,
             problem->threads, problem->team.node_ranks, problem->team.ranks, shape->rows,
             shape->points, shape->planar, shape->real, problem->precision, problem->inverse,
             problem->in_place, problem->shared_memory);
    for (const bf_layout *side = problem->layout; side < problem->layout + BF_SIDES; side++)
        APPEND(text, "%d%d", side->shares.cyclic, side->outer > 0);
    APPEND(text, ", passes %016" PRIx64 "\n", passes);
}

static void name_file(const bf_problem *problem, const char *heading, char path[PATH_MAX + 64])
{
    snprintf(path, PATH_MAX + 64, "%s/tuning-%016" PRIx64, problem->tuning_folder,
             bf_hash(heading, strlen(heading)));
}

/* Appends to the heading. */
static void write_body(const bf_tuner *tuner, char text[TEXT_BYTES])
{
    for (const bf_tiling_search *held = tuner->search; held < tuner->search + tuner->searches;
         held++) {
        for (int i = 0; held->candidates == 1 && i < KIND; i++)
            APPEND(text, "%" PRId64 " ", held->kind[i]);
        if (held->candidates == 1)
            APPEND(text, "%d %d\n", held->candidate->tiling.widening,
                   held->candidate->tiling.streaming);
    }
    uint64_t hash = bf_hash(text, strlen(text));
    APPEND(text, "end %016" PRIx64 "\n", hash);
}

/* A file is sound if what is read from it would be written the same way. `text` has the heading. */
static bool parse(char *stored, char text[TEXT_BYTES], bf_tuner *tuner)
{
    char *next = stored + strlen(text);
    while (*next && *next != 'e' && tuner->searches < BF_MAX_SEARCHES) {
        bf_tiling_search *held = &tuner->search[tuner->searches++];
        for (int i = 0; i < KIND; i++)
            held->kind[i] = strtoll(next, &next, 10);
        held->candidates = 1;
        held->candidate->tiling.widening =
            (int)bf_clamp(strtol(next, &next, 10), 0, BF_WIDENINGS - 1);
        held->candidate->tiling.streaming = strtol(next, &next, 10);
        next += *next == '\n';
    }
    write_body(tuner, text);
    return strcmp(text, stored) == 0;
}

bool bf_tuning_load(const bf_problem *problem, uint64_t passes, bf_tuner *tuner)
{
    char text[TEXT_BYTES], stored[TEXT_BYTES] = "", path[PATH_MAX + 64];
    write_heading(problem, passes, text);
    if (problem->team.rank == 0 && problem->tuning_folder) {
        name_file(problem, text, path);
        FILE *file = fopen(path, "re");
        if (file) {
            stored[fread(stored, 1, TEXT_BYTES - 1, file)] = '\0';
            fclose(file);
        }
    }
    MPI_Bcast(stored, TEXT_BYTES, MPI_CHAR, 0, problem->team.comm);
    bf_tuner read = {.trial_elements = tuner->trial_elements};
    int found = parse(stored, text, &read);
    if (found && tuner->trial_elements)
        *tuner = read;
    MPI_Bcast(&found, 1, MPI_INT, 0, problem->team.comm);
    return found;
}

void bf_tuning_save(const bf_problem *problem, uint64_t passes, const bf_tuner *tuner)
{
    char text[TEXT_BYTES], path[PATH_MAX + 64];
    if (problem->team.rank || !problem->tuning_folder)
        return;
    write_heading(problem, passes, text);
    name_file(problem, text, path);
    write_body(tuner, text);
    bf_save_text(path, text);
}
