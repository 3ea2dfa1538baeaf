#include "accel/pass_kernels.h"

#include "accel/move_source.h"
#include "accel/pass_source.h"
#include "accel/stockham_source.h"
#include "core/element.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void bf_pass_kernels_init(bf_pass_kernels *self, cl_context context, const bf_found_device *device,
                          bf_precision precision)
{
    *self = (bf_pass_kernels){.context = context,
                              .device = device->handle,
                              .precision = precision,
                              .limits = bf_tile_limits_of(device, precision)};
}

void bf_pass_kernels_release(bf_pass_kernels *self)
{
    for (int i = 0; i < self->orders.count; i++) {
        bf_release_buffer(self->roots[i].coarse);
        bf_release_buffer(self->roots[i].fine);
    }
    for (int k = 0; k < self->kernels; k++) {
        bf_release_kernel(self->stockham[k].kernel);
        bf_release_buffer(self->stockham[k].roots);
    }
    bf_release_kernel(self->move);
    free(self->stockham);
    *self = (bf_pass_kernels){0};
}

/* ---- Tables ---- */

/* Makes a table of these values, or else of all roots of the order `count`. */
static bf_status make_table(const bf_pass_kernels *self, const bf_complex *values, int64_t count,
                            cl_mem *buffer)
{
    size_t bytes = (size_t)(count * bf_element_bytes(self->precision));
    void *table = malloc(bytes);
    if (!table)
        return bf_fail(BF_NO_MEMORY, "there is no memory for its twiddle factors");
    for (int64_t i = 0; i < count; i++)
        bf_set_element(table, i, self->precision, values ? values[i] : bf_root(i, count));
    bf_status status = bf_make_buffer(self->context, bytes, table, buffer);
    free(table);
    return status;
}

static bf_status prepare_roots(bf_pass_kernels *self, int64_t order)
{
    if (!order || bf_place_of(&self->orders, order) < self->orders.count)
        return BF_OK;
    bf_device_roots *made = &self->roots[self->orders.count];
    bf_roots roots = {0};
    bf_add_size(&self->orders, order);
    bf_status status =
        bf_roots_init(&roots, order, 1)
            ? make_table(self, roots.fine, bf_min(bf_pow2(roots.fine_bits), order), &made->fine)
            : bf_fail(BF_NO_MEMORY, "there is no memory for its twiddle factors");
    if (!status)
        status = make_table(self, roots.coarse, bf_ceil_div(order, bf_pow2(roots.fine_bits)),
                            &made->coarse);
    made->fine_bits = roots.fine_bits;
    bf_roots_release(&roots);
    return status;
}

/* ---- Kernels ---- */

static bf_status build(const bf_pass_kernels *self, const char *source, const char *definitions,
                       const char *name, cl_kernel *kernel)
{
    char options[BF_DEFINITIONS_BYTES + 32];
    snprintf(options, sizeof options, "-w -DREAL=%s %s",
             self->precision == BF_DOUBLE ? "double" : "float", definitions);
    return bf_build_kernels(self->context, self->device, source, options, 1, &name, kernel);
}

static bf_stockham_kernel *find_stockham(const bf_pass_kernels *self, bf_stockham_shape shape)
{
    for (int k = 0; k < self->kernels; k++)
        if (memcmp(&self->stockham[k].shape, &shape, sizeof shape) == 0)
            return &self->stockham[k];
    return NULL;
}

bf_status bf_prepare_stockham(bf_pass_kernels *self, const bf_device_pass *pass)
{
    const bf_stockham_shape shape = bf_stockham_shape_of(&self->limits, pass);
    bf_status status = prepare_roots(self, pass->order);
    if (status || find_stockham(self, shape))
        return status;
    bf_stockham_kernel *longer =
        realloc(self->stockham, ((size_t)self->kernels + 1) * sizeof *longer);
    if (!longer)
        return bf_fail(BF_NO_MEMORY, "there is no memory for its tables");
    self->stockham = longer;
    bf_stockham_kernel *made = &longer[self->kernels++];
    *made = (bf_stockham_kernel){.shape = shape};
    char definitions[BF_DEFINITIONS_BYTES];
    bf_define_stockham_shape(&shape, definitions);
    status = make_table(self, NULL, shape.points, &made->roots);
    return status ? status
                  : build(self, BF_PASS_SOURCE BF_STOCKHAM_SOURCE, definitions, "stockham",
                          &made->kernel);
}

