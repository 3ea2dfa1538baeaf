INLINE element product(element a, element b)
{
    return (element)(fma(a.x, b.x, -a.y * b.y), fma(a.x, b.y, a.y * b.x));
}

/* A pass without its DFTs: each element is twiddled, scaled and moved. A matrix engine computes its
 * DFTs between two of these. */
kernel void move(global const element *source, global element *target, PASS_PARAMETERS,
                 int twiddled)
{
    long point = get_global_id(0), column = get_global_id(1);
    uint number = get_global_id(2);
    element x = source[point * from.s0 + offset_of(count, from, column, number)];
    if (twiddled) {
        long c = twiddle.s0 + offset_of(count, twiddle, column, number);
        element large = coarse[point * c >> fine_bits],
                small = fine[point * c & ((1L << fine_bits) - 1)];
        element shift = large + (small + product(large, small)); /* as bf_root_minus_one */
        x += product(x, (element)(shift.x, shift.y * conjugate));
    }
    target[point * to.s0 + offset_of(count, to, column, number)] = x * scale;
}
