#include "api/formats/import.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <uniconv.h>

#include "api/formats/readers.h"
#include "api/json_scratch.h"

enum {
    MAX_DESCRIBED_COLUMNS = 100000 /* past it, a dry run describes no more files */
};

void import_start(struct import *import, struct input *out, const struct input_rules *rules,
                  struct error *error)
{
    *import = (struct import){0};
    validator_start(&import->validator, out, rules, error);
}

static enum status begin_part(struct import *import)
{
    struct validator *validator = &import->validator;
    if (import->part_count == import->capacity) {
        import->capacity = 2 * import->capacity + 1;
        struct part *parts = ARENA_NEW(&validator->scratch, struct part, import->capacity);
        if (parts == NULL) {
            return fail_memory(validator->error);
        }
        for (size_t p = 0; p < import->part_count; p++) {
            parts[p] = import->parts[p];
        }
        import->parts = parts;
    }
    validator->first_row = validator->input->table.count;
    validator->visits_met = (struct names){0};
    validator->last_repeat_wins = false;
    import->parts[import->part_count++] =
        (struct part){arena_text(&validator->scratch, validator->file->name), validator->first_row};
    return STATUS_OK;
}

static enum status read_stats(struct import *import, struct span text)
{
    for (;;) {
        size_t length = freesurfer_first_length(text);
        enum status status = freesurfer_read(&import->validator, (struct span){text.start, length});
        text = (struct span){text.start + length, text.length - length};
        if (status != STATUS_OK || text.length == 0) {
            return status;
        }
        if (begin_part(import) != STATUS_OK) {
            return STATUS_NO_MEMORY;
        }
    }
}

static enum status read_json(struct validator *validator, struct span text)
{
    struct arena document = {0};
    json_t *subjects = NULL;
    json_scratch_begin(&document);
    enum status status = input_parse_json(&subjects, text.start, text.length, validator->error);
    json_scratch_end();
    if (status == STATUS_OK) {
        status = json_reader_read(validator, subjects);
    }
    arena_free(&document);
    return status;
}

static enum status read_text(struct import *import, struct span text)
{
    struct validator *validator = &import->validator;
    const struct import_file *file = validator->file;
    validator->input->format =
        file->format == INPUT_ANY ? input_format_of(text.start, text.length) : file->format;
    if (validator->input->format == INPUT_JSON) {
        return file->parsed != NULL ? json_reader_read(validator, file->parsed)
                                    : read_json(validator, text);
    }
    text = text_skip_mark(text);
    if (freesurfer_recognise(text)) {
        return read_stats(import, text);
    }
    if (petsurfer_recognise(text)) {
        return petsurfer_read(validator, text);
    }
    return clinica_recognise(text) ? clinica_read(validator, text)
                                   : table_reader_read(validator, text);
}

static enum status read_bytes(struct import *import)
{
    const struct import_file *file = import->validator.file;
    if (file->size == 0 || file->charset == NULL || strcasecmp(file->charset, "UTF-8") == 0) {
        return read_text(import, (struct span){file->size > 0 ? file->bytes : "", file->size});
    }
    size_t length = 0;
    char *text = (char *)u8_conv_from_encoding(file->charset, iconveh_error, file->bytes,
                                               file->size, NULL, NULL, &length);
    if (text == NULL) {
        return fail(import->validator.error, STATUS_MALFORMED, "invalid_encoding", "%s",
                    errno == EILSEQ ? "the text is not in the charset that was named"
                                    : "the charset is not known");
    }
    enum status status = read_text(import, (struct span){text, length});
    free(text);
    return status;
}

static json_t *describe(json_t *files, const char *name)
{
    if (files == NULL) {
        return NULL;
    }
    char shown[sizeof((struct error){0}).file];
    text_excerpt(shown, sizeof shown, name == NULL ? "" : name);
    json_t *description =
        json_pack("{s:s?, s:[], s:[]}", "name", name == NULL ? NULL : shown, "dialects", "columns");
    return json_array_append_new(files, description) == 0 ? description : NULL;
}

/* A fault that no reader could pin on one row takes its whole file out. */
bool import_add(struct import *import, const struct import_file *file, bool is_last)
{
    struct validator *validator = &import->validator;
    size_t first_row = validator->input->table.count;
    size_t first_part = import->part_count;
    validator->file = file;
    validator->has_more_files = !is_last;
    import->described += json_array_size(json_object_get(validator->description, "columns"));
    validator->description = import->described > MAX_DESCRIBED_COLUMNS
                                 ? NULL
                                 : describe(validator->rules->options.description, file->name);
    enum status status = begin_part(import);
    if (status == STATUS_OK) {
        status = read_bytes(import);
    }
    if (status != STATUS_OK && validator_note(validator, 0, NULL)) {
        validator_drop_visits(validator, first_row);
        import->part_count = first_part + 1;
        status = STATUS_OK;
    }
    import->status = status;
    return status == STATUS_OK;
}

enum status import_finish(struct import *import)
{
    struct validator *validator = &import->validator;
    struct input *input = validator->input;
    const struct import_options *options = &validator->rules->options;
    enum status status = import->status;
    if (status == STATUS_OK && !validator->keeps_repeats) {
        input->format = import->part_count > 1 ? INPUT_TABLE : input->format;
        status = join_rows(input, import->parts, import->part_count, options, validator->error);
    }
    /* A visit that several files make is on no one row. */
    for (size_t row = 0; import->part_count > 1 && row < input->table.count; row++) {
        input->table.visits[row].origin = 0;
    }
    input->is_batch = input->is_batch || input->table.count > 1;
    if (status != STATUS_NO_MEMORY && status != STATUS_TOO_LARGE &&
        faults_verdict(options->faults, status == STATUS_OK ? input->table.count : 0,
                       validator->error) != STATUS_OK) {
        status = validator->error->status;
    }
    return validator_finish(validator, status);
}

enum status import_one(struct input *out, const struct import_file *file,
                       const struct input_rules *rules, struct error *error)
{
    struct import import;
    import_start(&import, out, rules, error);
    (void)import_add(&import, file, true);
    return import_finish(&import);
}
