/* FreeSurfer's and FastSurfer's stats files. Their headers also name a user, a host, paths and the
 * subject: no such line is read, so none can reach a reply or the store. */
#include "api/formats/readers.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/formats/scan.h"

enum {
    WORD_BYTES = 64
};

struct parcellation {
    const char *annotation; /* the end of the file's name */
    const char *prefix;
    const char *atlas;
    const char *regions;
};

static const struct parcellation parcellations[] = {
    {".aparc.annot", "mri_dk", "Desikan-Killiany", "aparc"},
    {".aparc.a2009s.annot", "mri_destrieux", "Destrieux", "destrieux"},
    {".aparc.DKTatlas.annot", "mri_dkt", "DKT", "aparc"},
    {".aparc.DKTatlas40.annot", "mri_dkt", "DKT", "aparc"},
    {".aparc.DKTatlas.mapped.annot", "mri_dkt", "DKT", "aparc"},
    {".aparc.mapped.annot", "mri_dkt", "DKT", "aparc"},
};

/* Before version 7, a program gave its own revision and not the release. */
static const char *const releases[][2] = {
    {"1.75.2.9", "5.3"}, {"1.72", "5.3"}, {"1.121", "6.0"}, {"1.79", "6.0"}};

static const struct {
    const char *column;
    const char *measure;
    const char *unit;
} cortical_measures[] = {
    {"ThickAvg", "thickness", "mm"}, {"GrayVol", "volume", "mm3"}, {"SurfArea", "area", "mm2"}};

struct stats {
    struct validator *validator;
    const char *tool;
    char version[WORD_BYTES];
    char hemisphere[WORD_BYTES];
    const struct parcellation *parcellation;
    bool is_pial;
    struct words columns;
    size_t stated_rows;
    size_t line;
};

static bool is(struct span word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.start, text, word.length) == 0;
}

static bool contains(struct span text, const char *part)
{
    return memmem(text.start, text.length, part, strlen(part)) != NULL;
}

static void copy_word(char out[WORD_BYTES], struct span word)
{
    (void)snprintf(out, WORD_BYTES, "%.*s",
                   word.length < WORD_BYTES ? (int)word.length : WORD_BYTES, word.start);
}

bool freesurfer_recognise(struct span text)
{
    while (text.length > 0 && isspace((unsigned char)text.start[0])) {
        text = (struct span){text.start + 1, text.length - 1};
    }
    return text.length > 0 && text.start[0] == '#' &&
           (contains(text, "# ColHeaders") || contains(text, "# Measure ") ||
            contains(text, "# generating_program"));
}

size_t freesurfer_first_length(struct span text)
{
    bool in_rows = false;
    for (struct span rest = text; rest.length > 0;) {
        struct span line = text_take_line(&rest);
        if (in_rows && line.start[0] == '#') {
            bool is_another =
                freesurfer_recognise((struct span){line.start, line.length + rest.length});
            return is_another ? (size_t)(line.start - text.start) : text.length;
        }
        in_rows = in_rows || (line.start[0] != '#' && scan_split(line).count > 0);
    }
    return text.length;
}

static void read_version(struct stats *stats, const struct words *words)
{
    if (!is(words->items[2], "$Id:") || words->count < 5) {
        copy_word(stats->version, words->items[2]);
        return;
    }
    char revision[WORD_BYTES];
    copy_word(revision, words->items[4]);
    (void)snprintf(stats->version, sizeof stats->version, "revision %.32s", revision);
    for (size_t i = 0; i < sizeof releases / sizeof *releases; i++) {
        if (strcmp(revision, releases[i][0]) == 0) {
            copy_word(stats->version, text_span(releases[i][1]));
        }
    }
}

static void read_heading(struct stats *stats, struct span line)
{
    struct words words = scan_split(line);
    if (words.count < 3 || words.count > MAX_WORDS) {
        return;
    }
    struct span key = words.items[1];
    if (is(key, "FastSurfer_version")) {
        stats->tool = "FastSurfer";
        read_version(stats, &words);
    } else if (is(key, "cvs_version") && stats->version[0] == '\0') {
        read_version(stats, &words);
    } else if (is(key, "hemi")) {
        copy_word(stats->hemisphere, words.items[2]);
    } else if (is(key, "NRows")) {
        char count[WORD_BYTES];
        copy_word(count, words.items[2]);
        stats->stated_rows = strtoul(count, NULL, 10);
    } else if (is(key, "Measure")) {
        stats->is_pial = stats->is_pial || contains(line, "PialSurfArea");
    } else if (is(key, "ColHeaders")) {
        stats->columns.count = words.count - 2;
        memcpy(stats->columns.items, words.items + 2, stats->columns.count * sizeof key);
    } else if (is(key, "AnnotationFile")) {
        for (size_t i = 0; i < sizeof parcellations / sizeof *parcellations; i++) {
            /* The file may be given by its bare name, without the hemisphere and its full stop. */
            if (contains(line, parcellations[i].annotation + 1)) {
                stats->parcellation = &parcellations[i];
            }
        }
        if (contains(line, ".mapped.annot")) {
            stats->tool = "FastSurfer";
            stats->version[0] = '\0'; /* that of the FreeSurfer which it calls */
        }
    }
}

static size_t find_column(const struct stats *stats, const char *name)
{
    for (size_t c = 0; c < stats->columns.count; c++) {
        if (is(stats->columns.items[c], name)) {
            return c;
        }
    }
    return NO_INDEX;
}

