#include "sixstep/plan/validator/index_set.h"

/* The search for a common index gives up after so many candidates. */
enum { SEARCH_LIMIT = 1 << 20 };

bf_index_set bf_set_expanded(bf_index_set set, int64_t factor)
{
    set.first *= factor;
    for (int a = 0; a < set.axes; a++)
        set.axis[a].stride *= factor;
    if (factor > 1)
        bf_set_add_axis(&set, factor, 1);
    return set;
}

bf_index_set bf_set_slice(bf_index_set set, int axis, bf_range range)
{
    set.first += range.begin * set.axis[axis].stride;
    set.axis[axis].count = bf_length(range);
    return set;
}

int64_t bf_set_size(const bf_index_set *set)
{
    int64_t size = 1;
    for (int a = 0; a < set->axes; a++)
        size *= bf_max(set->axis[a].count, 0);
    return size;
}

bf_range bf_set_hull(const bf_index_set *set)
{
    if (!bf_set_size(set))
        return (bf_range){0, 0};
    bf_range hull = {set->first, set->first + 1};
    for (int a = 0; a < set->axes; a++) {
        int64_t extent = (set->axis[a].count - 1) * set->axis[a].stride;
        *(extent < 0 ? &hull.begin : &hull.end) += extent;
    }
    return hull;
}

/* Inserts the set's axes of two or more indices among `count` axes that are sorted by ascending
 * stride, with their strides made positive. Returns the new count. */
static int insert_axes(const bf_index_set *set, bf_set_axis *sorted, int count)
{
    for (int a = 0; a < set->axes; a++) {
        bf_set_axis axis = {set->axis[a].count, bf_max(set->axis[a].stride, -set->axis[a].stride)};
        if (axis.count == 1)
            continue;
        int place = count++;
        for (; place > 0 && sorted[place - 1].stride > axis.stride; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = axis;
    }
    return count;
}

/* The same non-empty set with ascending, positive strides. An axis that continues the one before it
 * is merged with that one. */
static bf_index_set normal_form(const bf_index_set *set)
{
    bf_set_axis sorted[BF_SET_AXES];
    int count = insert_axes(set, sorted, 0);
    bf_index_set normal = {.first = bf_set_hull(set).begin};
    for (int a = 0; a < count; a++) {
        bf_set_axis *last = &normal.axis[bf_max(normal.axes - 1, 0)];
        if (normal.axes && sorted[a].stride && sorted[a].stride == last->count * last->stride)
            last->count *= sorted[a].count;
        else
            normal.axis[normal.axes++] = sorted[a];
    }
    return normal;
}

bool bf_set_is_nested(const bf_index_set *set)
{
    if (!bf_set_size(set))
        return true;
    bf_index_set normal = normal_form(set);
    int64_t extent = 0;
    for (int a = 0; a < normal.axes; a++) {
        if (normal.axis[a].stride <= extent)
            return false;
        extent += (normal.axis[a].count - 1) * normal.axis[a].stride;
    }
    return true;
}

static int64_t count_below(const bf_index_set *normal, int64_t index)
{
    int64_t rest = index - normal->first, inner = bf_set_size(normal), below = 0;
    for (int a = normal->axes - 1; a >= 0 && rest > 0; a--) {
        const bf_set_axis *axis = &normal->axis[a];
        int64_t digit = bf_min(rest / axis->stride, axis->count - 1);
        inner /= axis->count;
        below += digit * inner;
        rest -= digit * axis->stride;
    }
    return below + (rest > 0);
}

int64_t bf_set_count_within(const bf_index_set *set, bf_range range)
{
    if (!bf_set_size(set))
        return 0;
    bf_index_set normal = normal_form(set);
    return count_below(&normal, range.end) - count_below(&normal, range.begin);
}

/* The equation sum of x[t] stride[t] = target, with 0 <= x[t] < count[t]. Entry t of `extent` and
 * `divisor` is the largest sum of the terms below t, and the greatest common divisor of their
 * strides. */
typedef struct {
    bf_set_axis term[2 * BF_SET_AXES];
    int64_t extent[2 * BF_SET_AXES + 1], divisor[2 * BF_SET_AXES + 1];
    int64_t candidates_left;
} equation;

/* Whether the first `terms` terms can add up to `target`. The recursion is as deep as the terms. */
static bool is_solvable(equation *self, int terms, int64_t target) /* NOLINT(misc-no-recursion) */
{
    if (!terms)
        return target == 0;
    if (target < 0 || target > self->extent[terms] || target % self->divisor[terms])
        return false;
    const bf_set_axis *term = &self->term[terms - 1];
    int64_t least = bf_ceil_div(bf_max(target - self->extent[terms - 1], 0), term->stride);
    int64_t most = bf_min(target / term->stride, term->count - 1);
    for (int64_t x = least; x <= most; x++)
        if (--self->candidates_left < 0 || is_solvable(self, terms - 1, target - x * term->stride))
            return true;
    return false;
}

/* An index of the first set is its least one plus multiples of its strides, and an index of the
 * second is its greatest one minus such multiples. So a common index solves one equation. A term
 * whose gaps a smaller one fills is merged with that one, which keeps the search short. */
bool bf_sets_overlap(const bf_index_set *one, const bf_index_set *other)
{
    if (!bf_set_size(one) || !bf_set_size(other))
        return false;
    bf_set_axis sorted[2 * BF_SET_AXES];
    int count = insert_axes(other, sorted, insert_axes(one, sorted, 0)), terms = 0;
    equation self = {.candidates_left = SEARCH_LIMIT};
    for (int a = 0; a < count; a++) {
        bf_set_axis next = sorted[a], *last = &self.term[bf_max(terms - 1, 0)];
        if (!next.stride)
            continue;
        if (terms && next.stride % last->stride == 0 && next.stride / last->stride <= last->count)
            last->count += (next.count - 1) * (next.stride / last->stride);
        else
            self.term[terms++] = next;
    }
    for (int t = 0; t < terms; t++) {
        self.extent[t + 1] = self.extent[t] + (self.term[t].count - 1) * self.term[t].stride;
        self.divisor[t + 1] = bf_gcd(self.divisor[t], self.term[t].stride);
    }
    return is_solvable(&self, terms, bf_set_hull(other).end - 1 - bf_set_hull(one).begin);
}

/* Writes `offset` in the digits of a set in normal form, and adds `times` each digit to `reach`.
 * Returns false if the strides cannot express the offset. */
static bool add_digits(const bf_index_set *normal, int64_t offset, int64_t times, int64_t *reach)
{
    for (int a = normal->axes - 1; a >= 0; a--) {
        reach[a] += times * (offset / normal->axis[a].stride);
        offset %= normal->axis[a].stride;
    }
    return offset == 0;
}

/* The inner set is inside the outer one if none of its steps makes a digit of that one overflow. */
bool bf_set_contains(const bf_index_set *outer, const bf_index_set *inner)
{
    if (!bf_set_size(inner))
        return true;
    if (!bf_set_size(outer) || !bf_set_is_nested(outer))
        return false;
    bf_index_set normal = normal_form(outer);
    bf_set_axis steps[BF_SET_AXES];
    int count = insert_axes(inner, steps, 0);
    int64_t reach[BF_SET_AXES] = {0}, offset = bf_set_hull(inner).begin - normal.first;
    bool inside = offset >= 0 && add_digits(&normal, offset, 1, reach);
    for (int a = 0; a < count && inside; a++)
        inside = add_digits(&normal, steps[a].stride, steps[a].count - 1, reach);
    for (int a = 0; a < normal.axes && inside; a++)
        inside = reach[a] < normal.axis[a].count;
    return inside;
}
