/* Both kinds of file are text, in format 1. After a heading, a tuning file has a line for each kind
 * of pass, with the six numbers that identify it, its tiles' widening, and 1 or 0 for streaming
 * stores. A variant file has one line, with the sweeps, the hops, and 1 or 0 for MPI's all-to-all;
 * 0 sweeps are three, and 0 hops leave the choice to the planner. The last line of either is "end"
 * and the hash of all the text before it. */
#include "sixstep/run/tuning_file.h"

#include "core/hash.h"
#include "core/save.h"
#include "mpi/calls.h"
#include "sixstep/plan/planner.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

enum { TEXT_BYTES = 4096, HASHED_PASSES = 16, KIND = BF_COUNT(((bf_tiling_search *)0)->kind) };

#define APPEND(text, ...) snprintf((text) + strlen(text), TEXT_BYTES - strlen(text), __VA_ARGS__)

/* Format 1 tells the plans of one problem apart by this hash of their passes' axes. The hash covers
 * at least 16 passes, with zeros for the unused ones. In a cyclic array it takes the strides within
 * one rank's own array, except on the axis that the ranks divide, and on an axis whose stride is
 * the whole array. */
static uint64_t hash_of_passes(const bf_plan *plan)
{
    uint64_t hash = bf_hash(NULL, 0);
    int passes = 0;
    for (const bf_step *step = plan->step; step < plan->step + plan->steps; step++) {
        bf_pass pass = step->pass;
        if (step->kind != BF_PASS)
            continue;
        for (bf_side side = BF_SOURCE; side < BF_SIDES; side++) {
            const bf_distribution *array = &step->buffer[side].distribution;
            for (int a = 0; a < BF_AXES && array->kind == BF_CYCLIC; a++)
                if (pass.axis[BF_POINTS].count > 1 && a != step->partition.axis &&
                    pass.axis[a].stride[side] != array->total)
                    pass.axis[a].stride[side] /= array->owners;
        }
        hash = bf_hash_more(hash, pass.axis, sizeof pass.axis);
        passes++;
    }
    for (; passes < HASHED_PASSES; passes++)
        hash = bf_hash_more(hash, (bf_axis[BF_AXES]){0}, sizeof(bf_axis[BF_AXES]));
    return hash;
}

/* Starts the heading, which describes the node and the problem. It gives the shape as rows of the
 * last axis, and says whether the first of several axes is transformed. */
static void start_heading(const char *kind, const bf_problem *problem,
                          const bf_resources *resources, char text[TEXT_BYTES])
{
    const bf_shape *shape = &problem->shape;
    int64_t points = shape->length[shape->axes - 1];
    int64_t rows = shape->axes > 1 ? bf_shape_elements(shape, false) / points : 0;
    snprintf(text, TEXT_BYTES,
             "bigfft-%s 1\n%.96s, %s, cache %" PRId64 ", threads %d, ranks %d of %d\n%" PRId64
             " x %" PRId64 ", kind %d%d%d%d%d%d",
             kind, bf_topology_model(&resources->topology), resources->kernels->name,
             resources->cache_bytes, resources->threads, resources->team.node_ranks,
             resources->team.ranks, rows, points, rows && shape->kind[0] != BF_NO_TRANSFORM,
             bf_is_real(shape), problem->precision, problem->inverse, problem->in_place,
             resources->shared_memory);
    for (const bf_layout *side = problem->layout; side < problem->layout + BF_SIDES; side++)
        APPEND(text, "%d%d", side->distribution.kind == BF_CYCLIC, side->transposed);
}

static void name_file(const char *kind, const bf_resources *resources, const char *heading,
                      char path[PATH_MAX + 64])
{
    snprintf(path, PATH_MAX + 64, "%s/%s-%016" PRIx64, resources->tuning_folder, kind,
             bf_hash(heading, strlen(heading)));
}

static void append_hash(char text[TEXT_BYTES])
{
    uint64_t hash = bf_hash(text, strlen(text));
    APPEND(text, "end %016" PRIx64 "\n", hash);
}

/* Collective. Gives all ranks the file that rank 0 has for its heading, or an empty text. */
static void read_file(const char *kind, const bf_resources *resources, const char *heading,
                      char stored[TEXT_BYTES])
{
    char path[PATH_MAX + 64];
    if (resources->team.rank == 0 && resources->tuning_folder) {
        name_file(kind, resources, heading, path);
        FILE *file = fopen(path, "re");
        if (file) {
            stored[fread(stored, 1, TEXT_BYTES - 1, file)] = '\0';
            fclose(file);
        }
    }
    bf_broadcast(stored, TEXT_BYTES, MPI_CHAR, 0, resources->team.comm);
}

/* ---- Tilings ---- */

