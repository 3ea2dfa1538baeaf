/* Creating and destroying convolutions. The ranks vote after every step
 * that can fail. */
#include "core/hash.h"
#include "mpi/agree.h"
#include "src/api/checks.h"
#include "src/api/plan.h"
#include "src/convolution/convolution.h"

#include <inttypes.h>
#include <omp.h>
#include <stdlib.h>

/* A chunk of a padded array, and a round of blocks, has about a level-2 cache for each thread. */
enum { LEAST_CHUNK_MIB = 4, MOST_CHUNK_MIB = 64 };

static const char *const operand_names[BF_OPERANDS] = {"input", "output", "kernel"};

static bf_status check_options(const bigfft_options *options)
{
    bf_status status = bf_check_options(options);
    if (status)
        return status;
    bool arranges =
        options->in_place || options->padded_rows || options->grid[0] || options->grid[1];
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++)
        arranges |= options->layout[side] != BIGFFT_BLOCK || options->box_dimensions[side] ||
                    options->order_dimensions[side] || options->ghost_dimensions[side];
    if (arranges)
        return bf_fail(BF_UNSUPPORTED,
                       "a convolution works out of place in the block layout, and takes no grid, "
                       "box, memory order, ghost cells or padded rows; leave them unset");
    if (options->direction != BIGFFT_FORWARD || options->batch != 1 || options->fields != 1 ||
        options->axis_count >= 0 || options->kind_count || options->mode_dimensions)
        return bf_fail(BF_UNSUPPORTED,
                       "a convolution takes no direction, batch, fields, axes, kinds or modes; for "
                       "a batch, give the kernel a length of 1 on that axis");
    if (!bf_allows_pipeline(options))
        return bf_fail(BF_UNSUPPORTED, "a convolution's algorithm is auto or pipeline, not '%s'",
                       options->algorithm);
    return BF_OK;
}

static bf_status describe(bigfft_convolution *self, int axes, const int64_t *shape,
                          const int64_t *kernel_shape, const bigfft_options *options)
{
    bf_status status = check_options(options);
    if (status)
        return status;
    self->options = *options;
    for (int side = 0; side < BF_OPERANDS; side++)
        if (!(self->borders[side] = calloc((size_t)self->ranks + 1, sizeof(int64_t))))
            return bf_fail(BF_NO_MEMORY, "cannot allocate a convolution");
    return bf_geometry_of(axes, shape, kernel_shape, options, &self->geometry);
}

/* Planning the transforms compares the other options. */
static bf_status check_consensus(const bigfft_convolution *self)
{
    const bigfft_options *options = &self->options;
    uint64_t hash = bf_hash(self->geometry.length, sizeof self->geometry.length);
    hash = bf_hash_more(hash, &options->scale, sizeof options->scale);
    hash = BF_HASH_NUMBERS(hash, options->convolution_mode, options->correlate, options->real,
                           options->precision, options->share[BIGFFT_INPUT] < 0,
                           options->share[BIGFFT_OUTPUT] < 0);
    if (bf_same_everywhere(self->comm, &hash, sizeof hash))
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "the ranks ask for different convolutions; give them the same shapes, mode, "
                   "correlation, type and scale, and shares on all or none");
}

static bf_status divide_planes(bigfft_convolution *self, int side)
{
    const int64_t *length = self->geometry.length[side];
    int64_t *borders = self->borders[side], plane = bf_plane_elements(self->geometry.axes, length);
    if (side == BIGFFT_KERNEL || self->options.share[side] < 0) {
        for (int rank = 1; rank <= self->ranks; rank++)
            borders[rank] = bf_min(rank * bf_ceil_div(length[0], self->ranks), length[0]);
        return BF_OK;
    }
    bool whole = true;
    bf_allgather(&self->options.share[side], sizeof *borders, borders + 1, self->comm);
    for (int rank = 1; rank <= self->ranks; rank++) {
        whole &= borders[rank] % plane == 0;
        borders[rank] = borders[rank - 1] + bf_min(borders[rank] / plane, length[0] + 1);
    }
    if (whole && borders[self->ranks] == length[0])
        return BF_OK;
    return bf_fail(BF_INVALID,
                   "the shares of the %s must be multiples of %" PRId64
                   " elements, and add up to %" PRId64,
                   operand_names[side], plane, plane * length[0]);
}

static int64_t chunk_bytes(const bigfft_convolution *self)
{
    int64_t threads = self->options.threads ? self->options.threads : omp_get_max_threads();
    int64_t bytes = self->options.limits.chunk_bytes
                        ? self->options.limits.chunk_bytes
                        : bf_clamp(threads, LEAST_CHUNK_MIB, MOST_CHUNK_MIB) * BF_MIB;
    bf_allreduce(&bytes, 1, MPI_INT64_T, MPI_MAX, self->comm);
    return bytes;
}

