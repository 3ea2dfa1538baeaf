/* Calls every function of release 1.0, and uses every field of its structs. It runs on two ranks,
 * in an empty folder, and checks only what that release's header and manual promise. */
#include "plug_in.h"

#include <sys/mman.h>
#include <unistd.h>

enum { POINTS = 4096 };
static const problem series = {.rows = 1, .points = POINTS};
static const transform forward = {.direction = BIGFFT_FORWARD, .scale = 1};
static oracle exact;

static bool is(const char *text, const char *expected)
{
    return text && strcmp(text, expected) == 0;
}

/* Copies a struct to just before a page that cannot be read. A library whose struct has grown
 * crashes if it reads past the size that the caller gave. */
static const void *before_guard_page(const void *value, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages + page, page, PROT_NONE) == 0);
    return memcpy(pages + page - bytes, value, bytes);
}

static double seconds_of_phases(const bigfft_plan *plan)
{
    double sum = 0;
    for (int phase = 0; phase < bigfft_phase_count(plan); phase++) {
        CHECK(*bigfft_phase_name(plan, phase) && bigfft_phase_seconds(plan, phase) >= 0);
        sum += bigfft_phase_seconds(plan, phase);
    }
    return sum;
}

static void the_defaults_are_a_forward_transform_of_doubles(void)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_plan *plan;
    CHECK(bigfft_plan_create_f(MPI_Comm_c2f(MPI_COMM_WORLD), 1, &series.points, options, &plan) ==
          BIGFFT_OK);
    bigfft_options_destroy(options);
    check_transform(plan, forward, &exact);

    int64_t step, local, half = POINTS / 2;
    CHECK(bigfft_local_count(plan, BIGFFT_INPUT) == half);
    CHECK(bigfft_global_index(plan, BIGFFT_OUTPUT, 5) == rank * half + 5);
    CHECK(bigfft_index_run(plan, BIGFFT_OUTPUT, 5, &step) == half - 5 && step == 1);
    CHECK(bigfft_locate(plan, BIGFFT_INPUT, half + 7, &local) == 1 && local == 7);
    CHECK(bigfft_locate(plan, BIGFFT_INPUT, POINTS, &local) == -1);
    CHECK(bigfft_array_length(plan) == half && bigfft_array_bytes(plan) == 16 * half);
    CHECK(*bigfft_version() && *bigfft_plan_text(plan) && *bigfft_plan_choice(plan));
    CHECK(bigfft_plan_nodes(plan) == 1 && bigfft_device_count(plan) == 0);
    CHECK(seconds_of_phases(plan) > 0);
    bigfft_plan_destroy(plan);
}

static void the_options_reach_the_plan(void)
{
    transform t = {.direction = BIGFFT_INVERSE, .single = true, .in_place = true, .scale = 0.25};
    bigfft_options *options = options_for(t);
    bigfft_set_algorithm(options, "pipeline");
    bigfft_set_shared_memory(options, 0);
    bigfft_set_threads(options, 1 + rank);
    bigfft_set_kernels(options, "portable");
    bigfft_set_tuning(options, 1);
    bigfft_set_tuning_folder(options, ".");
    bigfft_set_layout(options, BIGFFT_INPUT, BIGFFT_CYCLIC);
    bigfft_set_share(options, BIGFFT_OUTPUT, rank ? POINTS - 1001 : 1001);
    bigfft_plan *plan = plan_for(series, options, NULL);
    check_transform(plan, t, &exact);
    CHECK(bigfft_global_index(plan, BIGFFT_INPUT, 3) == 6 + rank);
    CHECK(bigfft_global_index(plan, BIGFFT_OUTPUT, 0) == (rank ? 1001 : 0));
    CHECK(is(bigfft_plan_algorithm(plan), "pipeline") && is(bigfft_plan_kernels(plan), "portable"));
    CHECK(bigfft_plan_threads(plan) == 1 + rank && !bigfft_plan_cut_short(plan));
    CHECK(bigfft_array_bytes(plan) == 8 * bigfft_array_length(plan));
    CHECK(bigfft_workspace_bytes(plan) > 0 && bigfft_plan_oversampling(plan) == 1);
    CHECK(bigfft_exchanges(plan) > 0 && bigfft_sent_messages(plan) > 0);
    CHECK(bigfft_sent_bytes(plan) >= 8 * bigfft_sent_messages(plan));
    bigfft_plan_destroy(plan);
}

