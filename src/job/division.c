/* The ranks are counted here in units of the round's group size. Ranks that are left over belong to
 * the last unit. */
#include "src/job/division.h"

#include "core/arith.h"

#include <stdlib.h>

static int larger_first(const void *a, const void *b, void *context)
{
    const bf_file_need *needs = context;
    int first = *(const int *)a, second = *(const int *)b;
    if (needs[first].bytes != needs[second].bytes)
        return needs[first].bytes > needs[second].bytes ? -1 : 1;
    return first - second;
}

static int least_of(const double *values, int count)
{
    int least = 0;
    for (int i = 1; i < count; i++)
        least = values[i] < values[least] ? i : least;
    return least;
}

/* Each file, from the largest on, goes to the unit that has the least work so far. Files of one
 * size thus follow each other, and can share a plan. */
static void give_files_to_units(const bf_file_need *needs, int units, int unit, double *work,
                                bf_own_files *own)
{
    own->group = unit;
    for (int i = 0; i < own->round_files; i++) {
        int file = own->files[i], taker = least_of(work, units);
        work[taker] += bf_work_of_file(needs[file]);
        if (taker == unit)
            own->files[own->count++] = file;
    }
}

/* Each file gets one unit, and each further unit goes to the file with the fewest for its work. */
static void give_units_to_files(const bf_file_need *needs, int units, int unit,
                                double *units_for_work, int *units_of_file, bf_own_files *own)
{
    for (int given = 0; given < units; given++) {
        int i = given < own->round_files ? given : least_of(units_for_work, own->round_files);
        units_for_work[i] = ++units_of_file[i] / bf_work_of_file(needs[own->files[i]]);
    }
    for (int end = units_of_file[0]; end <= unit;)
        end += units_of_file[++own->group];
    own->files[own->count++] = own->files[own->group];
}

bf_status bf_divide_files(bf_workload workload, int group_size, int rank, bf_own_files *own)
{
    int units = workload.ranks / group_size, unit = (int)bf_min(rank / group_size, units - 1);
    *own = (bf_own_files){.files = calloc((size_t)workload.files, sizeof *own->files)};
    double *loads = calloc((size_t)units, sizeof *loads);
    int *units_of_file = calloc((size_t)units, sizeof *units_of_file);
    bool allocated = own->files && loads && units_of_file;
    for (int i = 0; i < workload.files && allocated; i++)
        if (workload.needs[i].ranks == group_size)
            own->files[own->round_files++] = i;
    if (allocated && own->round_files) {
        qsort_r(own->files, (size_t)own->round_files, sizeof *own->files, larger_first,
                (void *)workload.needs);
        if (own->round_files >= units)
            give_files_to_units(workload.needs, units, unit, loads, own);
        else
            give_units_to_files(workload.needs, units, unit, loads, units_of_file, own);
    }
    free(units_of_file);
    free(loads);
    return allocated ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the list of files");
}
