#include "src/api/checks.h"

#include "accel/adapter.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

_Static_assert((int)BIGFFT_MAX_DEVICES == BF_MAX_DEVICES &&
                   (int)BIGFFT_CHINA_ACCELERATOR == BF_CHINA_ACCELERATOR &&
                   (int)BIGFFT_SINGLE == BF_SINGLE && (int)BIGFFT_MAX_DIMENSIONS == BF_MAX_AXES,
               "these are passed on as they are");

bf_status bf_check_communicator(MPI_Comm comm)
{
    int started, finished, inter;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished)
        return bf_fail(BF_INVALID, "MPI is not running; call MPI_Init_thread before planning");
    if (comm == MPI_COMM_NULL || MPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter)
        return bf_fail(BF_INVALID, "a plan needs an intracommunicator that this rank is in");
    return BF_OK;
}

static bf_status check_lengths(const bf_shape *shape)
{
    int64_t room = bf_pow2(BIGFFT_MAX_LOG2N);
    for (int a = 0; a < shape->axes; a++)
        if (shape->length[a] < 1 || shape->length[a] > room)
            return bf_fail(BF_INVALID, "the length must be from 1 to 2^%d, not %" PRId64,
                           BIGFFT_MAX_LOG2N, shape->length[a]);
    for (int a = 0; a < shape->axes; room /= shape->length[a++])
        if (shape->length[a] > room)
            return bf_fail(BF_INVALID, "a plan has at most 2^%d points in all", BIGFFT_MAX_LOG2N);
    for (int a = 0; a < shape->axes; a++)
        if (shape->kind[a] == BF_DCT1 && shape->length[a] == 1)
            return bf_fail(BF_INVALID, "a cosine transform of type 1 needs at least 2 points");
    for (int a = 0; a < shape->axes && (shape->axes > 1 || !bf_is_plain_dft(shape)); a++)
        if (shape->kind[a] != BF_NO_TRANSFORM && shape->length[a] > INT32_MAX)
            return bf_fail(
                BF_UNSUPPORTED,
                "a transformed axis must have under 2^31 points, since one rank computes each row "
                "or column; only a single 1-D DFT whose spectrum is not truncated can be longer");
    return BF_OK;
}

static bf_status check_kinds(const bigfft_options *options, int axes)
{
    if (options->kind_count < 0 || (options->kind_count > 1 && options->kind_count != axes))
        return bf_fail(BF_INVALID,
                       "give one kind for all transformed axes or one for each of %d, not %d", axes,
                       options->kind_count);
    for (int i = 0; i < options->kind_count; i++)
        if (options->kinds[i] < BIGFFT_DFT || options->kinds[i] > BIGFFT_NO_TRANSFORM)
            return bf_fail(BF_INVALID,
                           "a kind must be from BIGFFT_DFT to BIGFFT_NO_TRANSFORM, not %d",
                           options->kinds[i]);
    return BF_OK;
}

/* Gives each transformed axis its kind. The caller numbers the `dimensions` axes from `first` on.
 */
static bf_status choose_axes(const bigfft_options *options, int first, int dimensions,
                             bf_shape *shape)
{
    bf_axis_kind *kind = shape->kind + first, *last_dft = NULL;
    bool all = options->axis_count < 0;
    int count = all ? dimensions : options->axis_count;
    if (count < 1 || count > dimensions)
        return bf_fail(BF_INVALID, "name from 1 to %d axes to transform, not %d", dimensions,
                       count);
    unsigned seen = 0;
    bf_status status = check_kinds(options, count);
    for (int i = 0; i < count && !status; i++) {
        int axis = all ? i : options->axes[i];
        if (axis < -dimensions || axis >= dimensions)
            return bf_fail(BF_INVALID, "there is no axis %d; the shape has the axes 0 to %d", axis,
                           dimensions - 1);
        axis += axis < 0 ? dimensions : 0;
        if (seen >> axis & 1)
            return bf_fail(BF_INVALID, "axis %d is named twice", axis);
        seen |= 1U << axis;
        int named = options->kind_count ? options->kinds[i % options->kind_count] : BIGFFT_DFT;
        if (named != BIGFFT_NO_TRANSFORM)
            kind[axis] = named == BIGFFT_DFT ? BF_COMPLEX_DFT : BF_DCT1 + named - BIGFFT_DCT1;
        last_dft = named == BIGFFT_DFT ? &kind[axis] : last_dft;
    }
    if (options->real && last_dft)
        *last_dft = BF_REAL_DFT;
    shape->stays_real = options->real && !last_dft;
    if (!status && bf_only_moves(shape) && options->scale != 1)
        return bf_fail(BF_INVALID, "a plan that transforms no axis takes no scale");
    return status;
}

