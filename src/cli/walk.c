#include "src/cli/walk.h"

#include "mpi/agree.h"
#include "src/cli/console.h"

#include <complex.h>
#include <stdlib.h>
#include <string.h>

enum { OWN_PIECE = 4 << 20, CARRIED_PIECE = 1 << 17 };

static bf_status walk_own(const bf_array_view *array, const bf_walker *walker)
{
    int64_t first = walker->natural ? bigfft_global_index(array->plan, array->side, 0) : 0;
    bf_range share = {first, first + array->count};
    bf_status status = BF_OK;
    for (int64_t done = 0; done < array->count && !status; done += OWN_PIECE) {
        bf_console_progress((double)done / (double)array->count);
        status = walker->visit(walker->context, array, bf_piece(share, OWN_PIECE, done / OWN_PIECE),
                               array->data + 2 * done);
    }
    return bf_agree(array->comm, status);
}

/* One end of an all-to-all: elements, and where each is in its holder's array, rank by rank. */
typedef struct {
    int *counts, *starts;
    int64_t *locals;
    double complex *values;
} post;

/* Carries pieces between the ranks that visit them and the ranks that hold them. */
typedef struct {
    int ranks;
    post visitor, holder;
    int slot[CARRIED_PIECE]; /* of each element of the piece, at the visitor's end */
    double complex piece[CARRIED_PIECE];
} courier;

/* From the counts. Returns false when memory runs out. */
static bool make_room(post *end, int ranks)
{
    size_t total = 1;
    for (int rank = 0; rank < ranks; rank++) {
        end->starts[rank] = (int)total - 1;
        total += (size_t)end->counts[rank];
    }
    free(end->locals);
    free(end->values);
    end->locals = malloc(total * sizeof *end->locals);
    end->values = malloc(total * sizeof *end->values);
    return end->locals && end->values;
}

static bf_status agree_on_memory(const bf_array_view *array, bool enough)
{
    return bf_agree(array->comm,
                    enough ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffers"));
}

/* Tells the holders which of their elements the piece has. */
static bf_status address(courier *self, const bf_array_view *array, bf_range piece)
{
    post *visitor = &self->visitor, *holder = &self->holder;
    int64_t local;
    memset(visitor->counts, 0, (size_t)self->ranks * sizeof(int));
    for (int64_t i = 0; i < bf_length(piece); i++)
        self->slot[i] =
            visitor->counts[bigfft_locate(array->plan, array->side, piece.begin + i, &local)]++;
    MPI_Alltoall(visitor->counts, 1, MPI_INT, holder->counts, 1, MPI_INT, array->comm);
    bf_status status =
        agree_on_memory(array, make_room(visitor, self->ranks) && make_room(holder, self->ranks));
    if (status)
        return status;
    for (int64_t i = 0; i < bf_length(piece); i++) {
        self->slot[i] +=
            visitor->starts[bigfft_locate(array->plan, array->side, piece.begin + i, &local)];
        visitor->locals[self->slot[i]] = local;
    }
    MPI_Alltoallv(visitor->locals, visitor->counts, visitor->starts, MPI_INT64_T, holder->locals,
                  holder->counts, holder->starts, MPI_INT64_T, array->comm);
    return BF_OK;
}

static void send_values(const bf_array_view *array, const post *from, const post *to)
{
    MPI_Alltoallv(from->values, from->counts, from->starts, MPI_C_DOUBLE_COMPLEX, to->values,
                  to->counts, to->starts, MPI_C_DOUBLE_COMPLEX, array->comm);
}

static bf_status carry(courier *self, const bf_array_view *array, const bf_walker *walker,
                       bf_range piece)
{
    const post *visitor = &self->visitor, *holder = &self->holder;
    double complex *held = (double complex *)array->data;
    int count = holder->starts[self->ranks - 1] + holder->counts[self->ranks - 1];
    if (!walker->fills) {
        for (int i = 0; i < count; i++)
            holder->values[i] = held[holder->locals[i]];
        send_values(array, holder, visitor);
        for (int64_t i = 0; i < bf_length(piece); i++)
            self->piece[i] = visitor->values[self->slot[i]];
    }
    bf_status status = bf_length(piece)
                           ? walker->visit(walker->context, array, piece, (double *)self->piece)
                           : BF_OK;
    if (walker->fills) {
        for (int64_t i = 0; i < bf_length(piece); i++)
            visitor->values[self->slot[i]] = self->piece[i];
        send_values(array, visitor, holder);
        for (int i = 0; i < count; i++)
            held[holder->locals[i]] = holder->values[i];
    }
    return bf_agree(array->comm, status);
}

/* In each round the ranks take neighbouring pieces, whose holders are then spread evenly. */
static bf_status walk_carried(const bf_array_view *array, const bf_walker *walker)
{
    int rank, ranks;
    MPI_Comm_rank(array->comm, &rank);
    MPI_Comm_size(array->comm, &ranks);
    courier *self = calloc(1, sizeof *self);
    int(*tables)[ranks] = calloc(4, sizeof *tables);
    bf_status status = agree_on_memory(array, self && tables);
    if (!status) {
        self->ranks = ranks;
        self->visitor = (post){.counts = tables[0], .starts = tables[1]};
        self->holder = (post){.counts = tables[2], .starts = tables[3]};
    }
    for (int64_t first = 0; !status && first * CARRIED_PIECE < array->points; first += ranks) {
        bf_range piece = bf_piece((bf_range){0, array->points}, CARRIED_PIECE, first + rank);
        bf_console_progress((double)piece.begin / (double)array->points);
        if (!(status = address(self, array, piece)))
            status = carry(self, array, walker, piece);
    }
    for (int end = 0; self && end < 2; end++) {
        free((end ? self->holder : self->visitor).locals);
        free((end ? self->holder : self->visitor).values);
    }
    free(tables);
    free(self);
    return status;
}

bf_status bf_walk(const bf_array_view *array, const bf_walker *walker)
{
    return walker->natural && !array->in_blocks ? walk_carried(array, walker)
                                                : walk_own(array, walker);
}
