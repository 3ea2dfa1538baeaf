/* Tests boxes, the owners' parts of them, and copies of those parts, by comparing with
 * element-by-element enumeration. */
#include "core/copy.h"
#include "core/distribution.h"
#include "tests/random_cases.h"

enum { MOST_POSITIONS = 4096, OWNERS = 7, THREADS = 3 };

/* Returns a random box within a random dense tensor, and sets `total` to the tensor's size. */
static bf_box draw_view(int64_t *total)
{
    int64_t length[BF_MAX_AXES];
    int axes = 1 + (int)draw(4);
    for (int a = 0; a < axes; a++)
        length[a] = 1 + draw(axes == 1 ? 200 : 8);
    bf_box view = bf_dense_box(axes, length);
    *total = bf_box_volume(&view);
    for (int a = 0; a < axes; a++) {
        int64_t begin = draw(2) ? 0 : draw(length[a]);
        view.axis[a].index =
            (bf_range){begin, draw(2) ? length[a] : begin + 1 + draw(length[a] - begin)};
    }
    return view;
}

static int64_t address_of(const bf_box *box, int64_t number)
{
    int64_t address = bf_box_first_address(box);
    for (int a = box->axes - 1; a >= 0; number /= bf_length(box->axis[a--].index))
        address += number % bf_length(box->axis[a].index) * box->axis[a].stride;
    return address;
}

static void copy_in_parts(const bf_box *box, const bf_box *panel, bf_copy_end from, bf_copy_end to)
{
    const bf_range all = {0, bf_box_volume(box)};
    for (int part = 0; part < THREADS; part++)
        bf_copy_box(&(bf_box_copy){box, panel, from, to, sizeof(int64_t), draw(2)},
                    bf_part(all, bf_ceil_div(all.end, THREADS), part));
}

/* Each element of an owner's array holds its own global position, so the test can see where every
 * element goes. */
static void each_owner_packs_its_part_of_a_view_in_order(void **state)
{
    for (int n = 0; n < 3000; n++) {
        int64_t total, array[MOST_POSITIONS], packed[MOST_POSITIONS] = {0},
                                              panel[MOST_POSITIONS] = {0};
        bf_box view = draw_view(&total), whole = view, boxes[BF_MAX_OWNED_BOXES];
        bf_distribution shares = bf_equal_shares(total, 1 + (int)draw(OWNERS));
        bool cyclic = draw(2);
        shares.kind = cyclic ? BF_CYCLIC : BF_CONTIGUOUS;
        for (int owner = 0; owner < shares.owners; owner++) {
            bf_range own = bf_array_range(&shares, owner);
            for (int64_t i = 0; i < bf_length(own); i++)
                array[i] = cyclic ? owner + i * shares.owners : own.begin + i;
            int64_t count = 0, expected = 0;
            int box_count = bf_owned_boxes(&shares, owner, &view, NULL, boxes);
            for (bf_box *box = boxes; box < boxes + box_count; count += bf_box_elements(box++)) {
                bf_copy_end message = {(char *)(packed + count), BF_PACKED};
                copy_in_parts(box, box, (bf_copy_end){(char *)array, BF_AT_ADDRESSES}, message);
                copy_in_parts(box, &whole, message, (bf_copy_end){(char *)panel, BF_IN_PANEL});
            }
            for (int64_t i = 0; i < bf_box_volume(&view); i++) {
                int64_t position = address_of(&view, i);
                if ((cyclic ? position % shares.owners : position / shares.spacing) == owner)
                    assert_int_equal(packed[expected++], position);
            }
            assert_int_equal(count, expected);
        }
        for (int64_t i = 0; i < bf_box_volume(&view); i++)
            assert_int_equal(panel[address_of(&view, i)], address_of(&view, i));
    }
}

static void a_range_of_eight_axes_is_at_most_fifteen_boxes(void **state)
{
    bf_box tensor = bf_dense_box(8, (int64_t[]){3, 3, 3, 3, 3, 3, 3, 3}), parts[BF_BOXES_IN_RANGE];
    int count = bf_box_cut_by_number(&tensor, (bf_range){1, 6560}, parts);
    int64_t next = 1;
    assert_int_equal(count, 15);
    for (int i = 0; i < count; next += bf_box_volume(&parts[i++]))
        assert_int_equal(bf_box_first_address(&parts[i]), next);
    assert_int_equal(next, 6560);
}

static void the_owners_of_a_huge_cyclic_box_have_all_of_it(void **state)
{
    bf_box view = bf_dense_box(3, (int64_t[]){1 << 16, 1 << 10, 1 << 14}),
           boxes[BF_MAX_OWNED_BOXES];
    bf_distribution shares = bf_equal_shares(bf_box_volume(&view), 997);
    int64_t elements = 0;
    shares.kind = BF_CYCLIC;
    view.axis[1].index = (bf_range){5, 9};
    view.axis[2].index = (bf_range){100, 1200};
    for (int owner = 0; owner < shares.owners; owner++) {
        bf_owned_boxes(&shares, owner, &view, NULL, boxes);
        elements += bf_box_elements(boxes);
    }
    assert_int_equal(elements, bf_box_volume(&view));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_owner_packs_its_part_of_a_view_in_order),
        cmocka_unit_test(a_range_of_eight_axes_is_at_most_fifteen_boxes),
        cmocka_unit_test(the_owners_of_a_huge_cyclic_box_have_all_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