static struct source source_of(const struct stats *stats, const char *modality, const char *atlas,
                               const char *unit)
{
    return (struct source){.modality = modality,
                           .tool = stats->tool,
                           .version = stats->version[0] == '\0' ? NULL : stats->version,
                           .atlas = atlas,
                           .unit = unit};
}

static enum status read_volume(const struct stats *stats, const char *label, struct span value)
{
    struct reading reading = {label, scan_region(label, "aseg"), value, stats->line};
    struct source source = source_of(stats, "mri_aseg_volume", "aseg", "mm3");
    if (strncmp(label, "ctx-", 4) == 0) {
        bool is_dkt = strcmp(stats->tool, "FastSurfer") == 0;
        reading.name = scan_region(label, "aparc");
        source.modality = is_dkt ? "mri_dkt_voxel_volume" : "mri_aparc_voxel_volume";
        source.atlas = is_dkt ? "DKT" : NULL;
    }
    return scan_add(stats->validator, &source, &reading);
}

/* "# Measure key, short name, description, value, unit". Version 6 leaves out a comma, so the value
 * is counted from the right. The short name must match whole: sTIV is another estimate. */
static enum status read_measure(const struct stats *stats, struct span line)
{
    const char *first = memchr(line.start, ',', line.length);
    const char *last = memrchr(line.start, ',', line.length);
    if (first == last) {
        return STATUS_OK;
    }
    const char *start = (const char *)memrchr(line.start, ',', (size_t)(last - line.start)) + 1;
    struct span value = text_trim((struct span){start, (size_t)(last - start)});
    char label[WORD_BYTES];
    copy_word(label, text_trim((struct span){first + 1, (size_t)(last - first)}));
    label[strcspn(label, ", ")] = '\0';
    if (strcmp(label, "eTIV") == 0 || strcmp(label, "ICV") == 0) {
        return scan_add(stats->validator, NULL,
                        &(struct reading){label, label, value, stats->line});
    }
    /* A hemisphere's file repeats some of aseg.stats, and not always with the same value. */
    return stats->hemisphere[0] == '\0' ? read_volume(stats, label, value) : STATUS_OK;
}

static enum status read_cortex(const struct stats *stats, const struct words *row, const char *name)
{
    const struct parcellation *parcellation = stats->parcellation;
    char sided[2 * WORD_BYTES];
    (void)snprintf(sided, sizeof sided, "%s_%s", stats->hemisphere, name);
    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < 3; i++) {
        char label[3 * WORD_BYTES];
        char modality[WORD_BYTES];
        (void)snprintf(label, sizeof label, "%s_%s", sided, cortical_measures[i].measure);
        (void)snprintf(modality, sizeof modality, "%s%s_%s", parcellation->prefix,
                       stats->is_pial ? "_pial" : "", cortical_measures[i].measure);
        struct source source =
            source_of(stats, modality, parcellation->atlas, cortical_measures[i].unit);
        size_t column = find_column(stats, cortical_measures[i].column);
        if (column != NO_INDEX) {
            struct reading reading = {label, scan_region(sided, parcellation->regions),
                                      row->items[column], stats->line};
            status = scan_add(stats->validator, &source, &reading);
        }
    }
    return status;
}

static enum status read_row(const struct stats *stats, const struct words *row)
{
    struct error *error = stats->validator->error;
    size_t name_column = find_column(stats, "StructName");
    size_t volume_column = find_column(stats, "Volume_mm3");
    bool is_cortex = find_column(stats, "ThickAvg") != NO_INDEX;
    bool has_side = strcmp(stats->hemisphere, "lh") == 0 || strcmp(stats->hemisphere, "rh") == 0;
    if (name_column == NO_INDEX ||
        (is_cortex ? stats->parcellation == NULL || !has_side : volume_column == NO_INDEX)) {
        return fail(error, STATUS_INVALID, "unknown_stats",
                    "the stats files that are read are aseg's and those of the aparc, DKTatlas and "
                    "a2009s parcellations, with their header lines");
    }
    if (row->count != stats->columns.count) {
        error_describe(error, STATUS_MALFORMED, "ragged_row",
                       "this row has %zu values, but ColHeaders names %zu", row->count,
                       stats->columns.count);
        error->row = stats->line;
        return STATUS_MALFORMED;
    }
    char name[WORD_BYTES];
    copy_word(name, row->items[name_column]);
    return is_cortex ? read_cortex(stats, row, name)
                     : read_volume(stats, name, row->items[volume_column]);
}

enum status freesurfer_read(struct validator *validator, struct span text)
{
    struct stats stats = {.validator = validator, .tool = "FreeSurfer"};
    for (struct span rest = text; rest.length > 0;) {
        struct span line = text_take_line(&rest);
        if (line.start[0] == '#') {
            read_heading(&stats, line);
        }
    }
    size_t rows = 0;
    enum status status = scan_begin(validator, stats.tool);
    for (struct span rest = text; status == STATUS_OK && rest.length > 0;) {
        struct span line = text_take_line(&rest);
        struct words words = scan_split(line);
        stats.line++;
        if (line.start[0] != '#' && words.count > 0) {
            rows++;
            status = read_row(&stats, &words);
        } else if (words.count > 2 && is(words.items[1], "Measure")) {
            status = read_measure(&stats, line);
        }
    }
    bool has_table = stats.columns.count > 0 || contains(text, "# generating_program");
    if (status == STATUS_OK && (rows < stats.stated_rows || (rows == 0 && has_table))) {
        return fail(validator->error, STATUS_MALFORMED, "truncated_stats",
                    "the stats file ends after %zu rows, before its table does", rows);
    }
    return status == STATUS_OK ? scan_end(validator) : status;
}
