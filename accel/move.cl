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
        element d = root_minus_one(coarse, fine, fine_bits, point * c);
        d.y *= conjugate;
        x += (element)(fma(x.x, d.x, -x.y * d.y), fma(x.x, d.y, x.y * d.x));
    }
    target[point * to.s0 + offset_of(count, to, column, number)] = x * scale;
}