static void choose_padding(bigfft_convolution *self)
{
    bf_geometry *geometry = &self->geometry;
    const int64_t *borders = self->borders[BIGFFT_OUTPUT];
    int64_t share = 0, points = chunk_bytes(self) / bf_operand_element_bytes(self);
    for (int rank = 0; rank < self->ranks; rank++)
        share = bf_max(share, borders[rank + 1] - borders[rank]);
    bf_choose_padding(geometry, &self->options, self->ranks, share, points);
    self->chunk_planes = bf_max(points / bf_plane_elements(geometry->axes, geometry->padded), 1);
}

/* The callback of both plans. It gives the progress of the whole call, and leaves out the inverse
 * plan's warnings, which repeat those of the forward plan. */
static void relay_event(int event, const char *text, double fraction, void *context)
{
    const bigfft_convolution *self = context;
    if (event == BIGFFT_PROGRESS)
        self->options.callback(event, "convolving",
                               ((double)self->transforms_done + fraction) /
                                   (double)bf_max(self->transforms_due, 1),
                               self->options.context);
    else if (event != BIGFFT_WARNING || !self->planning_inverse)
        self->options.callback(event, text, fraction, self->options.context);
}

/* Collective. A real array of several axes is transformed in place only if its rows are padded, and
 * that suits neither long axes nor devices. */
static bool pads_rows(const bigfft_convolution *self)
{
    const bigfft_options *options = &self->options;
    const bf_geometry *geometry = &self->geometry;
    int pads = options->real && geometry->method == BF_WHOLE && geometry->axes > 1 &&
               !options->devices && strncmp(options->accel, "opencl", strlen("opencl")) != 0 &&
               strcmp(options->accel, "gpu") != 0 &&
               bf_suits_padded_rows(geometry->axes, geometry->padded);
    bf_allreduce(&pads, 1, MPI_INT, MPI_LAND, self->comm);
    return pads;
}

/* The errors of a convolution's three transforms add up, so each gets a third of the tolerance. */
static bigfft_options transform_options(bigfft_convolution *self)
{
    const bf_geometry *geometry = &self->geometry;
    bigfft_options options = self->options;
    bool blocks = geometry->method == BF_OVERLAP_SAVE;
    options.real &= geometry->method != BF_RIGHT_ANGLE;
    options.padded_rows = pads_rows(self);
    options.in_place = !options.real || options.padded_rows || (geometry->axes == 1 && !blocks);
    options.planned_arrays = options.in_place ? 2 : 3;
    options.batch = blocks ? geometry->blocks * self->ranks : 1;
    options.shared_memory &= !blocks;
    options.share[BIGFFT_INPUT] = options.share[BIGFFT_OUTPUT] = -1;
    options.scale = 1;
    options.tolerance /= 3;
    bigfft_set_algorithm(&options, "pipeline");
    bigfft_set_callback(&options, options.callback ? relay_event : NULL, self);
    return options;
}

static bf_status plan_transforms(bigfft_convolution *self)
{
    const bigfft_options options = transform_options(self);
    int axes = self->geometry.axes;
    int64_t length[BF_MAX_AXES];
    memcpy(length, self->geometry.padded, sizeof length);
    length[0] /= self->geometry.method == BF_RIGHT_ANGLE ? 2 : 1;
    bf_status status =
        bf_circular_plan(&self->circular, self->comm, axes, length, options, BIGFFT_FORWARD);
    self->planning_inverse = true;
    if (!status)
        status =
            bf_circular_plan(&self->circular, self->comm, axes, length, options, BIGFFT_INVERSE);
    self->planning_inverse = false;
    if (status && options.tolerance > 0 && strstr(bf_message(), "tolerance"))
        return bf_fail(status,
                       "%s; a convolution needs three times the tolerance of its transforms",
                       bf_message());
    return status;
}

static void cut_into_chunks(bigfft_convolution *self)
{
    const bigfft_plan *plan = self->circular.forward;
    int64_t plane = bf_plane_elements(self->geometry.axes, self->geometry.padded);
    int64_t count = bigfft_local_count(plan, BIGFFT_INPUT) / plane;
    int64_t first = count ? bigfft_global_index(plan, BIGFFT_INPUT, 0) / plane : 0;
    self->own = (bf_range){first, first + count};
    bf_allreduce(&count, 1, MPI_INT64_T, MPI_MAX, self->comm);
    self->chunk_planes = bf_min(self->chunk_planes, count);
    self->chunks = bf_ceil_div(count, self->chunk_planes);
}

/* A lone rank has all planes, and needs the buffer only for blocks that wrap around. */
static int64_t buffer_bytes(const bigfft_convolution *self)
{
    const bf_geometry *geometry = &self->geometry;
    bool blocks = geometry->method == BF_OVERLAP_SAVE;
    if (self->ranks == 1 && !(blocks && self->options.convolution_mode == BIGFFT_CIRCULAR))
        return 0;
    int64_t bytes = 0;
    for (int side = 0; side < BF_OPERANDS; side++) {
        int64_t planes = !blocks                 ? self->chunk_planes
                         : side == BIGFFT_KERNEL ? geometry->length[side][0]
                                                 : geometry->blocks * geometry->padded[0];
        bytes = bf_max(bytes, planes * bf_operand_planes(self, side, NULL).plane_bytes);
    }
    return bytes;
}

