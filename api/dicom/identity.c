#include "api/dicom/identity.h"

#include <regex.h>
#include <stdio.h>
#include <string.h>
#include <unistr.h>

#include "api/build.h"
#include "api/dicom/attributes.h"
#include "api/problem.h"
#include "api/text.h"
#include "api/timestamp.h"

#define UID_PATTERN "^[0-2](\\.(0|[1-9][0-9]*))+$"
#define TIME_PATTERN "^([01][0-9]|2[0-3])([0-5][0-9]([0-5][0-9](\\.[0-9]{1,6})?)?)?$"
#define NAME_PATTERN "^[^^=]*(\\^[^^=]*){0,4}(=[^^=]*(\\^[^^=]*){0,4}){0,2}$"

/* What a PACS sends is copied as it is, so that it matches the study there. The limits and
 * patterns are for what a client writes. */
static const struct {
    const char *tag;
    const char *key;
    size_t characters;
    const char *pattern;
    const char *form;
} parts[IDENTITY_PARTS] = {
    [IDENTITY_PATIENT_ID] = {PATIENT_ID, "patient_id", 64},
    [IDENTITY_ISSUER] = {PATIENT_ISSUER, "issuer", 64},
    [IDENTITY_NAME] = {PATIENT_NAME, "patient_name", 64, NAME_PATTERN, "Family^Given"},
    [IDENTITY_BIRTH_DATE] = {PATIENT_BIRTH_DATE, "birth_date", 8, NULL, "1950-01-31"},
    [IDENTITY_SEX] = {PATIENT_SEX, "sex", 1, "^[FMO]$", "F, M or O"},
    [IDENTITY_STUDY_UID] = {STUDY_UID, "study_uid", 64, UID_PATTERN, "2.25.1234"},
    [IDENTITY_STUDY_DATE] = {STUDY_DATE, "study_date", 8, NULL, "2024-05-01"},
    [IDENTITY_STUDY_TIME] = {STUDY_TIME, "study_time", 14, TIME_PATTERN, "093000"},
    [IDENTITY_STUDY_ID] = {STUDY_ID, "study_id", 16},
    [IDENTITY_STUDY_DESCRIPTION] = {STUDY_DESCRIPTION, "study_description", 64},
    [IDENTITY_ACCESSION_NUMBER] = {ACCESSION_NUMBER, "accession_number", 16},
    [IDENTITY_REFERRING_PHYSICIAN] = {REFERRING_PHYSICIAN, "referring_physician", 64, NAME_PATTERN,
                                      "Family^Given"},
    [IDENTITY_SOURCE_CLASS] = {SOP_CLASS},
    [IDENTITY_SOURCE_SERIES] = {SERIES_UID},
    [IDENTITY_SOURCE_INSTANCE] = {SOP_INSTANCE},
};

bool identity_date(char out[sizeof "YYYY-MM-DD"], const char *date)
{
    if (strlen(date) != strlen("YYYYMMDD") || strspn(date, "0123456789") != strlen(date)) {
        return false;
    }
    (void)snprintf(out, sizeof "YYYY-MM-DD", "%.4s-%.2s-%.2s", date, date + 4, date + 6);
    int64_t time = 0;
    return timestamp_parse(&time, out);
}

static enum status keep(char *out, const char *text, struct error *error)
{
    struct span trimmed = text_trim(text_span(text));
    if (trimmed.length >= IDENTITY_PART_BYTES) {
        return fail(error, STATUS_INVALID, "invalid_identity", "this value is too long");
    }
    for (size_t i = 0; i < trimmed.length; i++) {
        if ((unsigned char)trimmed.start[i] < ' ' || trimmed.start[i] == '\\') {
            return fail(error, STATUS_INVALID, "invalid_identity",
                        "DICOM allows no backslash or control character in this value");
        }
    }
    (void)snprintf(out, IDENTITY_PART_BYTES, "%.*s", (int)trimmed.length, trimmed.start);
    return STATUS_OK;
}

static const char *group_of(json_t *name, const char *group)
{
    const char *text = json_string_value(json_object_get(name, group));
    return text == NULL ? "" : text;
}

static enum status read_attribute(char *out, json_t *value, struct error *error)
{
    if (value == NULL || json_is_null(value)) {
        return STATUS_OK;
    }
    if (json_is_string(value)) {
        return keep(out, json_string_value(value), error);
    }
    if (!json_is_object(value)) {
        return fail(error, STATUS_INVALID, "wrong_type", "expected a string");
    }
    char name[2 * IDENTITY_PART_BYTES];
    (void)snprintf(name, sizeof name, "%s=%s=%s", group_of(value, "Alphabetic"),
                   group_of(value, "Ideographic"), group_of(value, "Phonetic"));
    for (size_t length = strlen(name); length > 0 && name[length - 1] == '=';) {
        name[--length] = '\0';
    }
    return keep(out, name, error);
}

