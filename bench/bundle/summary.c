#include "bench/bundle/summary.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static bool says(const json_t *object, const char *key, const char *text)
{
    const char *value = json_string_value(json_object_get(object, key));
    return value && strcmp(value, text) == 0;
}

/* What is missing is NaN, so that whatever is computed from it becomes null. */
static double number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static json_t *figure(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* Returns the record of a part of the given kind that succeeded, or null. */
static const json_t *record_of(const json_t *part, const char *kind)
{
    bool wanted = says(part, "part", kind) && says(part, "status", "ok");
    return wanted ? json_array_get(json_object_get(part, "records"), 0) : NULL;
}

static const json_t *find_bus(const json_t *parts)
{
    const json_t *bus = NULL;
    for (size_t p = 0; !bus && p < json_array_size(parts); p++)
        bus = record_of(json_array_get(parts, p), "bus");
    return bus;
}

static double cufft_seconds(const json_t *parts, double log2n)
{
    size_t p;
    const json_t *part;
    json_array_foreach (parts, p, part)
        if (says(part, "mode", "cufft") && number(part, "log2n") == log2n)
            return number(record_of(part, "timing"), "seconds");
    return NAN;
}

/* The bus was measured to one GPU, and says nothing of another device or of several. CUDA and
 * OpenCL both take a GPU's name from its driver. */
static bool ran_on(const json_t *record, const json_t *bus)
{
    const json_t *devices = json_object_get(record, "devices");
    const json_t *name = json_array_size(devices) == 1 ? json_array_get(devices, 0)
                                                       : json_object_get(record, "device");
    return json_equal(name, json_object_get(bus, "device"));
}

json_t *bf_summarize(const json_t *parts)
{
    size_t p;
    const json_t *part, *bus = find_bus(parts);
    double up = number(bus, "upload_bytes_per_second");
    double down = number(bus, "download_bytes_per_second");
    double duplex = number(bus, "duplex_bytes_per_second");
    json_t *rows = json_array();
    json_array_foreach (parts, p, part) {
        const json_t *record = record_of(part, "timing");
        if (!record)
            continue;
        double seconds = number(record, "seconds");
        double rate = ran_on(record, bus) ? number(record, "accel_bytes") / seconds : NAN;
        json_array_append_new(
            rows, json_pack("{sO? sO? so so so so so}", "mode", json_object_get(part, "mode"),
                            "log2n", json_object_get(part, "log2n"), "seconds", figure(seconds),
                            "joules", figure(number(record, "joules")), "speed_over_cufft",
                            figure(cufft_seconds(parts, number(part, "log2n")) / seconds),
                            "bus_fraction", figure(rate * (1 / up + 1 / down) / 2),
                            "duplex_bus_fraction", figure(rate / duplex)));
    }
    return rows;
}
