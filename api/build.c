#include "api/build.h"

#include <math.h>

void build_set(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) != 0) {
        json_decref(*object);
        *object = NULL;
    }
}

void build_append(json_t **array, json_t *value)
{
    if (json_array_append_new(*array, value) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

json_t *build_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *build_text(const char *text)
{
    return text == NULL ? json_null() : json_string(text);
}

json_t *build_count(size_t count)
{
    return json_integer((json_int_t)count);
}

json_t *build_numbers(const struct names *names, const double *values)
{
    json_t *object = json_object();
    for (size_t i = 0; i < names->count; i++) {
        build_set(&object, names->items[i], build_number(values[i]));
    }
    return object;
}

json_t *build_counts(const struct names *names, const size_t *counts)
{
    json_t *object = json_object();
    for (size_t i = 0; i < names->count; i++) {
        build_set(&object, names->items[i], build_count(counts[i]));
    }
    return object;
}

json_t *build_join(json_t *first, json_t *second)
{
    if (json_object_update_new(first, second) != 0) {
        json_decref(first);
        return NULL;
    }
    return first;
}