static bf_status allocate_tables(bigfft_convolution *self)
{
    const bigfft_plan *forward = self->circular.forward;
    bool weighs = self->geometry.method == BF_RIGHT_ANGLE;
    int64_t order = 2 * self->geometry.padded[0], bytes = buffer_bytes(self);
    self->workspace_bytes =
        bytes + (weighs ? bf_roots_bytes(order) : 0) + bigfft_workspace_bytes(forward) +
        bigfft_workspace_bytes(self->circular.inverse) + bigfft_side_bytes(forward, BIGFFT_INPUT) +
        (forward->problem.in_place ? 1 : 2) * bigfft_side_bytes(forward, BIGFFT_OUTPUT);
    self->windows = calloc((size_t)self->geometry.blocks, sizeof *self->windows);
    if (!self->windows || !bf_write_convolution_text(self) ||
        (weighs && !bf_roots_init(&self->weights, order, bigfft_plan_threads(forward))))
        return bf_fail(BF_NO_MEMORY, "cannot allocate a convolution");
    return bf_plane_exchange_init(&self->exchange, self->comm, self->ranks, bytes, &self->phases);
}

static bf_status build(bigfft_convolution *self, int axes, const int64_t *shape,
                       const int64_t *kernel_shape, const bigfft_options *options)
{
    bf_status status = bf_agree(self->comm, describe(self, axes, shape, kernel_shape, options));
    if (!status)
        status = check_consensus(self);
    for (int side = 0; side < BF_OPERANDS && !status; side++)
        status = divide_planes(self, side);
    if (status)
        return status;
    choose_padding(self);
    if ((status = plan_transforms(self)))
        return status;
    if (self->geometry.method != BF_OVERLAP_SAVE)
        cut_into_chunks(self);
    status = bf_agree(self->comm, allocate_tables(self));
    return status ? status : bf_circular_allocate(&self->circular, true);
}

static bf_status create(MPI_Comm comm, int axes, const int64_t *shape, const int64_t *kernel_shape,
                        const bigfft_options *options, bigfft_convolution **convolution)
{
    bf_status status = BF_OK;
    bigfft_convolution *self = calloc(1, sizeof *self);
    if (!convolution)
        status = bf_fail(BF_INVALID, "the pointer to the convolution is null");
    else if (!self)
        status = bf_fail(BF_NO_MEMORY, "cannot allocate a convolution");
    if ((status = bf_agree(comm, status))) {
        free(self);
        return status;
    }
    self->comm = comm;
    self->rank = bf_rank_in(comm);
    self->ranks = 1;
    if (!bf_is_serial(comm)) {
        MPI_Comm_dup(comm, &self->comm);
        MPI_Comm_size(comm, &self->ranks);
    }
    if ((status = build(self, axes, shape, kernel_shape, options)))
        bigfft_convolution_destroy(self);
    else
        *convolution = self;
    return status;
}

int bigfft_convolution_create(MPI_Comm comm, int dimensions, const int64_t *shape,
                              const int64_t *kernel_shape, const bigfft_options *options,
                              bigfft_convolution **convolution)
{
    if (convolution)
        *convolution = NULL;
    bf_status status = bf_check_communicator(comm);
    if (status)
        return status;
    return create(comm, dimensions, shape, kernel_shape, options, convolution);
}

int bigfft_convolution_create_f(MPI_Fint comm, int dimensions, const int64_t *shape,
                                const int64_t *kernel_shape, const bigfft_options *options,
                                bigfft_convolution **convolution)
{
    MPI_Comm converted = bf_check_communicator(MPI_COMM_SELF) ? MPI_COMM_NULL : MPI_Comm_f2c(comm);
    return bigfft_convolution_create(converted, dimensions, shape, kernel_shape, options,
                                     convolution);
}

int bigfft_convolution_create_serial(int dimensions, const int64_t *shape,
                                     const int64_t *kernel_shape, const bigfft_options *options,
                                     bigfft_convolution **convolution)
{
    if (convolution)
        *convolution = NULL;
    return create(MPI_COMM_NULL, dimensions, shape, kernel_shape, options, convolution);
}

void bigfft_convolution_destroy(bigfft_convolution *convolution)
{
    if (!convolution)
        return;
    bf_circular_release(&convolution->circular);
    bf_plane_exchange_release(&convolution->exchange);
    bf_roots_release(&convolution->weights);
    if (!bf_is_serial(convolution->comm))
        MPI_Comm_free(&convolution->comm);
    for (int side = 0; side < BF_OPERANDS; side++)
        free(convolution->borders[side]);
    free(convolution->windows);
    free(convolution->text);
    free(convolution);
}
