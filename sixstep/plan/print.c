#include "sixstep/plan/print.h"

#include <inttypes.h>

/* The size is that of rank 0's first chunk, so that all ranks print the same line. */
static void print_redistribution(const bf_plan *plan, const bf_step *step, FILE *stream)
{
    bf_side file = bf_side_in(step, BF_FILE_SPACE), array = bf_side_in(step, BF_ARRAY_SPACE);
    int64_t bytes = bf_panel_bytes(plan, step);
    const char *verb = array == BF_SOURCE ? "fetch" : "deliver";
    if (file != BF_SIDES)
        verb = file == BF_SOURCE ? "read" : "write";
    fprintf(stream, "%-8s %s %s: %" PRId64 " chunks of %s a rank",
            step->route >= BF_AHEAD && bf_plan_exchanges(plan) ? "exchange" : "copy", verb,
            step->name, bf_chunk_count(&step->partition), bf_format_bytes((double)bytes).text);
    static const char *const transports[] = {
        "", ", in two hops", ", through the node's shared ring", ", by MPI's all-to-all"};
    fputs(transports[step->transport], stream);
    if (step->wire_bits)
        fprintf(stream, ", in %d bits a real", step->wire_bits);
    if (array != BF_SIDES && step->buffer[array].distribution.panel_width)
        fputs(", left as they arrive, with no copy", stream);
    if (bf_is_on_boxes(step) && array == BF_TARGET && step->buffer[array].memory >= BF_WORK)
        fputs(", into a work array", stream);
    fputc('\n', stream);
}

static void print_work(const bf_pass *pass, FILE *stream)
{
    static const char *const operations[] = {
        "DFTs",     "moves",     "convolved", "joined", "demodulated", "zeroed", "widened",
        "narrowed", "one-sided", "chirped",   "filled", "multiplied",  "split"};
    const bf_axis *points = &pass->axis[BF_POINTS];
    if (pass->operation == BF_MOVE && points->count == 1)
        fprintf(stream, "%" PRId64 " points moved", bf_pass_elements(pass));
    else if (bf_pass_is_map(pass) || bf_pass_is_segmental(pass))
        fprintf(stream, "%" PRId64 " points %s", bf_pass_elements(pass),
                operations[pass->operation]);
    else
        fprintf(stream, "%" PRId64 " %s of %" PRId64 " points, stride %" PRId64 " to %" PRId64,
                bf_pass_elements(pass) / points->count, operations[pass->operation], points->count,
                points->stride[BF_SOURCE], points->stride[BF_TARGET]);
    if (pass->operation == BF_DFT && bf_pass_is_twiddled(pass) &&
        !(pass->kind == BF_REAL_COLUMNS && pass->inverse))
        fputs(", twiddled", stream);
}

static void print_lines(const bf_step *step, FILE *stream)
{
    const bf_pass *pass = &step->pass;
    int64_t length = pass->axis[BF_POINTS].count;
    bf_axis_kind kind = pass->inverse ? bf_inverse_kind(pass->line_kind) : pass->line_kind;
    fprintf(stream, "%" PRId64 " ", bf_pass_elements(pass) / length);
    if (bf_is_cosine_or_sine(kind))
        fprintf(stream, "%s transforms of type %d", kind < BF_DST1 ? "cosine" : "sine",
                (kind - BF_DCT1) % 4 + 1);
    else if (bf_is_real_to_real(kind))
        fprintf(stream, "%s transforms", kind == BF_DHT ? "Hartley" : "halfcomplex");
    else
        fputs(pass->operation == BF_MOVE ? "moves"
              : kind == BF_REAL_DFT      ? "real DFTs"
                                         : "DFTs",
              stream);
    fprintf(stream, " of %" PRId64 " points along axis %d", length, step->axis);
    if (pass->modes && pass->modes < (kind == BF_REAL_DFT ? length / 2 + 1 : length))
        fprintf(stream, ", with %" PRId64 " modes", pass->modes);
    const bf_distribution *boxes = &step->partition.rows;
    if (boxes->columns > 1 && !boxes->boxes)
        fprintf(stream, ", on %d x %d pencils", boxes->owners / boxes->columns, boxes->columns);
    if (pass->swaps)
        fputs(", transposed in place", stream);
    if (step->buffer[BF_TARGET].memory >= BF_WORK &&
        bf_is_in(&step->buffer[BF_TARGET], BF_ARRAY_SPACE))
        fputs(", into a work array", stream);
}

static void print_decomposition(const bf_decomposition *decomposition, FILE *stream)
{
    for (int p = 0; p < decomposition->subpasses; p++) {
        if (p)
            fputs("           then ", stream);
        else if (decomposition->device_length)
            fprintf(stream, "         each DFT on a device of length %" PRId64 ": ",
                    decomposition->device_length);
        else
            fputs("         each DFT on the CPU: ", stream);
        print_work(&decomposition->subpass[p].pass, stream);
        fputs(decomposition->device_length && p == BF_DEVICE_DFT ? ", by the device\n" : "\n",
              stream);
    }
}

/* `before` is the pass before this one in its stage, or null. */
static void print_pass(const bf_step *step, const bf_step *before, FILE *stream)
{
    const bf_pass *pass = &step->pass;
    bool in_later_round = false;
    for (const bf_step *between = step; before && between > before; between--)
        in_later_round |= between->awaits_round;
    fprintf(stream, "pass     %s: ", step->name);
    if (bf_is_on_boxes(step))
        print_lines(step, stream);
    else
        print_work(pass, stream);
    for (int a = 0; a < step->shape.axes; a++)
        fprintf(stream, "%s%" PRId64, a ? " x " : ", each of the shape ", step->shape.length[a]);
    const char *offer = step->resident ? ", in a device's memory"
                        : step->staged ? ", offered to the devices in the staging array"
                                       : ", offered to the devices";
    fprintf(stream, "%s%s%s%s\n",
            pass->operation == BF_DFT && bf_pass_has_real_split(pass) ? ", with the real split"
                                                                      : "",
            pass->scale != 1 ? ", scaled" : "", step->offered ? offer : "",
            in_later_round ? ", beside the pass before"
            : before       ? ", on the same chunk"
                           : "");
}

void bf_plan_print(const bf_local_plan *local, FILE *stream)
{
    const bf_plan *plan = local->plan;
    const bf_segments *segments = &plan->strategy.segments;
    const bf_step *before = NULL;
    if (segments->count)
        fprintf(stream,
                "window   %d taps, oversampled by %d/%d, for %" PRId64 " segments of %" PRId64
                " bins\n",
                segments->window.taps, segments->window.p, segments->window.q, segments->count,
                segments->bins);
    for (int s = 0; s < plan->steps; s++) {
        const bf_step *step = &plan->step[s];
        before = step->starts_stage ? NULL : before;
        if (step->kind == BF_REDISTRIBUTION) {
            print_redistribution(plan, step, stream);
            continue;
        }
        print_pass(step, before, stream);
        before = step;
        for (int d = 0; d < local->step[s].decompositions; d++)
            print_decomposition(&local->step[s].decomposition[d], stream);
    }
}