static bf_status choose_modes(const bigfft_options *options, int first, int dimensions,
                              bf_shape *shape)
{
    if (options->mode_dimensions && options->mode_dimensions != dimensions)
        return bf_fail(BF_INVALID, "bigfft_set_modes needs a count for each of %d axes",
                       dimensions);
    for (int d = 0; d < options->mode_dimensions; d++) {
        int64_t modes = options->modes[d], length = shape->length[first + d];
        if (modes < 1 || modes > length)
            return bf_fail(BF_INVALID,
                           "axis %d can keep from 1 to %" PRId64 " modes, not %" PRId64
                           "; the shape is that of the padded grid",
                           d, length, modes);
        if (modes < length && shape->kind[first + d] == BF_NO_TRANSFORM)
            return bf_fail(BF_INVALID,
                           "axis %d is not transformed, so it keeps all %" PRId64 " modes", d,
                           length);
        if (modes < length && shape->kind[first + d] >= BF_R2HC)
            return bf_fail(BF_UNSUPPORTED,
                           "axis %d has a halfcomplex or Hartley transform, which keeps all modes",
                           d);
        shape->modes[first + d] = modes < length ? modes : 0;
    }
    return BF_OK;
}

bf_status bf_check_shape(int dimensions, const int64_t *lengths, const bigfft_options *options,
                         bf_shape *shape)
{
    bool batched = options->batch > 1, has_fields = options->fields > 1;
    int most = BIGFFT_MAX_DIMENSIONS - batched - has_fields;
    if (dimensions < 1 || !lengths)
        return bf_fail(BF_INVALID, "the shape needs at least one dimension");
    if (options->batch < 1)
        return bf_fail(BF_INVALID, "a batch has at least one transform, not %" PRId64,
                       options->batch);
    if (options->fields < 1)
        return bf_fail(BF_INVALID, "a plan has at least one field, not %d", options->fields);
    if (dimensions > most)
        return bf_fail(BF_UNSUPPORTED, "transforms have at most %d dimensions%s%s, not %d", most,
                       batched ? " beside a batch" : "", has_fields ? " if there are fields" : "",
                       dimensions);
    int first = bf_first_box_axis(options) + batched;
    *shape = (bf_shape){.axes = has_fields + batched + dimensions};
    shape->length[options->interleaved ? shape->axes - 1 : 0] = options->fields;
    shape->length[first - batched] = options->batch;
    memcpy(shape->length + first, lengths, (size_t)dimensions * sizeof *lengths);
    bf_status status = choose_axes(options, first, dimensions, shape);
    if (!status)
        status = choose_modes(options, first, dimensions, shape);
    return status ? status : check_lengths(shape);
}

static bf_status check_layouts(const bigfft_options *options)
{
    if (options->wrong_side)
        return bf_fail(BF_INVALID, "a side must be BIGFFT_INPUT or BIGFFT_OUTPUT");
    for (int side = BIGFFT_INPUT; side <= BIGFFT_OUTPUT; side++) {
        if (options->layout[side] < BIGFFT_BLOCK || options->layout[side] > BIGFFT_PENCIL)
            return bf_fail(
                BF_INVALID,
                "a layout must be BIGFFT_BLOCK, BIGFFT_CYCLIC, BIGFFT_TRANSPOSED or BIGFFT_PENCIL");
        if (options->share[side] < -1)
            return bf_fail(BF_INVALID, "a share, which is the count of elements on this rank, must "
                                       "be 0 or more, or -1 for the default");
        if (options->share[side] >= 0 && options->layout[side] == BIGFFT_CYCLIC)
            return bf_fail(BF_INVALID, "the cyclic layout fixes the shares (each rank's count of "
                                       "elements); leave out bigfft_set_share");
        if (options->share[side] >= 0 && options->layout[side] == BIGFFT_PENCIL)
            return bf_fail(BF_INVALID, "the pencil layout takes a grid of ranks or boxes, not "
                                       "shares; leave out bigfft_set_share");
        if (options->box_dimensions[side] &&
            (options->share[side] >= 0 || options->layout[side] != BIGFFT_BLOCK))
            return bf_fail(BF_INVALID, "an input or output with its own box must keep the block "
                                       "layout, and takes no bigfft_set_share");
    }
    if (options->layout[0] == BIGFFT_TRANSPOSED && options->layout[1] == BIGFFT_TRANSPOSED)
        return bf_fail(BF_UNSUPPORTED, "input and output cannot both have the transposed layout; "
                                       "only one side, the spectrum, can be transposed");
    return BF_OK;
}

bf_status bf_check_options(const bigfft_options *options)
{
    if (!options)
        return bf_fail(BF_INVALID, "the options are null; take them from bigfft_options_create");
    if (options->direction != BIGFFT_FORWARD && options->direction != BIGFFT_INVERSE)
        return bf_fail(BF_INVALID, "the direction must be BIGFFT_FORWARD or BIGFFT_INVERSE");
    if (options->precision != BIGFFT_DOUBLE && options->precision != BIGFFT_SINGLE)
        return bf_fail(BF_INVALID, "the precision must be BIGFFT_DOUBLE or BIGFFT_SINGLE");
    if (!isfinite(options->scale))
        return bf_fail(BF_INVALID, "the scale must be finite");
    if (options->precision == BIGFFT_SINGLE && options->scale != 0 &&
        (fabs(options->scale) < FLT_MIN || fabs(options->scale) > FLT_MAX))
        return bf_fail(BF_INVALID, "the scale %g is beyond single precision", options->scale);
    if (!(options->tolerance >= 0 && options->tolerance < 1))
        return bf_fail(BF_INVALID, "the tolerance must be under 1, or 0 for rounding error");
    if (options->threads < 0 || options->threads > BIGFFT_MAX_THREADS)
        return bf_fail(BF_INVALID, "the thread count must be from 0 to %d, not %d",
                       BIGFFT_MAX_THREADS, options->threads);
    if (!(options->plan_seconds >= 0))
        return bf_fail(BF_INVALID, "the planning time must be 0 or more seconds");
    if (options->planned_arrays < 0 || options->planned_arrays > 1024)
        return bf_fail(BF_INVALID, "the planned arrays must number from 0 to 1024");
    return check_layouts(options);
}

