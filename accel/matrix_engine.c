#include "accel/matrix_engine.h"

#include "accel/matrix_source.h"

#include <stdio.h>

#ifdef BF_HAVE_CLBLAST
#include <clblast_c.h>
#endif

/* In a bf16 or int8 product, one work-item computes so many rows of BF_MATRIX_TILE columns. */
enum { ITEM_ROWS = 4 };

static size_t real_bytes(const bf_matrix_engine *engine)
{
    return (size_t)bf_element_bytes(engine->precision) / 2;
}

static size_t operand_bytes(const bf_matrix_engine *engine)
{
    return engine->recipe.arithmetic == BF_BF16 ? 2 : (size_t)engine->recipe.slices;
}

static size_t sums_per_product(const bf_matrix_engine *engine)
{
    return (size_t)bf_max(engine->recipe.slices, 1);
}

bf_status bf_matrix_init(bf_matrix_engine *engine, cl_context context, cl_device_id device,
                         bf_precision precision, bf_recipe recipe, int64_t numbers)
{
    static const char *const names[BF_MATRIX_KERNELS] = {
        "split_parts", "join_parts", "merge", "measure", "quantise", "multiply", "rescale"};
    *engine = (bf_matrix_engine){.context = context, .precision = precision, .recipe = recipe};
    char options[96];
    snprintf(options, sizeof options, "-w -DREAL=%s -DSLICES=%d -DITEM_ROWS=%d",
             precision == BF_DOUBLE ? "double" : "float", recipe.slices, ITEM_ROWS);
    size_t count = (size_t)numbers, size = real_bytes(engine);
    bf_status status;
    if ((status = bf_build_kernels(context, device, BF_MATRIX_SOURCE, options, BF_MATRIX_KERNELS,
                                   names, engine->kernel)) ||
        (status = bf_make_buffer(context, count * size, NULL, &engine->rows)) ||
        (status = bf_make_buffer(context, 2 * count * size, NULL, &engine->products)) ||
        recipe.arithmetic == BF_NATIVE ||
        (status = bf_make_buffer(context, count / BF_MATRIX_TILE * size, NULL, &engine->peaks)) ||
        (status = bf_make_buffer(context, count * operand_bytes(engine), NULL, &engine->operands)))
        return status;
    return bf_make_buffer(context, 2 * count * sums_per_product(engine) * sizeof(cl_int), NULL,
                          &engine->sums);
}

void bf_matrix_release(bf_matrix_engine *engine)
{
    const cl_mem buffers[] = {engine->rows, engine->products, engine->peaks, engine->operands,
                              engine->sums};
    for (int b = 0; b < BF_COUNT(buffers); b++)
        bf_release_buffer(buffers[b]);
    for (int k = 0; k < BF_MATRIX_KERNELS; k++)
        bf_release_kernel(engine->kernel[k]);
#ifdef BF_HAVE_CLBLAST
    if (engine->context && engine->recipe.arithmetic == BF_NATIVE)
        CLBlastClearCache(); /* CLBlast's cached programs would keep the context alive */
#endif
    *engine = (bf_matrix_engine){0};
}

/* Queues one of the engine's kernels. All launches have the same work-group size, because some
 * drivers compile a kernel anew for each size. */
static void launch(const bf_matrix_engine *engine, bf_commands *commands, bf_matrix_kernel kernel,
                   int64_t across, int64_t down, const bf_argument *arguments)
{
    const size_t items[] = {(size_t)bf_round_up(across, BF_MATRIX_TILE), (size_t)down,
                            kernel == BF_MULTIPLY_FEW_BITS ? sums_per_product(engine) : 1};
    bf_launch(commands, engine->kernel[kernel], items, (const size_t[]){BF_MATRIX_TILE, 1, 1},
              arguments);
}

/* Converts reals to bf16 or int8 operands, scaling each row by its peak. If `peaks` is null, the
 * rows are not scaled. */
static void quantise(const bf_matrix_engine *engine, bf_commands *commands, cl_mem reals,
                     cl_mem peaks, cl_mem operands, int64_t columns, int64_t rows)
{
    launch(engine, commands, BF_QUANTISE, columns, rows,
           (bf_argument[]){BF_ARGUMENT(reals), BF_ARGUMENT(peaks), BF_ARGUMENT(operands), {0}});
}

