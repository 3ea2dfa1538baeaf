/* What runs on a device, in which arithmetic, and the error that this leaves. */
#ifndef BF_RECIPE_H
#define BF_RECIPE_H

#include "core/pass.h"
#include "core/status.h"

/* The last applies its twiddles as diagonal matrices, and is only there to be timed. */
typedef enum { BF_STOCKHAM, BF_MM_DFT, BF_MV_FFT, BF_MV_FFT_BY_MATRICES } bf_accel_kernel;
typedef enum { BF_NATIVE, BF_BF16, BF_INT8 } bf_arithmetic;

extern const char *const bf_accel_kernel_names[], *const bf_arithmetic_names[];

/* The longest sum in a matrix product; int8 ones then stay within 31 bits. */
enum { BF_LARGEST_ORDER = 4096 };

typedef struct {
    bf_accel_kernel kernel;
    bf_arithmetic arithmetic;
    int slices;   /* of 8 bits, in each int8 operand; this and the next are from bf_recipe_meet */
    double error; /* that it keeps within */
} bf_recipe;

/* Either name may be empty. */
bf_status bf_recipe_parse(const char *kernel, const char *arithmetic, bf_recipe *recipe);

/* Of the DFTs that are matrix products, within one of this length. It is 0 where the matrix would
 * be too large, and for Stockham's kernel. */
int64_t bf_product_order(bf_accel_kernel kernel, int64_t length);

/* Takes as few slices as meet the tolerance, or refuses. `depth` is the sum of the orders of the
 * products that an element passes through; 0 is the default tolerance for so many `points`. */
bf_status bf_recipe_meet(bf_recipe *recipe, bf_precision precision, int64_t depth, int64_t points,
                         double tolerance);

#endif
