/* The records of a report are JSON objects, which the library makes and the command prints. */
#ifndef BF_RECORD_H
#define BF_RECORD_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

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

static inline json_t *bf_integer_list(int count, const int64_t *numbers)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_integer(numbers[i]));
    return list;
}

/* Gives each record of an array the same number. */
static inline void bf_set_in_all(json_t *records, const char *key, double number)
{
    for (size_t i = 0; i < json_array_size(records); i++)
        json_object_set_new(json_array_get(records, i), key, json_real(number));
}

#endif