bf_status bf_matrix_load(const bf_matrix_engine *engine, cl_command_queue queue, void *weights,
                         bf_product *product)
{
    size_t count = (size_t)(2 * product->order * product->order);
    bf_status status =
        bf_make_buffer(engine->context, count * real_bytes(engine), weights, &product->weights);
    if (status || engine->recipe.arithmetic == BF_NATIVE)
        return status;
    cl_mem reals = product->weights;
    bf_commands commands = {.queue = queue};
    status =
        bf_make_buffer(engine->context, count * operand_bytes(engine), NULL, &product->weights);
    if (!status)
        quantise(engine, &commands, reals, NULL, product->weights, 2 * product->order,
                 product->order);
    bf_forget_commands(&commands);
    bf_release_buffer(reals); /* OpenCL keeps the buffer until its commands are done */
    return status ? status : bf_opencl_check(commands.error, "loading its DFT matrices");
}

static void multiply_natively(const bf_matrix_engine *engine, bf_commands *commands,
                              const bf_product *product, size_t rows)
{
    cl_int error = commands->error ? commands->error : CL_INVALID_OPERATION;
    cl_event event = NULL;
#ifdef BF_HAVE_CLBLAST
#define PRODUCT(gemm)                                                                              \
    gemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, rows, 2 * order, order, 1, \
         engine->rows, 0, order, product->weights, 0, 2 * order, 0, engine->products, 0,           \
         2 * order, &commands->queue, &event)
    size_t order = (size_t)product->order;
    if (!commands->error)
        error = engine->precision == BF_DOUBLE ? PRODUCT(CLBlastDgemm) : PRODUCT(CLBlastSgemm);
#else
    (void)engine, (void)product, (void)rows;
#endif
    bf_note_command(commands, error, &event);
}

void bf_matrix_multiply(const bf_matrix_engine *engine, bf_commands *commands,
                        const bf_product *product, int64_t tiles)
{
    const cl_int order = (cl_int)product->order, rows = (cl_int)(tiles * BF_MATRIX_TILE);
    if (engine->recipe.arithmetic == BF_NATIVE) {
        multiply_natively(engine, commands, product, (size_t)rows);
        return;
    }
    launch(engine, commands, BF_MEASURE, rows, 1,
           (bf_argument[]){
               BF_ARGUMENT(engine->rows), BF_ARGUMENT(engine->peaks), BF_ARGUMENT(order), {0}});
    quantise(engine, commands, engine->rows, engine->peaks, engine->operands, order, rows);
    launch(engine, commands, BF_MULTIPLY_FEW_BITS, (int64_t)rows / ITEM_ROWS * 2,
           order / BF_MATRIX_TILE,
           (bf_argument[]){BF_ARGUMENT(engine->operands),
                           BF_ARGUMENT(product->weights),
                           BF_ARGUMENT(engine->sums),
                           BF_ARGUMENT(rows),
                           BF_ARGUMENT(order),
                           {0}});
    launch(engine, commands, BF_RESCALE, 2 * product->order, rows,
           (bf_argument[]){BF_ARGUMENT(engine->sums),
                           BF_ARGUMENT(engine->peaks),
                           BF_ARGUMENT(engine->products),
                           {0}});
}

void bf_matrix_split(const bf_matrix_engine *engine, bf_commands *commands, cl_mem array,
                     bf_vectors from, int64_t vectors, int64_t order)
{
    const cl_int count = (cl_int)vectors;
    launch(engine, commands, BF_SPLIT_PARTS, order, bf_round_up(vectors, BF_MATRIX_TILE / 2),
           (bf_argument[]){BF_ARGUMENT(array),
                           BF_ARGUMENT(from),
                           BF_ARGUMENT(count),
                           BF_ARGUMENT(engine->rows),
                           {0}});
}

void bf_matrix_join(const bf_matrix_engine *engine, bf_commands *commands, cl_mem array,
                    bf_vectors to, int64_t vectors, int64_t order, bool conjugate)
{
    const cl_int sign = conjugate ? -1 : 1;
    launch(engine, commands, BF_JOIN_PARTS, order, vectors,
           (bf_argument[]){BF_ARGUMENT(engine->products),
                           BF_ARGUMENT(sign),
                           BF_ARGUMENT(array),
                           BF_ARGUMENT(to),
                           {0}});
}

void bf_matrix_merge(const bf_matrix_engine *engine, bf_commands *commands, cl_mem source,
                     cl_mem target, cl_mem diagonal, int64_t span, int64_t length, int64_t batch,
                     bool conjugate)
{
    const cl_int sign = conjugate ? -1 : 1, points = (cl_int)span, half = (cl_int)(length / 2);
    launch(engine, commands, BF_MERGE, span, batch * (half / span),
           (bf_argument[]){BF_ARGUMENT(source),
                           BF_ARGUMENT(target),
                           BF_ARGUMENT(diagonal),
                           BF_ARGUMENT(points),
                           BF_ARGUMENT(half),
                           BF_ARGUMENT(sign),
                           {0}});
}