static void every_algorithm_runs(void)
{
    static const char *const names[] = {"soi", "sixstep", "fftw"};
    for (int i = 0; i < COUNT(names); i++) {
        bigfft_options *options = options_for(forward);
        bigfft_set_algorithm(options, names[i]);
        bigfft_set_threads(options, 1);
        bigfft_set_shared_memory(options, 0);
        bigfft_set_overwrite_input(options, 1);
        bigfft_set_plan_time(options, 0.01);
        bigfft_set_wisdom_file(options, "wisdom");
        bigfft_plan *plan;
        int status = bigfft_plan_create(MPI_COMM_WORLD, 1, &series.points, options, &plan);
        bigfft_options_destroy(options);
        if (status == BIGFFT_UNSUPPORTED && strstr(bigfft_error_message(), "no FFTW-MPI"))
            continue; /* a build may lack it */
        CHECK(status == BIGFFT_OK && is(bigfft_plan_algorithm(plan), names[i]));
        check_transform(plan, forward, &exact);
        if (is(names[i], "soi"))
            CHECK(bigfft_exchanges(plan) == 1 && bigfft_plan_oversampling(plan) > 1);
        bigfft_plan_destroy(plan);
    }
}

typedef struct {
    int warnings, failures;
} events;

static void count_event(int event, const char *text, double fraction, void *context)
{
    events *seen = context;
    CHECK(*text);
    if (event == BIGFFT_PROGRESS)
        CHECK(fraction >= 0 && fraction <= 1);
    seen->warnings += event == BIGFFT_WARNING;
    seen->failures += event == BIGFFT_DEVICE_FAILURE && strstr(text, "its cable is out");
}

static bigfft_plan *plan_with(plug_in *device, transform t, events *seen)
{
    bigfft_options *options = options_for(t);
    bigfft_device interface = plug_in_interface(device);
    bigfft_add_device(options, before_guard_page(&interface, sizeof interface));
    bigfft_set_schedule(options, "static");
    bigfft_set_accel_share(options, 1);
    bigfft_set_accel_timeout(options, 200);
    bigfft_set_callback(options, count_event, seen);
    return plan_for(series, options, NULL);
}

static void a_plug_in_does_its_share(void)
{
    for (int direction = BIGFFT_FORWARD; direction <= BIGFFT_INVERSE; direction += 2) {
        transform t = {.direction = direction, .scale = 1};
        plug_in device = {0};
        events seen = {0};
        bigfft_plan *plan = plan_with(&device, t, &seen);
        device.transforms = 0;
        check_transform(plan, t, &exact);
        CHECK(device.transforms > 0 && bigfft_device_transforms(plan) > 0);
        CHECK(bigfft_device_transforms(plan) == bigfft_offered_transforms(plan));
        CHECK(bigfft_device_count(plan) == 1 && is(bigfft_device_name(plan, 0), "plug-in"));
        CHECK(is(bigfft_plan_schedule(plan), "static") && bigfft_device_failures(plan) == 0);
        bigfft_plan_destroy(plan);
        CHECK(device.allocated > 0 && device.released == device.allocated && seen.failures == 0);
    }
}

static void the_cpu_takes_over_from_a_failed_plug_in(void)
{
    plug_in device = {0};
    events seen = {0};
    bigfft_plan *plan = plan_with(&device, forward, &seen);
    device.unplugged = true;
    check_transform(plan, forward, &exact);
    CHECK(bigfft_device_failures(plan) == 1 && seen.failures == 1);
    bigfft_plan_destroy(plan);
}

/* A prediction takes these options without compiling a kernel. */
static void the_names_of_opencl_choices_are_known(void)
{
    static const char *const choices[][3] = {
        {"auto", "stockham", "native"}, {"gpu", "mv-fft", "bf16"}, {"opencl", "mm-dft", "int8"}};
    bigfft_machine machine = machine_of(2);
    for (int i = 0; i < COUNT(choices); i++) {
        bigfft_options *options = options_for(forward);
        bigfft_set_tolerance(options, 0.1);
        bigfft_set_accel(options, choices[i][0]);
        bigfft_set_accel_kernel(options, choices[i][1]);
        bigfft_set_accel_arithmetic(options, choices[i][2]);
        bigfft_set_accel_length(options, i ? 0 : BIGFFT_CHINA_ACCELERATOR);
        bigfft_plan *plan = plan_for((problem){.rows = 1, .points = 1 << 24}, options, &machine);
        if (i == 0) {
            CHECK(is(bigfft_plan_accel_kernel(plan), "stockham"));
            CHECK(is(bigfft_plan_accel_arithmetic(plan), "native"));
            CHECK(bigfft_plan_accel_slices(plan) == 0);
        }
        bigfft_plan_destroy(plan);
    }
}

