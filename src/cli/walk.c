#include "src/cli/walk.h"

#include "mpi/agree.h"
#include "src/cli/console.h"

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
        status = walker->visit(walker->context, array, bf_part(share, OWN_PIECE, done / OWN_PIECE),
                               array->data + done * bf_kind_bytes(array->kind));
    }
    return bf_agree(array->comm, status);
}

/* One end of an all-to-all: elements, and where each is in its holder's array, rank by rank. */
typedef struct {
    int *counts, *starts;
    int64_t *locals;
    char *values;
} post;

/* Carries pieces between the ranks that visit them and the ranks that hold them. */
typedef struct {
    int ranks;
    size_t size; /* of an element */
    MPI_Datatype element;
    post visitor, holder;
    int slot[CARRIED_PIECE]; /* of each element of the piece, at the visitor's end */
    double piece[2 * CARRIED_PIECE];
} courier;

/* From the counts. Returns false when memory runs out. */
static bool make_room(post *end, int ranks, size_t size)
{
    size_t total = 1;
    for (int rank = 0; rank < ranks; rank++) {
        end->starts[rank] = (int)total - 1;
        total += (size_t)end->counts[rank];
    }
    free(end->locals);
    free(end->values);
    end->locals = malloc(total * sizeof *end->locals);
    end->values = malloc(total * size);
    return end->locals && end->values;
}

static bf_status agree_on_memory(const bf_array_view *array, bool enough)
{
    return bf_agree(array->comm,
                    enough ? BF_OK : bf_fail(BF_NO_MEMORY, "cannot allocate the file's buffers"));
}

static int holder_of(const bf_array_view *array, const bf_walker *walker, int64_t index,
                     int64_t *local)
{
    int64_t rows = array->task->rows;
    return bigfft_locate(array->plan, array->side,
                         walker->by_columns ? index % rows * array->columns + index / rows : index,
                         local);
}

/* Tells the holders which of their elements the piece has. */
static bf_status address(courier *self, const bf_array_view *array, const bf_walker *walker,
                         bf_range piece)
{
    post *visitor = &self->visitor, *holder = &self->holder;
    int64_t local;
    memset(visitor->counts, 0, (size_t)self->ranks * sizeof(int));
    for (int64_t i = 0; i < bf_length(piece); i++)
        self->slot[i] = visitor->counts[holder_of(array, walker, piece.begin + i, &local)]++;
    MPI_Alltoall(visitor->counts, 1, MPI_INT, holder->counts, 1, MPI_INT, array->comm);
    bool enough =
        make_room(visitor, self->ranks, self->size) && make_room(holder, self->ranks, self->size);
    bf_status status = agree_on_memory(array, enough);
    if (status || !enough)
        return status;
    for (int64_t i = 0; i < bf_length(piece); i++) {
        self->slot[i] += visitor->starts[holder_of(array, walker, piece.begin + i, &local)];
        visitor->locals[self->slot[i]] = local;
    }
    MPI_Alltoallv(visitor->locals, visitor->counts, visitor->starts, MPI_INT64_T, holder->locals,
                  holder->counts, holder->starts, MPI_INT64_T, array->comm);
    return BF_OK;
}

static void send_values(const courier *self, MPI_Comm comm, const post *from, const post *to)
{
    MPI_Alltoallv(from->values, from->counts, from->starts, self->element, to->values, to->counts,
                  to->starts, self->element, comm);
}

static void copy(const courier *self, void *to, int64_t place, const void *from, int64_t index)
{
    memcpy((char *)to + (size_t)place * self->size, (const char *)from + (size_t)index * self->size,
           self->size);
}

static bf_status carry(courier *self, const bf_array_view *array, const bf_walker *walker,
                       bf_range piece)
{
    const post *visitor = &self->visitor, *holder = &self->holder;
    int count = holder->starts[self->ranks - 1] + holder->counts[self->ranks - 1];
    if (!walker->fills) {
        for (int i = 0; i < count; i++)
            copy(self, holder->values, i, array->data, holder->locals[i]);
        send_values(self, array->comm, holder, visitor);
        for (int64_t i = 0; i < bf_length(piece); i++)
            copy(self, self->piece, i, visitor->values, self->slot[i]);
    }
    bf_status status =
        bf_length(piece) ? walker->visit(walker->context, array, piece, self->piece) : BF_OK;
    if (walker->fills) {
        for (int64_t i = 0; i < bf_length(piece); i++)
            copy(self, visitor->values, self->slot[i], self->piece, i);
        send_values(self, array->comm, visitor, holder);
        for (int i = 0; i < count; i++)
            copy(self, array->data, holder->locals[i], holder->values, i);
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
    int64_t total = array->task->rows * array->columns;
    MPI_Datatype element;
    MPI_Type_contiguous((int)bf_kind_bytes(array->kind), MPI_BYTE, &element);
    MPI_Type_commit(&element);
    if (!status) {
        self->ranks = ranks;
        self->size = (size_t)bf_kind_bytes(array->kind);
        self->element = element;
        self->visitor = (post){.counts = tables[0], .starts = tables[1]};
        self->holder = (post){.counts = tables[2], .starts = tables[3]};
    }
    for (int64_t first = 0; !status && first * CARRIED_PIECE < total; first += ranks) {
        bf_range piece = bf_part((bf_range){0, total}, CARRIED_PIECE, first + rank);
        bf_console_progress((double)piece.begin / (double)total);
        if (!(status = address(self, array, walker, piece)))
            status = carry(self, array, walker, piece);
    }
    for (int end = 0; self && end < 2; end++) {
        free((end ? self->holder : self->visitor).locals);
        free((end ? self->holder : self->visitor).values);
    }
    MPI_Type_free(&element);
    free(tables);
    free(self);
    return status;
}

bf_status bf_walk(const bf_array_view *array, const bf_walker *walker)
{
    return walker->natural && (walker->by_columns || !array->in_blocks)
               ? walk_carried(array, walker)
               : walk_own(array, walker);
}
