#include "sixstep/baseline/classic_transpose.h"

#include "core/copy.h"

#include <omp.h>
#include <string.h>

enum { BLOCK = 64 };

/* Transposes a local matrix through a small buffer in the cache. Memory is then read and written in
 * contiguous runs, although rows a power of two apart compete for the same cache sets. */
static void transpose(const bf_transposer *transposer, const bf_complex *from, bf_complex *to,
                      int64_t rows, int64_t columns)
{
#pragma omp parallel for num_threads(transposer->resources->threads) collapse(2) schedule(static)
    for (int64_t top = 0; top < rows; top += BLOCK) {
        for (int64_t left = 0; left < columns; left += BLOCK) {
            bf_complex block[BLOCK][BLOCK + 1];
            int64_t height = bf_min(BLOCK, rows - top), width = bf_min(BLOCK, columns - left);
            for (int64_t i = 0; i < height; i++)
                memcpy(block[i], from + (top + i) * columns + left, (size_t)width * sizeof *from);
            for (int64_t j = 0; j < width; j++)
                for (int64_t i = 0; i < height; i++)
                    to[(left + j) * rows + top + i] = block[i][j];
        }
    }
    bf_phases_charge(transposer->phases, "transpose");
}

/* Finds the boxes in which the share of `owner` meets the columns of `rank`, and returns their
 * count. */
static int boxes_of(const bf_matrix *matrix, int owner, int rank, bf_box boxes[BF_MAX_OWNED_BOXES])
{
    bf_box columns = bf_dense_box(2, (int64_t[]){matrix->rows, matrix->columns});
    columns.axis[1].index = bf_columns_of(matrix, rank);
    return bf_owned_boxes(&matrix->shares, owner, &columns, NULL, boxes);
}

static int elements_of(const bf_matrix *matrix, int owner, int rank)
{
    bf_box boxes[BF_MAX_OWNED_BOXES];
    int64_t elements = 0;
    for (int b = boxes_of(matrix, owner, rank, boxes); b > 0; b--)
        elements += bf_box_volume(&boxes[b - 1]);
    return (int)elements;
}

/* Packs this rank's share into the messages for all ranks, which follow one another. With
 * `unpacks`, it copies the other way. */
static void pack(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *share,
                 bf_complex *messages, bool unpacks)
{
    const bf_resources *resources = transposer->resources;
#pragma omp parallel num_threads(resources->threads) firstprivate(messages)
    for (int rank = 0; rank < resources->team.ranks; rank++) {
        bf_box boxes[BF_MAX_OWNED_BOXES];
        int count = boxes_of(matrix, resources->team.rank, rank, boxes);
        for (bf_box *box = boxes; box < boxes + count; messages += bf_box_volume(box++)) {
            bf_copy_end ends[] = {{(char *)share, BF_AT_ADDRESSES}, {(char *)messages, BF_PACKED}};
            bf_range all = {0, bf_box_volume(box)};
            bf_copy_box(
                &(bf_box_copy){box, box, ends[unpacks], ends[!unpacks], sizeof *share, false},
                bf_part(all, bf_ceil_div(all.end, omp_get_num_threads()), omp_get_thread_num()));
        }
    }
    bf_phases_charge(transposer->phases, "pack");
}

/* Sends the packed messages, and receives this rank's columns as a dense panel. Without `to_panel`,
 * the data goes the other way. */
static void all_to_all(const bf_transposer *transposer, const bf_matrix *matrix,
                       const bf_complex *from, bf_complex *to, bool to_panel)
{
    const bf_team *team = &transposer->resources->team;
    int *sent = transposer->counts, *sent_at = sent + team->ranks;
    int *received = sent_at + team->ranks, *received_at = received + team->ranks;
    for (int rank = 0; rank < team->ranks; rank++) {
        int in_share = elements_of(matrix, team->rank, rank);
        int in_panel = elements_of(matrix, rank, team->rank);
        sent[rank] = to_panel ? in_share : in_panel;
        received[rank] = to_panel ? in_panel : in_share;
        sent_at[rank] = rank ? sent_at[rank - 1] + sent[rank - 1] : 0;
        received_at[rank] = rank ? received_at[rank - 1] + received[rank - 1] : 0;
        if (rank != team->rank && sent[rank]) {
            transposer->phases->sent_bytes += sent[rank] * (int64_t)sizeof *from;
            transposer->phases->sent_messages++;
        }
    }
    MPI_Alltoallv(from, sent, sent_at, MPI_C_DOUBLE_COMPLEX, to, received, received_at,
                  MPI_C_DOUBLE_COMPLEX, team->comm);
    transposer->phases->exchanges++;
    bf_phases_charge(transposer->phases, "alltoall");
}

void bf_columns_to_rows(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *from,
                        bf_complex *to, bf_complex *spare)
{
    const bf_team *team = &transposer->resources->team;
    if (team->ranks > 1) {
        pack(transposer, matrix, from, to, false);
        all_to_all(transposer, matrix, to, spare, true);
        from = spare;
    }
    transpose(transposer, from, to, matrix->rows, bf_length(bf_columns_of(matrix, team->rank)));
}

void bf_rows_to_columns(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *from,
                        bf_complex *to)
{
    const bf_team *team = &transposer->resources->team;
    transpose(transposer, from, to, bf_length(bf_columns_of(matrix, team->rank)), matrix->rows);
    if (team->ranks > 1) {
        all_to_all(transposer, matrix, to, from, false);
        pack(transposer, matrix, to, from, true);
    }
}
