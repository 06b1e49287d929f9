/* The rows of a table, cell by cell. plan.c has worked out what each column means. */
#include "api/formats/readers.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "api/formats/bids.h"
#include "api/formats/cells.h"
#include "api/formats/merge.h"
#include "api/formats/plan.h"

enum {
    PROGRESS_ROWS = 256
};

struct reader {
    struct validator *validator;
    struct plan plan;
    size_t failed_quality; /* rows */
    struct marks marks;
    /* Of the current row. */
    double years;
    uint64_t modalities; /* a bit for each that has a value */
};

static enum status read_feature(struct reader *reader, const struct column *column, double value)
{
    struct validator *validator = reader->validator;
    if (value < column->least) {
        return fail(
            validator->error, STATUS_INVALID, "ambiguous_unit",
            "this is too small for the tool's own unit: if it is in mL, a share of the head "
            "or no volume at all, map the columns to a modality of their own");
    }
    reader->modalities |= UINT64_C(1) << column->modality;
    if (merge_is_rounding(cells_get(&validator->visit->features, column->index), value)) {
        return STATUS_OK;
    }
    return validator_feature(validator, column->index, value);
}

static enum status read_number(struct reader *reader, const struct row *row, size_t c)
{
    struct validator *validator = reader->validator;
    struct column *column = &reader->plan.columns[c];
    struct span cell = row->cells[c];
    if (column->field == FIELD_AGE && strcmp(cell.start, "89+") == 0) {
        cell.length--; /* how BIDS hides the ages that could identify someone */
    }
    if (column->is_censored && (cell.start[0] == '<' || cell.start[0] == '>')) {
        cell = text_trim((struct span){cell.start + 1, cell.length - 1});
    }
    double value = 0;
    if (!text_number(&value, cell)) {
        if (text_is_missing(row->cells[c])) {
            return STATUS_OK;
        }
        marks_note_faulty(&reader->marks, cell.start);
        return fail(validator->error, STATUS_INVALID, "not_a_number",
                    "expected a finite number without a unit or thousands separator, or an empty "
                    "cell");
    }
    if (marks_note(&reader->marks, &column->marks, row, c, column->choice->header,
                   validator->error) != STATUS_OK) {
        reader->plan.is_faulty = true; /* either row may be the wrong one */
        return STATUS_INVALID;
    }
    if (value == 0 && !isnan(column->least)) {
        return STATUS_OK;
    }
    switch (column->use) {
    case USE_FEATURE:
        return read_feature(reader, column, value);
    case USE_SCORE:
        return validator_score(validator, column->index, value);
    case USE_YEARS:
        reader->years = value / column->divisor;
        return STATUS_OK;
    default:
        return validator_covariate(validator, column->field, value);
    }
}

/* A column under our own name keeps its words, unless the user says otherwise. */
static struct span translate(const struct plan *plan, const struct column *column, struct span cell)
{
    const char *field = field_names[column->field];
    const char *value = mapping_value(plan->mapping, field, cell.start);
    for (size_t d = 0; value == NULL && d < plan->choices.dialect_count; d++) {
        if (column->choice->reason != REASON_NAME) {
            value = mapping_value(plan->choices.dialects[d], field, cell.start);
        }
    }
    return value == NULL ? cell : text_span(value);
}

static enum status read_text(struct reader *reader, const struct column *column, struct span cell)
{
    struct validator *validator = reader->validator;
    bool is_id = column->field == FIELD_SUBJECT_ID;
    if (is_id && (cells_is_summary(cell.start) ||
                  (cell.length > 0 && strcmp(cell.start, column->choice->header) == 0))) {
        return fail(validator->error, STATUS_INVALID, "not_a_subject",
                    "a row named '%s' is a summary or a header, not a subject: remove it",
                    cell.start);
    }
    cell = translate(&reader->plan, column, cells_unescape(cell));
    char folder[MAX_NAME_BYTES + 2];
    if (is_id && column->is_folder) {
        cell = bids_folder(folder, cell);
    }
    char digits[32];
    double number = 0;
    if (is_id && json_is_true(columns_property(column->choice, "numeric")) &&
        text_number(&number, cell)) {
        (void)snprintf(digits, sizeof digits, "%.17g", number);
        cell = text_span(digits);
    }
    return column->use == USE_SESSION ? bids_identify(validator, cell.start)
                                      : validator_text(validator, column->field, cell);
}