static double predicted_seconds(bigfft_machine machine)
{
    bigfft_options *options = options_for(forward);
    bigfft_set_algorithm(options, "pipeline");
    bigfft_plan *plan = plan_for((problem){.rows = 1, .points = INT64_C(1) << 36}, options,
                                 before_guard_page(&machine, sizeof machine));
    CHECK(bigfft_local_count(plan, BIGFFT_INPUT) == (INT64_C(1) << 36) / machine.ranks);
    CHECK(bigfft_plan_nodes(plan) == machine.ranks / machine.ranks_per_node);
    CHECK(bigfft_plan_threads(plan) == machine.threads);
    double seconds = seconds_of_phases(plan);
    bigfft_plan_destroy(plan);
    return seconds;
}

static void a_prediction_heeds_every_rate(void)
{
    bigfft_machine machine = machine_of(64);
    double usual = predicted_seconds(machine);
    double *const rates[] = {&machine.pass_rate, &machine.copy_rate, &machine.message_rate,
                             &machine.link_rate};
    for (int i = 0; i < COUNT(rates); i++) {
        *rates[i] = 1e6;
        CHECK(predicted_seconds(machine) > 10 * usual);
        machine = machine_of(64);
    }
    machine.latency = 1;
    CHECK(predicted_seconds(machine) > usual);
}

static void check_survey(const bigfft_survey_result *result, void *context)
{
    ++*(int *)context;
    CHECK(strspn(result->binding, "0123456789") > 0 && result->threads == 3);
    CHECK(result->node_cores >= 1 && result->node_cores <= sysconf(_SC_NPROCESSORS_CONF));
    CHECK(result->cache_bytes >= 1 << 10 && result->cache_bytes <= 1 << 30);
    for (int i = 0; i < result->devices; i++) {
        const bigfft_surveyed_device *device = result->device[i];
        CHECK(strncmp(device->id, "opencl:", 7) == 0 && *device->name);
        CHECK(is(device->type, "gpu") || is(device->type, "accelerator") ||
              is(device->type, "cpu"));
        CHECK(strspn(device->near_processors, "0123456789,-") == strlen(device->near_processors));
        CHECK(device->memory_bytes >= 1 << 20 && !device->matched);
        CHECK(device->double_precision == 0 || device->double_precision == 1);
    }
}

static void a_survey_describes_the_node(void)
{
    bigfft_options *options = bigfft_options_create();
    bigfft_set_threads(options, 3);
    int calls = 0;
    CHECK(bigfft_survey(MPI_COMM_WORLD, options, check_survey, &calls) == BIGFFT_OK && calls == 1);
    bigfft_options_destroy(options);
}

static int refusal_of(int64_t points, bigfft_options *options)
{
    bigfft_plan *plan;
    int status = bigfft_plan_create(MPI_COMM_WORLD, 1, &points, options, &plan);
    CHECK(!plan && *bigfft_error_message());
    bigfft_options_destroy(options);
    return status;
}

static void each_refusal_has_its_status(void)
{
    CHECK(refusal_of(0, options_for(forward)) == BIGFFT_INVALID);

    bigfft_options *options = options_for(forward);
    bigfft_set_algorithm(options, "sixstep");
    bigfft_set_layout(options, BIGFFT_INPUT, BIGFFT_CYCLIC);
    CHECK(refusal_of(POINTS, options) == BIGFFT_UNSUPPORTED);

    options = options_for(forward);
    bigfft_set_planned_arrays(options, 2);
    CHECK(refusal_of(INT64_C(1) << 44, options) == BIGFFT_NO_MEMORY);
}

static void more_threads_than_cores_get_a_warning(void)
{
    events seen = {0};
    bigfft_options *options = options_for(forward);
    bigfft_set_threads(options, (int)sysconf(_SC_NPROCESSORS_CONF) + 1);
    bigfft_set_callback(options, count_event, &seen);
    bigfft_plan_destroy(plan_for(series, options, NULL));
    MPI_Allreduce(MPI_IN_PLACE, &seen.warnings, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK(seen.warnings > 0);
}

int main(void)
{
    start_mpi();
    CHECK(ranks == 2);
    snprintf(current_case, sizeof current_case, "client");
    exact = oracle_of(series);
    the_defaults_are_a_forward_transform_of_doubles();
    the_options_reach_the_plan();
    every_algorithm_runs();
    a_plug_in_does_its_share();
    the_cpu_takes_over_from_a_failed_plug_in();
    the_names_of_opencl_choices_are_known();
    a_prediction_heeds_every_rate();
    a_survey_describes_the_node();
    each_refusal_has_its_status();
    more_threads_than_cores_get_a_warning();
    oracle_release(&exact);
    if (rank == 0)
        puts("passed");
    return MPI_Finalize();
}
