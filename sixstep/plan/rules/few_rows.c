/* Contiguous rows that are too few to keep every thread busy with whole rows. The passes below
 * divide each row's DFT among the threads, and among ranks that share their arrays. */
#include "core/factors.h"
#include "sixstep/plan/rules/rules.h"
#include "sixstep/plan/split.h"

/* The rules for several axes leave the last work array free. */
static const bf_memory spare = BF_WORK + BF_WORK_ARRAYS - 1;

/* Rows of `length` elements in another memory, on the same owners as the buffer's rows. */
static bf_buffer rows_like(bf_buffer buffer, int64_t rows, bf_memory memory, int64_t length)
{
    const bf_distribution *model = &buffer.distribution;
    return (bf_buffer){
        memory, bf_with_weight(*model, model->weight / (model->total / rows) * length), false};
}

/* The pass has the rows as its batch. */
static void add_in_rows(bf_plan *plan, const char *name, bf_pass pass, int64_t rows,
                        bf_buffer source, bf_buffer target)
{
    int64_t pitch = source.distribution.total / rows;
    pass.axis[BF_BATCH] = (bf_axis){rows, {pitch, target.distribution.total / rows}, 0};
    bf_draft draft = bf_draft_pass(plan, name, pass, bf_local(source), bf_local(target));
    if (bf_plan_owners(plan) > 1)
        bf_divide_by_rows(&draft, BF_BATCH, bf_with_unit(source.distribution, pitch), BF_BATCH);
    else
        bf_divide_for_balance(&draft);
    draft.step.pass.inverse = pass.inverse;
    draft.step.pass.scale = pass.scale ? pass.scale : 1;
    bf_add_pass(plan, &draft, BF_NEW_STAGE);
}

/* ---- Rows of any length, by Bluestein's transform (bluestein.c) ---- */

/* With C = C1 C2 and n = n1 C2 + n2, a DFT in place leaves bin k1 + C1 k2 at (k1, k2). The inverse
 * takes that order back. */
static void add_dfts_in_place(bf_plan *plan, int64_t rows, bf_buffer array, bool inverse,
                              double scale)
{
    int64_t length = array.distribution.total / rows, c2 = bf_root_divisor(length),
            c1 = length / c2;
    const bf_pass passes[] = {{.axis = {{c1, {c2, c2}, 0}, {c2, {1, 1}, inverse}}},
                              {.axis = {{c2, {1, 1}, 0}, {c1, {c2, c2}, !inverse}}}};
    for (int turn = 0; turn < 2; turn++) {
        bf_pass pass = passes[turn != inverse];
        pass.order = length;
        pass.inverse = inverse;
        pass.scale = turn ? scale : 1;
        add_in_rows(plan, turn != inverse ? "rows" : "columns", pass, rows, array, array);
    }
}

void bf_add_bluestein_rows(bf_plan *plan, int64_t length, int64_t rows, bf_buffer source,
                           bf_buffer target, double scale)
{
    int64_t padded = bf_convolution_length(length);
    bf_buffer work = rows_like(source, rows, spare, padded);
    bf_pass chirp = bf_map_of(BF_CHIRP, length, 2 * length);
    bf_pass zeros = bf_map_of(BF_ZERO, padded - length, 0);
    chirp.inverse = plan->problem.inverse;
    zeros.origin[BF_SOURCE] = zeros.origin[BF_TARGET] = length;
    add_in_rows(plan, "chirp", zeros, rows, work, work);
    add_in_rows(plan, "chirp", chirp, rows, source, work);
    add_dfts_in_place(plan, rows, work, false, 1);
    add_in_rows(plan, "filter", bf_map_of(BF_MULTIPLY, padded, 0), rows,
                rows_like(source, rows, BF_FILTER_BINS, padded), work);
    add_dfts_in_place(plan, rows, work, true, 1);
    chirp.scale = scale;
    add_in_rows(plan, "chirp", chirp, rows, work, target);
}

/* Each row gets its own copy of the filter, which so lies with the row's owner. */
void bf_add_filter_of_rows(bf_plan *prelude, const bf_plan *plan)
{
    const bf_step *multiply = bf_find_pass(plan, BF_MULTIPLY);
    if (!multiply)
        return;
    bf_buffer filter = prelude->end[BF_TARGET] = multiply->buffer[BF_SOURCE];
    int64_t rows = multiply->pass.axis[BF_BATCH].count;
    bf_pass fill = bf_map_of(BF_FILTER, filter.distribution.total / rows,
                             bf_find_pass(plan, BF_CHIRP)->pass.order);
    fill.taps = fill.axis[BF_LANES].count;
    fill.inverse = plan->problem.inverse;
    add_in_rows(prelude, "filter", fill, rows, filter, filter);
    add_dfts_in_place(prelude, rows, filter, false, 1 / (double)fill.taps);
}

/* ---- Long rows that the ranks of one owner divide ---- */

/* With L = L1 L2 and n = n1 L2 + n2, the first pass turns (n1, n2) into (n2, k1), and the second
 * into (k2, k1). */
void bf_add_divided_rows(bf_plan *plan, const char *name, int64_t length, int64_t rows,
                         bf_buffer source, bf_buffer target, double scale)
{
    int64_t second = bf_root_divisor(length), first = length / second;
    bool inverse = plan->problem.inverse;
    bf_buffer between =
        source.memory == target.memory ? rows_like(source, rows, spare, length) : target;
    add_in_rows(
        plan, name,
        (bf_pass){.axis = {{first, {second, 1}, 0}, {second, {1, first}, 0}}, .inverse = inverse},
        rows, source, between);
    add_in_rows(plan, name,
                (bf_pass){.axis = {{second, {first, first}, 0}, {first, {1, 1}, 1}},
                          .order = length,
                          .inverse = inverse,
                          .scale = scale},
                rows, between, target);
}
