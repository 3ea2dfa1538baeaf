#include "sixstep/plan/partition.h"

bf_range bf_portion_range(const bf_partition *self, int rank)
{
    bf_range whole = {0, self->indices};
    int64_t even = bf_ceil_div(self->indices, self->ranks);
    if (self->division == BF_EVENLY)
        return bf_part(whole, bf_round_up(even, self->grain), rank);
    if (self->division == BF_IN_TURN)
        return (bf_range){rank * even,
                          rank * even + bf_cyclic_count(self->ranks, rank, self->indices)};
    int group = self->ranks / self->rows.owners;
    bf_range owned = bf_owned_range(&self->rows, rank / group);
    bf_range rows = {bf_min(owned.begin / self->rows.unit, whole.end),
                     bf_min(owned.end / self->rows.unit, whole.end)};
    return bf_part(rows, bf_ceil_div(bf_length(rows), group), rank % group);
}

/* With equal shares the first owner has most rows, or else the last one, whose share of a real
 * spectrum has one bin more. The caller's own shares have any lengths. */
int64_t bf_longest_portion(const bf_partition *self)
{
    int64_t longest = bf_length(bf_portion_range(self, 0));
    if (self->division != BF_BY_ROWS)
        return longest;
    int owners = self->rows.owners, group = self->ranks / owners;
    for (int owner = self->rows.borders ? 1 : owners - 1; owner < owners; owner++)
        longest = bf_max(longest, bf_length(bf_portion_range(self, owner * group)));
    return longest;
}

int64_t bf_chunk_count(const bf_partition *self)
{
    int64_t chunks = 1;
    for (int c = 0; c < self->cuts; c++)
        chunks *= self->cut[c].count;
    return chunks;
}

int64_t bf_chunks_in_round(const bf_partition *self)
{
    return self->cuts ? bf_chunk_count(self) / self->cut[0].count : 1;
}

bf_chunk bf_chunk_at(const bf_partition *self, int64_t number)
{
    bf_chunk chunk;
    for (int a = 0; a < BF_MAX_AXES; a++)
        chunk.index[a] = (bf_range){0, INT64_MAX};
    for (int c = self->cuts - 1; c >= 0; number /= self->cut[c--].count) {
        const bf_cut *cut = &self->cut[c];
        int64_t begin = number % cut->count * cut->length;
        chunk.index[cut->axis] = (bf_range){begin, begin + cut->length};
    }
    return chunk;
}

bf_chunk bf_chunk_in_turn(const bf_partition *self, int64_t turn)
{
    return bf_chunk_at(self, self->backwards ? bf_chunk_count(self) - 1 - turn : turn);
}
