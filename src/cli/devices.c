#include "src/cli/devices.h"

#include "mpi/agree.h"
#include "src/cli/console.h"
#include "src/cli/gather.h"
#include "src/cli/library.h"
#include "src/cli/table.h"
#include "src/common/warning_list.h"

static void describe_rank(const bigfft_survey_result *result, void *record)
{
    json_t *devices = json_array();
    for (int d = 0; d < result->devices; d++) {
        const bigfft_surveyed_device *device = result->device[d];
        json_array_append_new(devices,
                              json_pack("{ss ss ss sI sb ss sb}", "id", device->id, "name",
                                        device->name, "type", device->type, "memory_bytes",
                                        (json_int_t)device->memory_bytes, "double_precision",
                                        device->double_precision, "near_processors",
                                        device->near_processors, "matched", device->matched));
    }
    json_object_update_new(record, json_pack("{si ss si so}", "node_cores", result->node_cores,
                                             "binding", result->binding, "threads", result->threads,
                                             "devices", devices));
}

static void print_device(json_t *device)
{
    printf("  %s  %s, %s, %s, %s double precision, near processors %s\n", bf_text(device, "id"),
           bf_text(device, "name"), bf_text(device, "type"),
           bf_format_bytes(bf_number(device, "memory_bytes")).text,
           bf_is_true(device, "double_precision") ? "with" : "without",
           bf_text(device, "near_processors"));
}

static void print_match(const json_t *record)
{
    size_t d;
    json_t *device;
    int matched = 0;
    printf("  rank %.0f: processors %s, threads %.0f, devices", bf_number(record, "rank"),
           bf_text(record, "binding"), bf_number(record, "threads"));
    json_array_foreach (json_object_get(record, "devices"), d, device)
        if (bf_is_true(device, "matched"))
            printf("%s %s", matched++ ? "," : "", bf_text(device, "id"));
    puts(matched ? "" : " none");
}

/* Prints the ranks of the node that has the rank `first`. The node's devices are listed before its
 * first rank, and again before any rank that sees different devices. */
static void print_node(const json_t *records, const json_t *first)
{
    size_t r, d;
    json_t *record, *device, *shown = NULL;
    printf("node %s: %.0f cores\n", bf_text(first, "node"), bf_number(first, "node_cores"));
    json_array_foreach (records, r, record) {
        if (!json_equal(json_object_get(record, "node"), json_object_get(first, "node")))
            continue;
        json_t *seen = json_deep_copy(json_object_get(record, "devices"));
        json_array_foreach (seen, d, device)
            json_object_del(device, "matched");
        if (!json_equal(seen, shown) && !json_array_size(seen))
            puts("  no OpenCL devices");
        for (d = 0; !json_equal(seen, shown) && d < json_array_size(seen); d++)
            print_device(json_array_get(seen, d));
        json_decref(shown);
        shown = seen;
        print_match(record);
    }
    json_decref(shown);
}

static void print_nodes(const json_t *records, const bf_settings *settings)
{
    size_t r;
    json_t *record, *printed = json_object();
    json_array_foreach (records, r, record) {
        const char *node = bf_text(record, "node");
        if (node && !json_object_get(printed, node))
            print_node(records, record);
        json_object_set(printed, node, record);
    }
    json_decref(printed);
    printf("\nEach rank is shown with the devices that --accel %s gives it. Only --accel opencl "
           "uses a device that is a CPU.\n",
           settings->accel);
}

bf_status bf_list_devices(const bf_settings *settings, MPI_Comm comm)
{
    char node[MPI_MAX_PROCESSOR_NAME];
    int rank, length;
    MPI_Comm_rank(comm, &rank);
    MPI_Get_processor_name(node, &length);
    bf_console console = bf_console_start(comm);
    bf_warning_list warnings = {0};

    json_t *record = json_pack("{si si ss}", "schema", BF_SCHEMA, "rank", rank, "node", node);
    bigfft_options *options = bigfft_options_create();
    bigfft_set_accel(options, settings->accel);
    bigfft_set_precision(options, settings->device_precision);
    bigfft_set_threads(options, settings->threads);
    bigfft_set_callback(options, bf_hold_warning, &warnings);
    bf_status status = bf_agree(comm, bf_allocated(options));
    if (!status)
        status = bf_from_library(bigfft_survey(comm, options, describe_rank, record));
    bigfft_options_destroy(options);
    json_t *records = bf_gather_json(comm, record);
    if (!status)
        bf_deliver_warnings(&warnings, comm, bf_console_callback, &console);
    if (!status && rank == 0 && !settings->json)
        print_nodes(records, settings);
    if (!status && rank == 0)
        status = bf_print_json_lines(settings->json ? records : NULL);
    json_decref(records);
    return bf_agree(comm, status);
}
