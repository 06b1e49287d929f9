#include "api/dicom/attributes.h"

#include <stdio.h>
#include <string.h>

#include "api/problem.h"

bool dicom_is_json(json_t *json)
{
    json_t *data_set = json_is_array(json) ? json_array_get(json, 0) : json;
    return json_object_getn(data_set, STUDY_UID, TAG_DIGITS) != NULL ||
           json_object_getn(data_set, SOP_CLASS, TAG_DIGITS) != NULL;
}

bool dicom_begins(const char *text, size_t size)
{
    const char *quote = size == 0 ? NULL : memchr(text, '"', size);
    return quote != NULL && (size_t)(quote - text) + TAG_DIGITS + 1 < size &&
           memcmp(quote, "\"000", 4) == 0 && quote[TAG_DIGITS + 1] == '"';
}

enum status dicom_data_set(json_t **out, json_t *json, struct error *error)
{
    *out = json_array_size(json) == 1 ? json_array_get(json, 0) : json;
    if (!json_is_object(*out)) {
        return fail(error, STATUS_INVALID, "not_one_instance",
                    "send the DICOM JSON of one instance, not of a series or a study");
    }
    return STATUS_OK;
}

json_t *dicom_values(json_t *data_set, const char *tag)
{
    return json_object_get(json_object_getn(data_set, tag, TAG_DIGITS), "Value");
}

json_t *dicom_first(json_t *data_set, const char *tag)
{
    return json_array_get(dicom_values(data_set, tag), 0);
}

const char *dicom_text(json_t *data_set, const char *tag)
{
    const char *text = json_string_value(dicom_first(data_set, tag));
    return text == NULL ? "" : text;
}

enum status dicom_place(struct error *error, const char *tag)
{
    char key[TAG_DIGITS + 1];
    (void)snprintf(key, sizeof key, "%.*s", TAG_DIGITS, tag);
    return error_at_key(error, key);
}