static enum status read_dicom(struct identity *out, json_t *json, struct error *error)
{
    json_t *data_set = NULL;
    enum status status = dicom_data_set(&data_set, json, error);
    for (enum identity_part part = 0; status == STATUS_OK && part < IDENTITY_PARTS; part++) {
        json_t *value = dicom_first(data_set, parts[part].tag);
        if (read_attribute(out->parts[part], value, error) != STATUS_OK) {
            return dicom_place(error, parts[part].tag);
        }
    }
    return status;
}

static bool matches(const char *text, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0) {
        return false;
    }
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

static enum status read_key(char *out, enum identity_part part, json_t *value, struct error *error)
{
    if (!json_is_string(value) && !json_is_null(value)) {
        return fail(error, STATUS_INVALID, "wrong_type", "expected a string, or null");
    }
    enum status status = read_attribute(out, value, error);
    if (status != STATUS_OK || *out == '\0') {
        return status;
    }
    bool is_valid = parts[part].pattern == NULL || matches(out, parts[part].pattern);
    if (strcmp(parts[part].tag + TAG_DIGITS, "DA") == 0) {
        char date[sizeof "YYYY-MM-DD"];
        if (strlen(out) == sizeof date - 1 && out[4] == '-' && out[7] == '-') {
            memcpy(date, out, sizeof date);
            (void)snprintf(out, sizeof date, "%.4s%.2s%.2s", date, date + 5, date + 8);
        }
        is_valid = identity_date(date, out);
    }
    if (!is_valid) {
        return fail(error, STATUS_INVALID, "invalid_identity", "write %s as in %s", parts[part].key,
                    parts[part].form);
    }
    if (u8_mbsnlen((const uint8_t *)out, strlen(out)) > parts[part].characters) {
        return fail(error, STATUS_INVALID, "invalid_identity",
                    "DICOM allows %s at most %zu characters", parts[part].key,
                    parts[part].characters);
    }
    return STATUS_OK;
}

enum status identity_read(struct identity *out, json_t *json, struct error *error)
{
    memset(out, 0, sizeof *out);
    if (dicom_is_json(json)) {
        return read_dicom(out, json, error);
    }
    if (!json_is_object(json)) {
        return fail(error, STATUS_INVALID, "not_an_object", "an identity must be a JSON object");
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json, key, value) {
        enum identity_part part = 0;
        while (parts[part].key != NULL && strcmp(parts[part].key, key) != 0) {
            part++;
        }
        enum status status = parts[part].key != NULL
                                 ? read_key(out->parts[part], part, value, error)
                                 : fail(error, STATUS_INVALID, "unknown_key",
                                        "an identity has no such key; /openapi.yaml lists them");
        if (status != STATUS_OK) {
            return error_at_key(error, key);
        }
    }
    return STATUS_OK;
}

enum status identity_check_complete(const struct identity *identity, struct error *error)
{
    if (*identity->parts[IDENTITY_PATIENT_ID] == '\0' ||
        *identity->parts[IDENTITY_STUDY_UID] == '\0') {
        return fail(error, STATUS_INVALID, "identity_needed",
                    "a DICOM report needs the patient's id and the study's UID: score a DICOM "
                    "volumetry report that has them, or post patient_id and study_uid to "
                    ".../predictions/{id}/report");
    }
    return STATUS_OK;
}

json_t *identity_attributes(const struct identity *identity)
{
    json_t *attributes = json_object();
    for (enum identity_part part = 0; part < IDENTITY_SOURCE_CLASS; part++) {
        build_set(&attributes, parts[part].tag, json_string(identity->parts[part]));
    }
    return attributes;
}

bool identity_is_in(const struct identity *identity, const char *text)
{
    static const enum identity_part personal[] = {IDENTITY_NAME, IDENTITY_PATIENT_ID,
                                                  IDENTITY_BIRTH_DATE, IDENTITY_ACCESSION_NUMBER};
    for (size_t i = 0; i < sizeof personal / sizeof *personal; i++) {
        char words[IDENTITY_PART_BYTES];
        memcpy(words, identity->parts[personal[i]], sizeof words);
        for (char *rest = words; rest != NULL;) {
            const char *word = strsep(&rest, "^= ");
            if (strlen(word) >= 3 && strcasestr(text, word) != NULL) {
                return true;
            }
        }
    }
    return false;
}
