#include "src/common/warning_list.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* Two warnings are of one kind if their texts agree up to the first digit, where the ranks' own
 * numbers begin. All failures of devices are of one kind. */
static bool are_of_one_kind(const bf_held_warning *a, const bf_held_warning *b)
{
    size_t length = strcspn(a->text, "0123456789");
    return a->event == b->event &&
           (a->event == BIGFFT_DEVICE_FAILURE ||
            (length == strcspn(b->text, "0123456789") && strncmp(a->text, b->text, length) == 0));
}

/* Adds the warning unless the list has one of its kind, and returns the list's entry. Returns null
 * if the list is full. */
static bf_held_warning *add(bf_warning_list *list, const bf_held_warning *warning)
{
    for (int w = 0; w < list->count; w++)
        if (are_of_one_kind(&list->warning[w], warning))
            return &list->warning[w];
    if (list->count == BF_MOST_WARNINGS)
        return NULL;
    list->warning[list->count] = *warning;
    return &list->warning[list->count++];
}

void bf_hold_warning(int event, const char *text, double fraction, void *list)
{
    (void)fraction;
    if (event == BIGFFT_PROGRESS)
        return;
    bf_held_warning warning = {.event = event};
    snprintf(warning.text, sizeof warning.text, "%s", text);
    add(list, &warning);
}

void bf_deliver_warnings(bf_warning_list *list, MPI_Comm comm, bigfft_callback *callback,
                         void *context)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    for (;;) {
        int w = 0;
        while (w < list->count && list->warning[w].delivered)
            w++;
        int sender = w < list->count ? rank : INT_MAX;
        MPI_Allreduce(MPI_IN_PLACE, &sender, 1, MPI_INT, MPI_MIN, comm);
        if (sender == INT_MAX)
            return;
        bf_held_warning next = rank == sender ? list->warning[w] : (bf_held_warning){0};
        MPI_Bcast(&next, sizeof next, MPI_BYTE, sender, comm);
        bf_held_warning *held = add(list, &next);
        if (held)
            held->delivered = true;
        if (rank == 0 && callback)
            callback(next.event, next.text, 0, context);
    }
}
