/* Rows that lie a power of two apart compete for the same cache sets. So a box is transposed
 * through a padded scratch buffer, and both arrays are accessed only in long contiguous runs. */
#include "cpu/move.h"

#include "core/copy.h"

enum { BOX_ELEMENTS = 16 * 1024, BOX_LANES = 128, SHORT_RUN = 8, PADDING = 4 };

/* Runs that lie apart are prefetched so many bytes before their turn, and at least one run. */
enum { AHEAD_BYTES = 2048 };

/* Returns the axis with the least stride on this side, preferring axes that are long enough for an
 * inner loop. */
static int fastest_axis(const bf_pass *pass, bf_side side)
{
    int best = 0;
    for (int a = 1; a < BF_AXES; a++) {
        const bf_axis *axis = &pass->axis[a], *rival = &pass->axis[best];
        int64_t run = bf_min(axis->count, SHORT_RUN), rival_run = bf_min(rival->count, SHORT_RUN);
        if (run > rival_run || (run == rival_run && axis->stride[side] < rival->stride[side]))
            best = a;
    }
    return best;
}

bf_move bf_move_of(const bf_pass *pass, bf_precision precision)
{
    int written = fastest_axis(pass, BF_TARGET), read = fastest_axis(pass, BF_SOURCE);
    bf_move move = {.pass = *pass,
                    .transposes = read != written,
                    .boxes = 1,
                    .element_bytes = bf_element_bytes(precision) / (pass->real ? 2 : 1)};
    int second = move.transposes ? read : (written + 1) % BF_AXES;
    if (!move.transposes && pass->axis[second].count < SHORT_RUN &&
        pass->axis[(written + 2) % BF_AXES].count > pass->axis[second].count)
        second = (written + 2) % BF_AXES;
    bf_axis *axis = move.pass.axis;
    axis[BF_POINTS] = pass->axis[written];
    axis[BF_LANES] = pass->axis[second];
    axis[BF_BATCH] = pass->axis[BF_POINTS + BF_LANES + BF_BATCH - written - second];

    move.streams = pass->streaming && axis[BF_POINTS].count >= SHORT_RUN &&
                   axis[BF_POINTS].stride[BF_SOURCE] == 1 && axis[BF_POINTS].stride[BF_TARGET] == 1;

    /* Short axes are taken whole, since their elements share cache lines. */
    int64_t *edge = move.edge,
            runs = bf_max(BOX_ELEMENTS / SHORT_RUN / axis[BF_POINTS].count, SHORT_RUN);
    edge[BF_LANES] = bf_min(axis[BF_LANES].count, move.transposes ? BOX_LANES : runs);
    edge[BF_BATCH] = axis[BF_BATCH].count < SHORT_RUN ? axis[BF_BATCH].count : 1;
    int64_t room = BOX_ELEMENTS / (edge[BF_LANES] * edge[BF_BATCH]);
    edge[BF_POINTS] = bf_min(axis[BF_POINTS].count, bf_pow2(bf_log2(room)));
    edge[BF_BATCH] = bf_min(axis[BF_BATCH].count, BOX_ELEMENTS / edge[BF_LANES] / edge[BF_POINTS]);
    for (int a = 0; a < BF_AXES; a++)
        move.boxes *= bf_ceil_div(axis[a].count, edge[a]);
    return move;
}

static void move_plane(const bf_move *move, const bf_axis *axis, const char *from, char *to,
                       char *scratch)
{
    int64_t size = move->element_bytes, points = axis[BF_POINTS].count,
            lanes = axis[BF_LANES].count;
    int64_t from_point = axis[BF_POINTS].stride[BF_SOURCE] * size;
    int64_t from_lane = axis[BF_LANES].stride[BF_SOURCE] * size;
    int64_t to_point = axis[BF_POINTS].stride[BF_TARGET] * size;
    int64_t to_lane = axis[BF_LANES].stride[BF_TARGET] * size;
    if (move->transposes && from_point > SHORT_RUN * 2 * size) {
        int64_t pitch = (lanes + PADDING) * size;
        int64_t ahead = bf_max(AHEAD_BYTES / bf_max(lanes * size, 1), 2);
        for (int64_t point = 0; point < points; point++) {
            if (point + ahead < points)
                bf_prefetch_run(from + (point + ahead) * from_point, lanes * from_lane);
            bf_copy_run(scratch + point * pitch, size, from + point * from_point, from_lane, lanes,
                        size);
        }
        from = scratch;
        from_point = pitch;
        from_lane = size;
    }
    int64_t ahead = bf_max(AHEAD_BYTES / bf_max(points * size, 1), 1);
    for (int64_t lane = 0; lane < lanes; lane++) {
        if (lane + ahead < lanes && !move->transposes)
            bf_prefetch_run(from + (lane + ahead) * from_lane, points * from_point);
        if (move->streams) {
            bf_stream_run(to + lane * to_lane, from + lane * from_lane, points * size);
            continue;
        }
        if (lane + ahead < lanes)
            bf_prefetch_run(to + (lane + ahead) * to_lane, points * to_point);
        bf_copy_run(to + lane * to_lane, to_point, from + lane * from_lane, from_point, points,
                    size);
    }
    if (move->streams)
        bf_finish_streaming();
}

void bf_move_box(const bf_move *move, int64_t box, const void *source, void *target, void *scratch)
{
    bf_pass pass = move->pass;
    for (bf_axis_name a = BF_POINTS; a < BF_AXES; a++) {
        bf_range whole = {0, pass.axis[a].count};
        int64_t across = bf_ceil_div(whole.end, move->edge[a]);
        pass = bf_pass_slice(pass, a, bf_part(whole, move->edge[a], box % across));
        box /= across;
    }
    for (int64_t s = 0; s < pass.axis[BF_BATCH].count; s++) {
        bf_pass plane = bf_pass_slice(pass, BF_BATCH, (bf_range){s, s + 1});
        move_plane(move, plane.axis,
                   (const char *)source + plane.origin[BF_SOURCE] * move->element_bytes,
                   (char *)target + plane.origin[BF_TARGET] * move->element_bytes, scratch);
    }
}
