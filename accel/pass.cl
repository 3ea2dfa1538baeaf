/* What the kernels for a pass of core/device_passes.h share. The host defines REAL. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")

typedef JOIN(REAL, 2) element;

/* The parameters of a pass. Component a of a vector belongs to axis a, except that `twiddle.s0` is
 * the twiddle index of the first DFT. `coarse` and `fine` are the tables of core/roots.h. The
 * inverse conjugates its input and its output, so `conjugate` is -1 for it, and otherwise 1. */
#define PASS_PARAMETERS                                                                            \
    long8 count, long8 from, long8 to, long8 twiddle, global const element *coarse,                \
        global const element *fine, int fine_bits, REAL conjugate, REAL scale

/* Returns the sum of the steps for a column, and for the index combination of this number along the
 * other three axes that count DFTs. */
INLINE long offset_of(long8 count, long8 step, long column, uint number)
{
    uint inner = (uint)count.s2, middle = (uint)count.s3;
    return column * step.s1 + number % inner * step.s2 + number / inner % middle * step.s3 +
           number / inner / middle * step.s4;
}
