/* The records of a report are JSON objects, which the library makes and the command prints. */
#ifndef BF_RECORD_H
#define BF_RECORD_H

#include <jansson.h>
#include <stdbool.h>

/* The version of the records' keys, which each record states. */
enum { BF_SCHEMA = 1 };

static inline double bf_number(const json_t *record, const char *key)
{
    return json_number_value(json_object_get(record, key));
}

static inline const char *bf_text(const json_t *record, const char *key)
{
    return json_string_value(json_object_get(record, key));
}

static inline bool bf_is_true(const json_t *record, const char *key)
{
    return json_is_true(json_object_get(record, key));
}

#endif