bf_status bf_prepare_move(bf_pass_kernels *self, const bf_device_pass *pass)
{
    bf_status status = prepare_roots(self, pass->order);
    if (status || self->move)
        return status;
    return build(self, BF_PASS_SOURCE BF_MOVE_SOURCE, "", "move", &self->move);
}

/* ---- Launches ---- */

/* Returns the number of index combinations along the axes after the columns. */
static size_t outer_count(const bf_device_pass *pass)
{
    int64_t count = 1;
    for (int a = BF_COLUMNS + 1; a < BF_DEVICE_AXES; a++)
        count *= pass->axis[a].count;
    return (size_t)count;
}

typedef union {
    double as_double;
    float as_single;
} real;

/* Launches a kernel with its two buffers, PASS_PARAMETERS of pass.cl, and one more argument. */
static void launch(const bf_pass_kernels *self, bf_commands *commands, cl_kernel kernel,
                   const size_t items[3], const size_t *group, const bf_device_pass *pass,
                   const cl_mem buffers[2], bf_argument last)
{
    const bf_device_roots roots =
        pass->order ? self->roots[bf_place_of(&self->orders, pass->order)] : (bf_device_roots){0};
    cl_long8 count = {{0}}, from = count, to = count, twiddle = count;
    for (int a = 0; a < BF_DEVICE_AXES; a++) {
        count.s[a] = pass->axis[a].count;
        from.s[a] = pass->axis[a].stride[BF_SOURCE];
        to.s[a] = pass->axis[a].stride[BF_TARGET];
        twiddle.s[a] = a == BF_POINTS ? pass->twiddle : pass->axis[a].twiddle;
    }
    real conjugate, scale;
    size_t real_bytes = (size_t)bf_element_bytes(self->precision) / 2;
    bf_set_real(&conjugate, 0, self->precision, pass->inverse ? -1 : 1);
    bf_set_real(&scale, 0, self->precision, pass->scale);
    bf_launch(commands, kernel, items, group,
              (bf_argument[]){{sizeof(cl_mem), &buffers[pass->buffer[BF_SOURCE]]},
                              {sizeof(cl_mem), &buffers[pass->buffer[BF_TARGET]]},
                              BF_ARGUMENT(count),
                              BF_ARGUMENT(from),
                              BF_ARGUMENT(to),
                              BF_ARGUMENT(twiddle),
                              BF_ARGUMENT(roots.coarse),
                              BF_ARGUMENT(roots.fine),
                              BF_ARGUMENT(roots.fine_bits),
                              {real_bytes, &conjugate},
                              {real_bytes, &scale},
                              last,
                              {0}});
}

void bf_enqueue_stockham(const bf_pass_kernels *self, bf_commands *commands,
                         const bf_device_pass *pass, const cl_mem buffers[2])
{
    const bf_stockham_kernel *made = find_stockham(self, bf_stockham_shape_of(&self->limits, pass));
    size_t group = (size_t)made->shape.items;
    size_t across = (size_t)bf_ceil_div(pass->axis[BF_COLUMNS].count, made->shape.columns);
    launch(self, commands, made->kernel, (size_t[]){group * across * outer_count(pass), 1, 1},
           (size_t[]){group, 1, 1}, pass, buffers, (bf_argument)BF_ARGUMENT(made->roots));
}

void bf_enqueue_move(const bf_pass_kernels *self, bf_commands *commands, const bf_device_pass *pass,
                     const cl_mem buffers[2])
{
    const cl_int twiddled = pass->order > 0;
    const size_t items[] = {(size_t)pass->axis[BF_POINTS].count,
                            (size_t)pass->axis[BF_COLUMNS].count, outer_count(pass)};
    launch(self, commands, self->move, items, NULL, pass, buffers,
           (bf_argument)BF_ARGUMENT(twiddled));
}
