#include "api/dicom/links.h"

#include <string.h>

#include "api/build.h"
#include "api/formats/rows.h"
#include "api/problem.h"
#include "api/text.h"

enum column {
    ISSUER,
    PATIENT,
    SUBJECT,
    COLUMNS
};

static const char *const keys[COLUMNS] = {"issuer", "patient_id", "subject_id"};

struct reader {
    link_function *link;
    void *context;
    struct error *error;
    size_t count;
    bool has_header;
    size_t columns[COLUMNS];
};

enum status links_check_patient(const struct identity *identity, struct error *error)
{
    return *identity->parts[IDENTITY_PATIENT_ID] != '\0'
               ? STATUS_OK
               : fail(error, STATUS_INVALID, "identity_needed", "the patient_id is missing");
}

/* Changes `link`. */
static enum status read_link(struct reader *reader, json_t *link)
{
    struct error *error = reader->error;
    if (++reader->count > MAX_LINKS) {
        return fail(error, STATUS_TOO_LARGE, "batch_too_large", "at most %d links at a time",
                    MAX_LINKS);
    }
    json_t *subject = json_incref(json_object_get(link, keys[SUBJECT]));
    if (!json_is_string(subject)) {
        json_decref(subject);
        return fail(error, STATUS_INVALID, "wrong_type",
                    "a link needs a patient_id and a subject_id, as strings");
    }
    json_object_del(link, keys[SUBJECT]);
    struct identity identity;
    enum status status = identity_read(&identity, link, error);
    if (status == STATUS_OK) {
        status = links_check_patient(&identity, error);
    }
    if (status == STATUS_OK) {
        status = reader->link(reader->context, &identity, json_string_value(subject), error);
    }
    json_decref(subject);
    return status;
}

static enum status read_header(struct reader *reader, const struct row *row)
{
    static const char *const spellings[COLUMNS] = {"issuer issuerofpatientid", "patientid",
                                                   "subjectid"};
    size_t *columns = reader->columns;
    size_t named = 0;
    for (size_t i = 0; i < row->count; i++) {
        char key[MAX_NAME_BYTES];
        named += text_key(key, sizeof key, row->cells[i].start) > 0;
        for (enum column column = 0; column < COLUMNS; column++) {
            if (!text_has_word(spellings[column], key)) {
                continue;
            }
            if (columns[column] != NO_INDEX) {
                return fail(reader->error, STATUS_INVALID, "invalid_header",
                            "two columns give the %s", keys[column]);
            }
            columns[column] = i;
        }
    }
    reader->has_header = true;
    /* Another column may be a misspelt issuer, without which no patient would be recognised. */
    if (columns[PATIENT] == NO_INDEX || columns[SUBJECT] == NO_INDEX ||
        (columns[ISSUER] == NO_INDEX && named >= COLUMNS)) {
        return fail(reader->error, STATUS_INVALID, "invalid_header",
                    "the first row must name the columns patient_id and subject_id; and issuer, "
                    "even if it is empty, when there are others");
    }
    return STATUS_OK;
}

static enum status read_row(void *context, const struct row *row)
{
    struct reader *reader = context;
    if (!reader->has_header) {
        return read_header(reader, row);
    }
    json_t *link = json_object();
    for (enum column column = 0; column < COLUMNS; column++) {
        size_t index = reader->columns[column];
        build_set(&link, keys[column],
                  json_string(index < row->count ? row->cells[index].start : ""));
    }
    enum status status = link == NULL ? fail_memory(reader->error) : read_link(reader, link);
    reader->error->pointer[0] = '\0';
    json_decref(link);
    return status;
}

enum status links_read(enum input_format format, struct span text, link_function *link,
                       void *context, struct error *error)
{
    if (format == INPUT_ANY) {
        return fail(error, STATUS_UNSUPPORTED, "unsupported_media_type",
                    "send a crosswalk as text/csv or application/json");
    }
    struct reader reader = {.link = link,
                            .context = context,
                            .error = error,
                            .columns = {NO_INDEX, NO_INDEX, NO_INDEX}};
    json_t *json = NULL;
    enum status status = format == INPUT_TABLE
                             ? rows_read(text_skip_mark(text), 1, read_row, &reader, error)
                             : input_parse_json(&json, text.start, text.length, error);
    if (json_is_object(json)) {
        status = read_link(&reader, json);
    }
    for (size_t i = 0; status == STATUS_OK && i < json_array_size(json); i++) {
        status = read_link(&reader, json_array_get(json, i));
        if (status != STATUS_OK) {
            error_at_item(error, i);
        }
    }
    json_decref(json);
    if (status == STATUS_OK && reader.count == 0) {
        return fail(error, STATUS_INVALID, "no_links", "the body holds no link");
    }
    return status;
}
