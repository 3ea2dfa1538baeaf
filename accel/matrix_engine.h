/* A matrix engine, on OpenCL: real matrix products of fixed shapes, and elementwise operations.
 * It knows nothing of DFTs.
 *
 * A product is loaded once with its weights, of `order` rows and twice as many columns. It then
 * multiplies tiles of BF_MATRIX_TILE rows of `order` numbers by them, any count in one call. */
#ifndef BF_MATRIX_ENGINE_H
#define BF_MATRIX_ENGINE_H

#include "accel/commands.h"
#include "accel/recipe.h"

enum { BF_MATRIX_TILE = 16 };

typedef enum {
    BF_SPLIT_PARTS,
    BF_JOIN_PARTS,
    BF_MERGE,
    BF_MEASURE,
    BF_QUANTISE,
    BF_MULTIPLY_FEW_BITS,
    BF_RESCALE,
    BF_MATRIX_KERNELS
} bf_matrix_kernel;

typedef struct {
    cl_context context;
    bf_precision precision;
    bf_recipe recipe;
    cl_kernel kernel[BF_MATRIX_KERNELS];
    cl_mem rows, products;        /* a product's operand and result, in the plan's precision */
    cl_mem peaks, operands, sums; /* the same in fewer bits, with each row's scale */
} bf_matrix_engine;

typedef struct {
    int64_t order; /* a multiple of BF_MATRIX_TILE */
    cl_mem weights;
} bf_product;

/* Where complex vectors lie in an array: point n of vector v is element
 * v / inner * outer + v % inner * between + n * step + offset. */
typedef struct {
    cl_int inner, outer, between, step, offset, points;
} bf_vectors;

/* For operands of so many `numbers` at most. Release the engine after a failure too. */
bf_status bf_matrix_init(bf_matrix_engine *engine, cl_context context, cl_device_id device,
                         bf_precision precision, bf_recipe recipe, int64_t numbers);
void bf_matrix_release(bf_matrix_engine *engine);

/* The weights are at most 1 in size, row by row, in the plan's precision. The caller releases
 * `product->weights`, after a failure too. */
bf_status bf_matrix_load(const bf_matrix_engine *engine, cl_command_queue queue, void *weights,
                         bf_product *product);

/* products = rows x weights */
void bf_matrix_multiply(const bf_matrix_engine *engine, bf_commands *commands,
                        const bf_product *product, int64_t tiles);

/* ---- Elementwise ---- */

/* Makes a row of each vector's real parts and one of its imaginary parts, padded with zeros. */
void bf_matrix_split(const bf_matrix_engine *engine, bf_commands *commands, cl_mem array,
                     bf_vectors from, int64_t vectors, int64_t order);

/* With weights [A B], adds a vector's four real products up to its product with A + i B, or with
 * the conjugate of that. */
void bf_matrix_join(const bf_matrix_engine *engine, bf_commands *commands, cl_mem array,
                    bf_vectors to, int64_t vectors, int64_t order, bool conjugate);

/* In each `length` elements, a and b are vectors of `span` from the first and the second half, and
 * become a + d b followed by a - d b. The vector d starts at diagonal[span]; a null one is 1. */
void bf_matrix_merge(const bf_matrix_engine *engine, bf_commands *commands, cl_mem source,
                     cl_mem target, cl_mem diagonal, int64_t span, int64_t length, int64_t batch,
                     bool conjugate);

#endif
