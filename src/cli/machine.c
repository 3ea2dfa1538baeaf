#include "src/cli/machine.h"

#include "core/arith.h"
#include "core/headroom.h"

#include <math.h>
#include <string.h>

enum { VERSION = 1 };
static const char version_key[] = "bigfft_machine";

/* The assumed values describe a two-socket server on InfiniBand, and any GPU as an H100.
 * The memory is taken from this node. */
static const struct {
    const char *name;
    double assumed, least, most;
    bool whole;
} keys[BF_MACHINE_KEYS] = {
    [BF_RANKS_PER_NODE] = {"ranks_per_node", 1, 1, BIGFFT_MAX_PREDICTED_RANKS, true},
    [BF_CORES] = {"cores", 64, 1, BIGFFT_MAX_PREDICTED_RANKS, true},
    [BF_MEMORY_BYTES] = {"memory_bytes", 0, 1, 0x1p60, true},
    [BF_CACHE_BYTES] = {"cache_bytes", 0x1p20, 0x1p10, 0x1p30, true},
    [BF_BASE_BYTES] = {"base_bytes", BF_ASSUMED_RESIDENT_BYTES, 0, 0x1p40, true},
    [BF_DRIVER_BYTES] = {"driver_bytes", 0, 0, 0x1p40, true},
    [BF_PASS_GBYTE] = {"pass_gbyte", 100, 1e-6, 1e9, false},
    [BF_COPY_GBYTE] = {"copy_gbyte", 100, 1e-6, 1e9, false},
    [BF_MESSAGE_GBYTE] = {"message_gbyte", 1000, 1e-6, 1e9, false},
    [BF_LINK_GBIT] = {"link_gbit", 100, 1e-6, 1e9, false},
    [BF_LATENCY_SECONDS] = {"latency_seconds", 2e-6, 0, 10, false},
    [BF_GPUS_PER_NODE] = {"gpus_per_node", 0, 0, BF_MOST_GPUS_PER_NODE, true},
    [BF_GPU_MEMORY_BYTES] = {"gpu_memory_bytes", 80 * 0x1p30, 0x1p20, 0x1p60, true},
    [BF_GPU_GBYTE] = {"gpu_gbyte", 3000, 1e-6, 1e9, false},
    [BF_BUS_GBYTE] = {"bus_gbyte", 53, 1e-6, 1e9, false},
};

bf_machine bf_machine_assumed(void)
{
    bf_machine machine = {0};
    for (int key = 0; key < BF_MACHINE_KEYS; key++)
        machine.value[key] = keys[key].assumed;
    machine.value[BF_MEMORY_BYTES] =
        (double)(bf_read_number("/proc", "meminfo", "MemTotal:", 1) * BF_KIB);
    return machine;
}

void bf_machine_set(bf_machine *machine, bf_machine_key key, double value)
{
    value = fmax(keys[key].least, fmin(value, keys[key].most));
    machine->value[key] = keys[key].whole ? floor(value) : value;
    machine->known[key] = true;
}

static bf_status read_value(bf_machine *machine, const char *name, const json_t *number)
{
    bf_machine_key key = 0;
    while (key < BF_MACHINE_KEYS && strcmp(name, keys[key].name) != 0)
        key++;
    if (key == BF_MACHINE_KEYS)
        return bf_fail(BF_INVALID, "it has the unknown key '%s'", name);
    double value = json_number_value(number);
    if (!json_is_number(number) || value < keys[key].least || value > keys[key].most)
        return bf_fail(BF_INVALID, "its %s is not a number from %g to %g", name, keys[key].least,
                       keys[key].most);
    bf_machine_set(machine, key, value);
    return BF_OK;
}

static bf_status read_object(bf_machine *machine, json_t *object)
{
    const char *name;
    json_t *number;
    if (json_integer_value(json_object_get(object, version_key)) != VERSION)
        return bf_fail(BF_INVALID, "it lacks \"%s\": %d", version_key, VERSION);
    json_object_del(object, version_key);
    json_object_foreach (object, name, number)
        if (read_value(machine, name, number))
            return BF_INVALID;
    return BF_OK;
}

bf_status bf_machine_read(bf_machine *machine, const char *path)
{
    json_error_t error;
    json_t *object = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
    bf_status status =
        object ? read_object(machine, object)
        : error.line > 0
            ? bf_fail(BF_INVALID, "line %d is not JSON in plain UTF-8 (%s)", error.line, error.text)
            : bf_fail(BF_INVALID, "%s", error.text);
    json_decref(object);
    if (status)
        return bf_fail(status, "cannot use the machine file '%s': %s; bigfft calibrate writes one",
                       path, bf_message());
    return BF_OK;
}

static int keys_that_count(const bf_machine *machine)
{
    return machine->value[BF_GPUS_PER_NODE] > 0 ? BF_MACHINE_KEYS : BF_GPUS_PER_NODE;
}

json_t *bf_machine_to_json(const bf_machine *machine, bool everything)
{
    json_t *object = json_pack("{si}", version_key, VERSION);
    for (int key = 0; key < keys_that_count(machine); key++) {
        double value = machine->value[key];
        if (everything || machine->known[key])
            json_object_set_new(object, keys[key].name,
                                keys[key].whole ? json_integer((json_int_t)value)
                                                : json_real(value));
    }
    return object;
}

json_t *bf_machine_assumptions(const bf_machine *machine)
{
    json_t *names = json_array();
    for (int key = 0; key < keys_that_count(machine); key++)
        if (!machine->known[key])
            json_array_append_new(names, json_string(keys[key].name));
    return names;
}

bigfft_machine bf_machine_with_ranks(const bf_machine *machine, int ranks, int threads)
{
    const double *value = machine->value;
    int on_node = (int)bf_min(ranks, (int64_t)value[BF_RANKS_PER_NODE]);
    return (bigfft_machine){.size = sizeof(bigfft_machine),
                            .ranks = ranks,
                            .ranks_per_node = on_node,
                            .threads = threads ? threads
                                               : (int)bf_clamp((int64_t)value[BF_CORES] / on_node,
                                                               1, BIGFFT_MAX_THREADS),
                            .cache_bytes = (int64_t)value[BF_CACHE_BYTES],
                            .driver_bytes = (int64_t)value[BF_DRIVER_BYTES],
                            .pass_rate = value[BF_PASS_GBYTE] * 1e9,
                            .copy_rate = value[BF_COPY_GBYTE] * 1e9,
                            .message_rate = value[BF_MESSAGE_GBYTE] * 1e9,
                            .link_rate = value[BF_LINK_GBIT] * 1e9 / 8,
                            .latency = value[BF_LATENCY_SECONDS],
                            .memory_bytes = (int64_t)value[BF_MEMORY_BYTES],
                            .gpus_per_node = (int)value[BF_GPUS_PER_NODE],
                            .gpu_memory_bytes = (int64_t)value[BF_GPU_MEMORY_BYTES],
                            .gpu_rate = 1e9 * value[BF_GPU_GBYTE],
                            .bus_rate = 1e9 * value[BF_BUS_GBYTE]};
}