/* Merely rounding an exact spectrum to the precision leaves an error of about epsilon / 5, or with
 * luck half of that. So a tolerance under epsilon / 16 is refused, except up to 4 points, where the
 * sums can be exact. */
bf_status bf_check_tolerance(double tolerance, bf_precision precision, int64_t points)
{
    if (tolerance == 0 || tolerance >= bf_epsilon(precision) / 16 || points <= 4)
        return BF_OK;
    bool single = precision == BF_SINGLE;
    return bf_fail(BF_UNSUPPORTED,
                   "no plan in %s precision can meet %.2g, which is less than the rounding of the "
                   "result; to be safe, give a tolerance of at least %.1e%s",
                   single ? "single" : "double", tolerance, bf_rounding_error(precision, points),
                   single ? ", or use double precision" : "");
}

static bf_status find_schedule(const bigfft_options *options, bf_schedule *schedule)
{
    const char *name = options->schedule;
    if (!*name)
        name = bf_schedule_names[options->accel_share < 0 ? BF_FAIA : BF_STATIC];
    for (*schedule = 0; *schedule < BF_SCHEDULES; ++*schedule)
        if (strcmp(name, bf_schedule_names[*schedule]) == 0)
            return BF_OK;
    return bf_fail(BF_INVALID, "no schedule is named '%s'; use faia, static or dynamic", name);
}

static bf_status find_recipe(const bigfft_options *options, bf_recipe *recipe)
{
    int64_t length = options->accel_length;
    bf_status status = bf_recipe_parse(options->accel_kernel, options->arithmetic, recipe);
    if (status || recipe->kernel == BF_STOCKHAM)
        return status;
    if (recipe->kernel == BF_MM_DFT && (length < 0 || length > BF_LARGEST_ORDER))
        return bf_fail(
            BF_UNSUPPORTED,
            "the accelerator kernel mm-dft, which stores a whole DFT matrix, takes a fixed length "
            "of at most %d; use mv-fft, which splits long DFTs, or set no length",
            BF_LARGEST_ORDER);
#ifndef BF_HAVE_CLBLAST
    if (recipe->arithmetic == BF_NATIVE)
        return bf_fail(BF_UNSUPPORTED, "native matrix products need CLBlast, which this build "
                                       "lacks; use the arithmetic int8, or build with CLBlast");
#endif
    return BF_OK;
}

bf_status bf_check_accel(const bigfft_options *options, bf_accel_request *request)
{
    int64_t length = options->accel_length;
    *request = (bf_accel_request){.fixed = length || strcmp(options->accel_kernel, "stockham") == 0,
                                  .length = length,
                                  .memory_bytes = options->accel_memory,
                                  .share = options->accel_share,
                                  .timeout = options->accel_timeout,
                                  .supplied = options->devices,
                                  .supply = options->device,
                                  .programmable = options->programmable};
    if (length && length != BIGFFT_CHINA_ACCELERATOR &&
        (length < 2 || length > bf_pow2(BIGFFT_MAX_ACCEL_LOG2N) || !bf_is_pow2(length)))
        return bf_fail(
            BF_INVALID,
            "the accelerator's length must be a power of two from 2 to 2^%d, not %" PRId64,
            BIGFFT_MAX_ACCEL_LOG2N, length);
    if (request->memory_bytes && request->memory_bytes < BF_MIB && !request->programmable)
        return bf_fail(BF_INVALID, "the accelerator's memory must be 1 MiB or more, or 0 for all");
    if (request->share != -1 && !(request->share >= 0 && request->share <= 1))
        return bf_fail(BF_INVALID, "the accelerator's share of the work must be from 0 to 1");
    if (!(request->timeout > 0))
        return bf_fail(BF_INVALID, "the accelerator's timeout must be over 0 seconds");
    if (options->devices > BIGFFT_MAX_DEVICES)
        return bf_fail(BF_INVALID, "a rank takes at most %d devices", BIGFFT_MAX_DEVICES);
    bf_status status = find_schedule(options, &request->schedule);
    for (int d = 0; d < options->devices && !status; d++)
        status = bf_device_check(&options->device[d], (bf_precision)options->precision);
    if (!status)
        status = find_recipe(options, &request->recipe);
    if (!status)
        status = bf_choice_parse(options->accel, &request->choice);
    request->choice.single = options->precision == BIGFFT_SINGLE;
    return status;
}
