/* A matrix engine on OpenCL, which offers real matrix products of fixed shapes, and elementwise
 * operations. It knows nothing of DFTs.
 *
 * A product is loaded once with its weights, a matrix of `order` rows and twice as many columns.
 * One call then multiplies any number of tiles by the weights; here a tile is BF_MATRIX_TILE rows
 * of `order` numbers. */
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
    cl_mem rows, products; /* a product's operand and result, in the plan's precision */
    /* For bf16 and int8: each row's largest magnitude, the quantised operand, and the result before
     * rescaling. */
    cl_mem peaks, operands, sums;
} bf_matrix_engine;

typedef struct {
    int64_t order; /* a multiple of BF_MATRIX_TILE */
    cl_mem weights;
} bf_product;

/* Describes where complex vectors lie in an array: point n of vector v is the element
 * v / inner * outer + v % inner * between + n * step + offset. */
typedef struct {
    cl_int inner, outer, between, step, offset, points;
} bf_vectors;

/* Prepares an engine whose operands have at most so many real `numbers`. Release the engine after a
 * failure too. */
bf_status bf_matrix_init(bf_matrix_engine *engine, cl_context context, cl_device_id device,
                         bf_precision precision, bf_recipe recipe, int64_t numbers);
void bf_matrix_release(bf_matrix_engine *engine);

/* Loads a product's weights onto the device. They are given row by row in the plan's precision, and
 * are at most 1 in magnitude. The caller releases `product->weights`, after a failure too. */
bf_status bf_matrix_load(const bf_matrix_engine *engine, cl_command_queue queue, void *weights,
                         bf_product *product);

/* Queues the product of so many tiles of `engine->rows` with the weights, into
 * `engine->products`. */
void bf_matrix_multiply(const bf_matrix_engine *engine, bf_commands *commands,
                        const bf_product *product, int64_t tiles);

/* ---- Elementwise operations ---- */

/* Turns each complex vector into two of the engine's rows, its real parts and its imaginary parts,
 * padded with zeros. */
void bf_matrix_split(const bf_matrix_engine *engine, bf_commands *commands, cl_mem array,
                     bf_vectors from, int64_t vectors, int64_t order);

/* With the weights [A B], each complex vector has four real products. This adds them up to the
 * vector's product with A + i B, or with A - i B if `conjugate` is set, and writes that to the
 * array. */
void bf_matrix_join(const bf_matrix_engine *engine, bf_commands *commands, cl_mem array,
                    bf_vectors to, int64_t vectors, int64_t order, bool conjugate);

/* Queues one level of radix-2 butterflies. In each `length` elements, a and b are vectors of `span`
 * elements from the first and the second half, and they become a + d b followed by a - d b. The
 * twiddles d start at diagonal[span]; if `diagonal` is null, d is 1. */
void bf_matrix_merge(const bf_matrix_engine *engine, bf_commands *commands, cl_mem source,
                     cl_mem target, cl_mem diagonal, int64_t span, int64_t length, int64_t batch,
                     bool conjugate);

#endif
