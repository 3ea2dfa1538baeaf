/* A recipe says which kernel runs on a device, in which arithmetic, and how large its error may
 * be. */
#ifndef BF_RECIPE_H
#define BF_RECIPE_H

#include "core/device_passes.h"
#include "core/status.h"

/* The kernels for OpenCL devices. BF_MV_FFT_BY_MATRICES applies its twiddles as diagonal matrices,
 * and exists only for benchmarks. */
typedef enum { BF_STOCKHAM, BF_MM_DFT, BF_MV_FFT, BF_MV_FFT_BY_MATRICES } bf_accel_kernel;
typedef enum { BF_NATIVE, BF_BF16, BF_INT8 } bf_arithmetic;

extern const char *const bf_accel_kernel_names[], *const bf_arithmetic_names[];

/* The most terms that a matrix product adds up. With this limit, int8 sums stay within 31 bits. */
enum { BF_LARGEST_ORDER = 4096 };

/* The DFTs that a matrix engine takes in one pass. A longer one is cut into short factors, since a
 * product's work grows with its order. */
static const bf_longest_dfts bf_longest_products = {BF_LARGEST_ORDER, BF_LARGEST_ORDER, 256};

typedef struct {
    bf_accel_kernel kernel;
    bf_arithmetic arithmetic;
    int slices;   /* the 8-bit slices of each int8 operand; set by bf_recipe_meet */
    double error; /* the bound on the relative error; set by bf_recipe_meet */
} bf_recipe;

/* Makes a recipe from the names of a kernel and an arithmetic. An empty name takes the default. */
bf_status bf_recipe_parse(const char *kernel, const char *arithmetic, bf_recipe *recipe);

/* Returns the order of the DFT matrix by which a kernel multiplies in a DFT of this length. Returns
 * 0 if that matrix would be too large, and for the Stockham kernel, which has none. */
int64_t bf_product_order(bf_accel_kernel kernel, int64_t length);

/* Sets the recipe's error, with the fewest int8 slices that meet the tolerance, or fails if its
 * arithmetic cannot meet that. `depth` is the sum of the orders of the matrix products that an
 * element passes through. A tolerance of 0 means the default for a transform of so many
 * `points`. */
bf_status bf_recipe_meet(bf_recipe *recipe, bf_precision precision, int64_t depth, int64_t points,
                         double tolerance);

#endif