static enum status read_cell(struct reader *reader, const struct row *row, size_t c)
{
    const struct column *column = &reader->plan.columns[c];
    const struct mapping *dialect = column->choice->dialect;
    struct span cell = row->cells[c];
    if (column->has_codes && (mapping_is_missing(reader->plan.mapping, cell) ||
                              (dialect != NULL && mapping_is_missing(dialect, cell)))) {
        return STATUS_OK;
    }
    switch (column->use) {
    case USE_UNREAD:
        if (column->choice->header[0] == '\0' && cell.length > 0) {
            char name[32];
            (void)snprintf(name, sizeof name, "(column %zu)", c + 1);
            validator_skip(reader->validator, name);
        }
        return STATUS_OK;
    case USE_QUALITY:
        return STATUS_OK;
    case USE_TEXT:
    case USE_SESSION:
        return read_text(reader, column, cell);
    case USE_SOURCE:
        return validator_source(reader->validator, reader->plan.sources[column->modality].modality,
                                cells_unescape(cell));
    default:
        return read_number(reader, row, c);
    }
}

static bool failed_quality(const struct plan *plan, const struct row *row)
{
    for (size_t c = 0; c < row->count; c++) {
        struct span cell = row->cells[c];
        if (plan->columns[c].use == USE_QUALITY && !text_is_missing(cell) &&
            strcasecmp(cell.start, "pass") != 0 && strcmp(cell.start, "-4") != 0) {
            return true;
        }
    }
    return false;
}

static enum status complete_visit(struct reader *reader)
{
    struct validator *validator = reader->validator;
    enum status status = STATUS_OK;
    if (!isnan(validator->visit->age)) {
        status = validator_covariate(validator, FIELD_AGE, validator->visit->age + reader->years);
    }
    for (size_t m = 0; status == STATUS_OK && m < reader->plan.source_count; m++) {
        if ((reader->modalities >> m & 1) != 0) {
            status = validator_default_source(validator, reader->plan.sources[m]);
        }
    }
    return status == STATUS_OK ? validator_end_visit(validator) : status;
}

static enum status read_visit(struct reader *reader, const struct row *row)
{
    struct validator *validator = reader->validator;
    if (validator_begin_visit(validator, row->line) != STATUS_OK) {
        return validator->error->status;
    }
    reader->years = 0;
    reader->modalities = 0;
    bool is_faulty = false;
    for (size_t c = 0; c <= row->count; c++) {
        bool is_cell = c < row->count;
        if (is_cell ? read_cell(reader, row, c) != STATUS_OK
                    : !is_faulty && complete_visit(reader) != STATUS_OK) {
            is_faulty = true;
            if (!validator_note(validator, row->line,
                                is_cell ? reader->plan.columns[c].choice->header : NULL)) {
                return validator->error->status;
            }
        }
    }
    if (is_faulty) {
        validator_drop_visits(validator, validator->input->table.count - 1);
    }
    return STATUS_OK;
}

static enum status read_row(void *context, const struct row *row)
{
    struct reader *reader = context;
    struct validator *validator = reader->validator;
    const struct import_options *options = &validator->rules->options;
    if (reader->plan.columns == NULL) {
        return plan_make(&reader->plan, validator, row);
    }
    if (options->progress != NULL && row->line % PROGRESS_ROWS == 0) {
        options->progress(options->context, row->done);
    }
    if (row->count != reader->plan.choices.count) {
        error_describe(validator->error, STATUS_MALFORMED, "ragged_row",
                       "this row has %zu cells, but the header has %zu", row->count,
                       reader->plan.choices.count);
        if (!validator_note(validator, row->line, NULL)) {
            return STATUS_MALFORMED;
        }
        options->faults->visits++;
        return STATUS_OK;
    }
    if (failed_quality(&reader->plan, row)) {
        reader->failed_quality++;
        return STATUS_OK;
    }
    return read_visit(reader, row);
}

enum status table_reader_read(struct validator *validator, struct span text)
{
    struct reader reader = {.validator = validator};
    struct error *error = validator->error;
    size_t first_row = validator->input->table.count;
    size_t line = 1;
    validator->input->is_batch = true;
    text = columns_skip_titles(&line, text);
    enum status status = rows_read(text, line, read_row, &reader, error);
    if (status == STATUS_OK && !reader.plan.is_faulty) {
        status = marks_verdict(&reader.marks, error);
    }
    if (reader.plan.is_faulty) {
        validator_drop_visits(validator, first_row);
    }
    if (reader.failed_quality > 0) {
        char note[MAX_NAME_BYTES];
        (void)snprintf(note, sizeof note, "(rows that did not pass quality control: %zu)",
                       reader.failed_quality);
        validator_skip(validator, note);
    }
    return status;
}