static void write_heading(const bf_plan *plan, const bf_resources *resources, char text[TEXT_BYTES])
{
    start_heading("tuning", &plan->problem, resources, text);
    /* Format 1 describes the plan in which the ranks share no memory at all. */
    bf_strategy apart = plan->strategy;
    apart.ring_group = 1;
    apart.transport = BF_POINT_TO_POINT;
    bf_plan described;
    if (!bf_plan_make(&plan->problem, &apart, &described))
        APPEND(text, ", passes %016" PRIx64 "\n", hash_of_passes(&described));
    bf_plan_release(&described);
}

/* Appends the chosen tilings and the closing hash to `text`, which holds the heading. */
static void write_body(const bf_tuner *tuner, char text[TEXT_BYTES])
{
    for (const bf_tiling_search *search = tuner->search; search < tuner->search + tuner->searches;
         search++) {
        for (int i = 0; search->candidates == 1 && i < KIND; i++)
            APPEND(text, "%" PRId64 " ", search->kind[i]);
        if (search->candidates == 1)
            APPEND(text, "%d %d\n", search->candidate->tiling.widening,
                   search->candidate->tiling.streaming);
    }
    append_hash(text);
}

/* Reads the tilings from the `stored` text. The file is valid if writing those tilings after the
 * expected heading, which `text` holds, gives the same text again. */
static bool parse(char *stored, char text[TEXT_BYTES], bf_tuner *tuner)
{
    char *next = stored + strlen(text);
    while (*next && *next != 'e' && tuner->searches < BF_MAX_SEARCHES) {
        bf_tiling_search *search = &tuner->search[tuner->searches++];
        for (int i = 0; i < KIND; i++)
            search->kind[i] = strtoll(next, &next, 10);
        search->candidates = 1;
        search->candidate->tiling.widening =
            (int)bf_clamp(strtol(next, &next, 10), 0, BF_WIDENINGS - 1);
        search->candidate->tiling.streaming = strtol(next, &next, 10);
        next += *next == '\n';
    }
    write_body(tuner, text);
    return strcmp(text, stored) == 0;
}

bool bf_tuning_load(const bf_plan *plan, const bf_resources *resources, bf_tuner *tuner)
{
    char text[TEXT_BYTES], stored[TEXT_BYTES] = "";
    write_heading(plan, resources, text);
    read_file("tuning", resources, text, stored);
    bf_tuner read = {.trial_elements = tuner->trial_elements};
    int found = parse(stored, text, &read);
    if (found && tuner->trial_elements)
        *tuner = read;
    bf_broadcast(&found, 1, MPI_INT, 0, resources->team.comm);
    return found;
}

void bf_tuning_save(const bf_plan *plan, const bf_resources *resources, const bf_tuner *tuner)
{
    char text[TEXT_BYTES], path[PATH_MAX + 64];
    if (resources->team.rank || !resources->tuning_folder)
        return;
    write_heading(plan, resources, text);
    name_file("tuning", resources, text, path);
    write_body(tuner, text);
    bf_save_text(path, text);
}

/* ---- Variants ---- */

static void write_variant_heading(const bf_problem *problem, const bf_resources *resources,
                                  const bf_variant *variant, char text[TEXT_BYTES])
{
    start_heading("variant", problem, resources, text);
    for (int a = 0; a < problem->shape.axes; a++)
        APPEND(text, ", %" PRId64 " %d", problem->shape.length[a], problem->shape.kind[a]);
    APPEND(text, ", soi %d, overwrite %d, tolerance 1e%d\n", variant->one_exchange,
           problem->overwrite_input,
           problem->tolerance > 0 ? (int)floor(log10(problem->tolerance)) : 0);
}

static void write_variant(const bf_limits *limits, char text[TEXT_BYTES])
{
    APPEND(text, "%d %d %d\n", limits->sweeps, limits->hops, limits->collective);
    append_hash(text);
}

/* The ranks' headings may differ, so all take what rank 0 has found. */
bool bf_variant_load(const bf_problem *problem, const bf_resources *resources, bf_variant *variant)
{
    char text[TEXT_BYTES], stored[TEXT_BYTES] = "";
    write_variant_heading(problem, resources, variant, text);
    read_file("variant", resources, text, stored);
    char *next = stored + strlen(text);
    struct {
        bf_limits limits;
        bool sound;
    } found = {variant->limits, false};
    found.limits.sweeps = (int)bf_clamp(strtol(next, &next, 10), 0, 3);
    found.limits.hops = (int)bf_clamp(strtol(next, &next, 10), 0, 2);
    found.limits.collective = strtol(next, &next, 10);
    write_variant(&found.limits, text);
    found.sound = strcmp(text, stored) == 0;
    bf_broadcast(&found, sizeof found, MPI_BYTE, 0, resources->team.comm);
    if (found.sound)
        variant->limits = found.limits;
    return found.sound;
}

void bf_variant_save(const bf_problem *problem, const bf_resources *resources,
                     const bf_variant *variant)
{
    char text[TEXT_BYTES], path[PATH_MAX + 64];
    if (resources->team.rank || !resources->tuning_folder)
        return;
    write_variant_heading(problem, resources, variant, text);
    name_file("variant", resources, text, path);
    write_variant(&variant->limits, text);
    bf_save_text(path, text);
}
