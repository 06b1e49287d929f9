/* Regional means from PETSurfer and Clinica. Neither's file says what was measured: the request
 * must for the one, and the file's name for the other. */
#include "api/formats/readers.h"

#include <stdio.h>
#include <string.h>

#include "api/formats/bids.h"
#include "api/formats/columns.h"
#include "api/formats/scan.h"

/* A row of gtm.stats.dat: number, label, name, tissue, voxels, variance reduction, uptake and
 * residual. */
enum {
    GTM_NAME = 2,
    GTM_UPTAKE = 6,
    GTM_FIELDS = 8
};

bool petsurfer_recognise(struct span text)
{
    struct words words = {0};
    while (words.count == 0 && text.length > 0) {
        words = scan_split(text_take_line(&text));
    }
    double number = 0;
    return words.count >= GTM_UPTAKE && words.count <= GTM_FIELDS &&
           text_number(&number, words.items[0]) && text_number(&number, words.items[1]) &&
           !text_number(&number, words.items[GTM_NAME]) && !text_number(&number, words.items[3]) &&
           text_number(&number, words.items[4]);
}

static enum status read_gtm_row(struct validator *validator, const struct source *source,
                                const struct words *words, size_t line)
{
    if (words->count <= GTM_UPTAKE || words->count > GTM_FIELDS) {
        error_describe(validator->error, STATUS_MALFORMED, "ragged_row",
                       "this row has %zu values, but gtm.stats.dat has 7 or 8, with the uptake "
                       "seventh",
                       words->count);
        validator->error->row = line;
        return STATUS_MALFORMED;
    }
    char label[MAX_NAME_BYTES + 1];
    struct span name = words->items[GTM_NAME];
    (void)snprintf(label, sizeof label, "%.*s",
                   name.length < sizeof label ? (int)name.length : MAX_NAME_BYTES, name.start);
    const struct anatomy *region = alias_find(label);
    return scan_add(validator, source,
                    &(struct reading){label, region == NULL ? NULL : region->name,
                                      words->items[GTM_UPTAKE], line});
}

enum status petsurfer_read(struct validator *validator, struct span text)
{
    const struct import_options *options = &validator->rules->options;
    if (options->tracer == NULL || options->reference == NULL) {
        return fail(validator->error, STATUS_INVALID, "missing_source",
                    "gtm.stats.dat states neither its tracer nor its reference region: give both, "
                    "as tracer and reference (PETSurfer's default is the pons)");
    }
    char modality[2 * MAX_NAME_BYTES];
    (void)snprintf(modality, sizeof modality, "pet_%s_gtm", options->tracer);
    text_lower(modality);
    struct source source = {.modality = modality,
                            .tool = "PETSurfer",
                            .atlas = "gtmseg",
                            .unit = "SUVR",
                            .tracer = options->tracer,
                            .reference = options->reference};
    enum status status = scan_begin(validator, source.tool);
    for (size_t line = 1; status == STATUS_OK && text.length > 0; line++) {
        struct words words = scan_split(text_take_line(&text));
        if (words.count > 0) {
            status = read_gtm_row(validator, &source, &words, line);
        }
    }
    return status == STATUS_OK ? scan_end(validator) : status;
}

struct statistics {
    struct validator *validator;
    struct source source;
    size_t column_count; /* 0 until the header is read */
    size_t name_column;
    size_t value_column;
};

static enum status read_statistics_row(void *context, const struct row *row)
{
    struct statistics *statistics = context;
    if (statistics->column_count == 0) {
        for (size_t c = 0; c < row->count; c++) {
            char key[MAX_NAME_BYTES];
            text_key(key, sizeof key, row->cells[c].start);
            statistics->name_column = strcmp(key, "labelname") == 0 ? c : statistics->name_column;
            statistics->value_column =
                strcmp(key, "meanscalar") == 0 ? c : statistics->value_column;
        }
        statistics->column_count = row->count;
        return statistics->validator == NULL ? STATUS_CANCELLED : STATUS_OK;
    }
    if (row->count != statistics->column_count) {
        return fail(statistics->validator->error, STATUS_MALFORMED, "ragged_row",
                    "this row has %zu cells, but the header has %zu", row->count,
                    statistics->column_count);
    }
    const char *label = row->cells[statistics->name_column].start;
    const struct anatomy *region = alias_find(label);
    struct reading reading = {label, region == NULL ? label : region->name,
                              row->cells[statistics->value_column], row->line};
    if (strcasecmp(label, "Background") == 0) {
        reading.name = NULL;
    }
    return scan_add(statistics->validator, &statistics->source, &reading);
}

bool clinica_recognise(struct span text)
{
    struct statistics header = {.name_column = NO_INDEX, .value_column = NO_INDEX};
    size_t number = 0;
    text = columns_skip_titles(&number, text);
    struct span line = text_take_line(&text);
    return line.length < MAX_NAME_BYTES &&
           rows_read(line, 1, read_statistics_row, &header, &(struct error){0}) ==
               STATUS_CANCELLED &&
           header.name_column != NO_INDEX && header.value_column != NO_INDEX;
}

/* The modalities are those that dialects.json gives the columns of Clinica's merged table. */
enum status clinica_read(struct validator *validator, struct span text)
{
    const char *name = validator->file->name == NULL ? "" : basename(validator->file->name);
    char atlas[MAX_NAME_BYTES + 1];
    char tracer[MAX_NAME_BYTES + 1];
    char reference[MAX_NAME_BYTES + 1];
    char correction[MAX_NAME_BYTES + 1] = "";
    char modality[4 * MAX_NAME_BYTES];
    struct statistics statistics = {
        .validator = validator,
        .source = {.modality = modality, .tool = "Clinica", .atlas = atlas}};
    bool has_atlas = bids_entity(atlas, name, "space-");
    if (has_atlas && (bids_entity(tracer, name, "trc-") || bids_entity(tracer, name, "acq-")) &&
        bids_entity(reference, name, "suvr-")) {
        bool is_corrected = bids_entity(correction, name, "pvc-");
        (void)snprintf(modality, sizeof modality, "pet_%s_%s%s%s", tracer, atlas,
                       is_corrected ? "_" : "", correction);
        statistics.source.unit = "SUVR";
        statistics.source.tracer = tracer;
        statistics.source.reference = reference;
    } else if (has_atlas && strstr(name, "_map-graymatter") != NULL) {
        (void)snprintf(modality, sizeof modality, "mri_%s_intensity", atlas);
    } else {
        return fail(validator->error, STATUS_INVALID, "missing_source",
                    "only its name says what Clinica's statistics file holds: keep that name, with "
                    "space-ATLAS and either map-graymatter or trc-TRACER and suvr-REGION");
    }
    text_lower(modality);
    enum status status = scan_begin(validator, statistics.source.tool);
    if (status == STATUS_OK) {
        size_t line = 0;
        text = columns_skip_titles(&line, text);
        status = rows_read(text, line, read_statistics_row, &statistics, validator->error);
    }
    return status == STATUS_OK ? scan_end(validator) : status;
}
