#include "sixstep/baseline/classic_transpose.h"

#include <omp.h>
#include <string.h>

enum { BLOCK = 64 };

/* Through a buffer in cache, so that memory is read and written in runs although rows a power of
 * two apart share their cache sets. */
static void transpose(const bf_transposer *transposer, const bf_complex *from, bf_complex *to,
                      int64_t rows, int64_t columns)
{
#pragma omp parallel for num_threads(transposer->problem->threads) collapse(2) schedule(static)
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

static bf_region region_of(const bf_matrix *matrix, int rank)
{
    bf_range columns = bf_columns_of(matrix, rank);
    return (bf_region){columns.begin,
                       {1, matrix->rows, bf_length(columns)},
                       {matrix->shares.total, matrix->columns, 1}};
}

/* Between this rank's share and the pieces of it in each rank's columns, one after another. */
static void pack(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *share,
                 bf_complex *pieces, bf_copy_direction direction)
{
    const bf_problem *problem = transposer->problem;
    bf_extent extent = {bf_share_of(matrix->shares, problem->team.rank), (char *)share};
#pragma omp parallel num_threads(problem->threads) firstprivate(pieces)
    for (int rank = 0; rank < problem->team.ranks; rank++) {
        bf_region region = region_of(matrix, rank);
        bf_range whole = bf_region_within(&region, extent.range);
        bf_range part = bf_part(whole, bf_ceil_div(bf_length(whole), omp_get_num_threads()),
                                omp_get_thread_num());
        bf_region_copy(&region, part, (char *)(pieces + part.begin - whole.begin), extent,
                       sizeof *share, direction);
        pieces += bf_length(whole);
    }
    bf_phases_charge(transposer->phases, "pack");
}

/* From the packed pieces to the panel of this rank's columns, or back. */
static void all_to_all(const bf_transposer *transposer, const bf_matrix *matrix,
                       const bf_complex *from, bf_complex *to, bool to_panel)
{
    const bf_team *team = &transposer->problem->team;
    int *sent = transposer->counts, *sent_at = sent + team->ranks;
    int *received = sent_at + team->ranks, *received_at = received + team->ranks;
    bf_region own = region_of(matrix, team->rank);
    for (int rank = 0; rank < team->ranks; rank++) {
        bf_region theirs = region_of(matrix, rank);
        bf_range piece = bf_region_within(&theirs, bf_share_of(matrix->shares, team->rank));
        bf_range in_panel = bf_region_within(&own, bf_share_of(matrix->shares, rank));
        sent[rank] = (int)bf_length(to_panel ? piece : in_panel);
        received[rank] = (int)bf_length(to_panel ? in_panel : piece);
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
    const bf_team *team = &transposer->problem->team;
    if (team->ranks > 1) {
        pack(transposer, matrix, from, to, BF_PACK);
        all_to_all(transposer, matrix, to, spare, true);
        from = spare;
    }
    transpose(transposer, from, to, matrix->rows, bf_length(bf_columns_of(matrix, team->rank)));
}

void bf_rows_to_columns(const bf_transposer *transposer, const bf_matrix *matrix, bf_complex *from,
                        bf_complex *to)
{
    const bf_team *team = &transposer->problem->team;
    transpose(transposer, from, to, bf_length(bf_columns_of(matrix, team->rank)), matrix->rows);
    if (team->ranks > 1) {
        all_to_all(transposer, matrix, to, from, false);
        pack(transposer, matrix, to, from, BF_UNPACK);
    }
}
