#include "accel/matrix_dft.h"

#include "core/element.h"

#include <stdlib.h>

static int64_t padded(int64_t count)
{
    return bf_round_up(count, BF_MATRIX_TILE);
}

/* Loads the DFT matrix of this order onto the device. With `diagonal`, it loads the diagonal matrix
 * of the twiddles that merge two such DFTs instead. */
static bf_status load_matrix(const bf_matrix_engine *engine, cl_command_queue queue, int64_t order,
                             bool diagonal, bf_product *product)
{
    int64_t pitch = product->order = padded(order);
    void *weights = calloc((size_t)(pitch * pitch), (size_t)bf_element_bytes(engine->precision));
    bf_complex *roots = malloc((size_t)order * sizeof *roots);
    bool room = weights && roots;
    for (int64_t e = 0; room && e < order; e++)
        roots[e] = bf_root(e, diagonal ? 2 * order : order);
    for (int64_t n = 0; room && n < order; n++) {
        for (int64_t k = diagonal ? n : 0; k < (diagonal ? n + 1 : order); k++) {
            bf_complex w = roots[diagonal ? n : n * k % order];
            bf_set_real(weights, 2 * pitch * n + k, engine->precision, w.re);
            bf_set_real(weights, 2 * pitch * n + pitch + k, engine->precision, w.im);
        }
    }
    bf_status status = room ? bf_matrix_load(engine, queue, weights, product)
                            : bf_fail(BF_NO_MEMORY, "there is no memory for its matrices");
    free(weights);
    free(roots);
    return status;
}

static bf_status load_twiddles(const bf_matrix_engine *engine, int64_t order, int64_t length,
                               cl_mem *twiddles)
{
    size_t bytes = (size_t)(length * bf_element_bytes(engine->precision));
    void *table = calloc(1, bytes);
    for (int64_t span = order; table && span < length; span *= 2)
        for (int64_t j = 0; j < span; j++)
            bf_set_element(table, span + j, engine->precision, bf_root(j, 2 * span));
    bf_status status = table ? bf_make_buffer(engine->context, bytes, table, twiddles)
                             : bf_fail(BF_NO_MEMORY, "there is no memory for its twiddle factors");
    free(table);
    return status;
}

static bf_status load_tables(const bf_matrix_engine *engine, cl_command_queue queue, int64_t length,
                             bf_matrix_tables *tables)
{
    bf_accel_kernel kernel = engine->recipe.kernel;
    int64_t order = bf_product_order(kernel, length);
    bf_status status = load_matrix(engine, queue, order, false, &tables->dft);
    if (!status && kernel == BF_MV_FFT)
        status = load_twiddles(engine, order, length, &tables->twiddles);
    for (int level = 0; kernel == BF_MV_FFT_BY_MATRICES && order << level < length && !status;
         level++)
        status = load_matrix(engine, queue, order << level, true, &tables->diagonals[level]);
    return status;
}

bf_status bf_matrix_dft_init(bf_matrix_dft *dft, cl_context context, cl_device_id device,
                             cl_command_queue queue, bf_precision precision, bf_recipe recipe,
                             const bf_sizes *lengths, int64_t elements)
{
    int64_t numbers = 0;
    for (const int64_t *length = lengths->size; length < lengths->size + lengths->count; length++) {
        int64_t order = bf_product_order(recipe.kernel, *length);
        int64_t last_tile = recipe.kernel == BF_MV_FFT_BY_MATRICES ? *length : order;
        numbers = bf_max(numbers, 2 * (elements / order) * padded(order) +
                                      BF_MATRIX_TILE * padded(last_tile));
    }
    *dft = (bf_matrix_dft){.lengths = *lengths,
                           .tables = calloc((size_t)lengths->count + 1, sizeof *dft->tables)};
    bf_status status =
        dft->tables ? bf_matrix_init(&dft->engine, context, device, precision, recipe, numbers)
                    : bf_fail(BF_NO_MEMORY, "there is no memory for its tables");
    for (int i = 0; i < lengths->count && !status; i++)
        status = load_tables(&dft->engine, queue, lengths->size[i], &dft->tables[i]);
    return status;
}

void bf_matrix_dft_release(bf_matrix_dft *dft)
{
    for (int i = 0; dft->tables && i < dft->lengths.count; i++) {
        bf_matrix_tables *tables = &dft->tables[i];
        bf_release_buffer(tables->dft.weights);
        bf_release_buffer(tables->twiddles);
        for (int level = 0; level < BF_COUNT(tables->diagonals); level++)
            bf_release_buffer(tables->diagonals[level].weights);
    }
    bf_matrix_release(&dft->engine);
    free(dft->tables);
    dft->tables = NULL;
}

typedef struct {
    cl_mem array;
    bf_vectors vectors;
} operand;

static void multiply(const bf_matrix_engine *engine, bf_commands *commands,
                     const bf_product *product, operand from, operand to, int64_t batch, int sign)
{
    int64_t vectors = batch * from.vectors.inner;
    bf_matrix_split(engine, commands, from.array, from.vectors, vectors, product->order);
    bf_matrix_multiply(engine, commands, product, bf_ceil_div(2 * vectors, BF_MATRIX_TILE));
    bf_matrix_join(engine, commands, to.array, to.vectors, vectors, product->order, sign > 0);
}

/* The levels of merges alternate between `data` and `scratch`. The first product writes to
 * whichever of the two makes the last merge end in `data`. */
void bf_matrix_dft_enqueue(const bf_matrix_dft *dft, bf_commands *commands, cl_mem data,
                           cl_mem scratch, int64_t length, int64_t batch, int sign)
{
    const bf_matrix_engine *engine = &dft->engine;
    const bf_matrix_tables *tables = &dft->tables[bf_place_of(&dft->lengths, length)];
    const cl_mem arrays[] = {data, scratch};
    cl_int all = (cl_int)length, span = (cl_int)bf_product_order(engine->recipe.kernel, length);
    int levels = bf_log2(all / span);
    multiply(engine, commands, &tables->dft,
             (operand){data, {all / span, all, 1, all / span, 0, span}},
             (operand){arrays[levels % 2], {all / span, all, span, 1, 0, span}}, batch, sign);
    for (int level = 0; level < levels; level++, span *= 2) {
        cl_mem source = arrays[(levels - level) % 2], target = arrays[(levels - level - 1) % 2];
        operand second_half = {source, {all / span / 2, all, span, 1, all / 2, span}};
        if (!tables->twiddles)
            multiply(engine, commands, &tables->diagonals[level], second_half, second_half, batch,
                     sign);
        bf_matrix_merge(engine, commands, source, target, tables->twiddles, span, length, batch,
                        sign > 0);
    }
}
