#include "server/store/visits.h"

#include <math.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "vectors are stored little-endian");

/* In a stored vector, a run of missing cells is one NaN with the run's length in its low bits. */
#define GAP UINT64_C(0x7ff8000000000000)
#define GAP_LENGTH UINT64_C(0xffffffff)

/* A fit holds every cell, empty or not. Past FREE_CELLS, its size must be earned by values. */
enum {
    FREE_CELLS = 20000000,
    CELLS_PER_VALUE = 20
};

#define SELECT_VISIT                                                                               \
    "SELECT v.id, s.id, excluded, s.name, v.name, date, diagnosis, site, sex, age, education, icv" \
    " FROM subject s JOIN visit v ON v.subject = s.id WHERE s.cohort = ?1 "
#define SELECT_NAMED SELECT_VISIT "AND s.name = ?2 AND lower(v.name) = lower(?3 COLLATE BINARY)"

static struct cells missing_cells(struct arena *arena, size_t count)
{
    double *values = arena_reserve(arena, count + 1, sizeof *values);
    for (size_t i = 0; values != NULL && i < count; i++) {
        values[i] = NAN;
    }
    return (struct cells){.values = values, .count = count};
}

bool visits_blank(struct stored_visit *out, const struct visit_reader *reader)
{
    *out = (struct stored_visit){.visit = {.age = NAN, .education = NAN, .icv = NAN}};
    const struct dictionary *dictionary = reader->dictionary;
    if (dictionary == NULL) {
        return true;
    }
    out->visit.features = missing_cells(reader->arena, dictionary->table.features.count);
    out->visit.scores = missing_cells(reader->arena, dictionary->table.scores.count);
    out->visit.sources = ARENA_NEW(reader->arena, struct source, dictionary->modalities.count + 1);
    return db_allocated(reader->db, out->visit.features.values) &&
           db_allocated(reader->db, out->visit.scores.values) &&
           db_allocated(reader->db, out->visit.sources);
}

static bool source_is_stated(const struct source *source)
{
    return source->tool || source->version || source->atlas || source->unit || source->tracer ||
           source->reference;
}

static void read_vector(struct visit *visit, const struct visit_reader *reader, struct query *query)
{
    const struct dictionary *dictionary = reader->dictionary;
    size_t modality = names_find(&dictionary->modalities, query_text(query, 0));
    if (modality == NO_INDEX) {
        return;
    }
    struct source source = {.modality = dictionary->modalities.items[modality],
                            .tool = query_copy(query, 1, reader->arena),
                            .version = query_copy(query, 2, reader->arena),
                            .atlas = query_copy(query, 3, reader->arena),
                            .unit = query_copy(query, 4, reader->arena),
                            .tracer = query_copy(query, 5, reader->arena),
                            .reference = query_copy(query, 6, reader->arena)};
    if (source_is_stated(&source)) {
        visit->sources[visit->source_count++] = source;
    }
    struct bytes cells = query_bytes(query, 7);
    size_t link = dictionary->first[modality];
    for (size_t at = 0; link != 0 && at + sizeof(double) <= cells.size; at += sizeof(double)) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)cells.data + at, sizeof bits);
        uint64_t length = bits & GAP_LENGTH;
        if (bits - length != GAP) {
            memcpy(&visit->features.values[link - 1], &bits, sizeof bits);
            length = 1;
        }
        for (; link != 0 && length > 0; length--) {
            link = dictionary->next[link - 1];
        }
    }
}

static void read_cells(struct stored_visit *stored, const struct visit_reader *reader)
{
    struct query *query = db_query(reader->db,
                                   "SELECT modality, tool, version, atlas, unit, tracer,"
                                   " reference, cells FROM vector WHERE visit = ?1"
                                   " ORDER BY modality",
                                   INTEGER(stored->key));
    while (query_next(query)) {
        read_vector(&stored->visit, reader, query);
    }
    query = db_query(reader->db, "SELECT position, value FROM score WHERE visit = ?1",
                     INTEGER(stored->key));
    while (query_next(query)) {
        size_t position = (size_t)query_integer(query, 0);
        if (position < stored->visit.scores.count) {
            stored->visit.scores.values[position] = query_real(query, 1);
        }
    }
}

static bool read_visit(struct stored_visit *out, const struct visit_reader *reader,
                       struct query *query)
{
    if (!query_next(query) || !visits_blank(out, reader)) {
        return false;
    }
    out->key = query_integer(query, 0);
    out->subject = query_integer(query, 1);
    out->excluded = query_integer(query, 2) != 0;
    struct visit *visit = &out->visit;
    visit->inclusion = out->excluded ? INCLUSION_EXCLUDED : INCLUSION_INCLUDED;
    visit->subject_id = query_copy(query, 3, reader->arena);
    visit->name = query_copy(query, 4, reader->arena);
    visit->date = query_copy(query, 5, reader->arena);
    visit->diagnosis = query_copy(query, 6, reader->arena);
    visit->site = query_copy(query, 7, reader->arena);
    visit->sex = (enum sex)query_integer(query, 8);
    visit->age = query_real(query, 9);
    visit->education = query_real(query, 10);
    visit->icv = query_real(query, 11);
    if (reader->dictionary != NULL) {
        read_cells(out, reader);
    }
    return true;
}

bool visits_find(struct stored_visit *out, const struct visit_reader *reader,
                 const char *subject_id, const char *name)
{
    return read_visit(
        out, reader,
        db_query(reader->db, SELECT_NAMED, INTEGER(reader->cohort), TEXT(subject_id), TEXT(name)));
}

bool visits_next(struct stored_visit *out, const struct visit_reader *reader,
                 const char *subject_id, const char *after_name)
{
    return read_visit(
        out, reader,
        db_query(reader->db, SELECT_VISIT "AND s.name = ?2 AND v.name > ?3 ORDER BY v.name LIMIT 1",
                 INTEGER(reader->cohort), TEXT(subject_id), TEXT(after_name)));
}

bool visits_exist(struct db *db, int64_t cohort, const struct visit *visit)
{
    return db_scalar(db, SELECT_NAMED, INTEGER(cohort), TEXT(visit->subject_id),
                     TEXT(visit->name)) != 0;
}

int64_t visits_bound(struct db *db)
{
    return db_number(db, "SELECT max(id) FROM visit");
}

/* A gap counts as a value here, which errs towards fitting. */
static bool is_too_sparse(const struct dictionary *dictionary, struct db *db)
{
    int64_t cells = (int64_t)dictionary->table.features.count *
                    db_scalar(db, "SELECT count(*) FROM visit WHERE cohort = ?1 AND excluded = 0",
                              INTEGER(dictionary->cohort));
    return cells > FREE_CELLS &&
           cells / CELLS_PER_VALUE >
               db_scalar(db,
                         "SELECT sum(length(cells)) / 8 FROM visit v JOIN vector ON visit = v.id"
                         " WHERE cohort = ?1 AND excluded = 0",
                         INTEGER(dictionary->cohort));
}

enum status visits_load_for_fit(struct dictionary *dictionary, struct db *db, struct error *error)
{
    if (is_too_sparse(dictionary, db)) {
        return fail(error, STATUS_INVALID, "too_sparse",
                    "in a cohort of over %d cells (visits times features), one in %d must have a "
                    "value; check that the visits name their features alike",
                    FREE_CELLS, CELLS_PER_VALUE);
    }
    struct visit_reader reader = {db, &dictionary->table.arena, dictionary->cohort, dictionary};
    struct query *query = db_query(db, SELECT_VISIT "AND excluded = 0 ORDER BY s.name, v.name",
                                   INTEGER(reader.cohort));
    struct stored_visit stored;
    while (read_visit(&stored, &reader, query)) {
        struct visit *visit = NULL;
        enum status status = table_add_visit(&visit, &dictionary->table, error);
        if (status != STATUS_OK) {
            return status;
        }
        *visit = stored.visit;
    }
    return STATUS_OK;
}

static void save_vector(struct db *db, const struct dictionary *dictionary,
                        const struct stored_visit *stored, size_t modality)
{
    const struct visit *visit = &stored->visit;
    struct source source = {.modality = dictionary->modalities.items[modality]};
    for (size_t i = 0; i < visit->source_count; i++) {
        if (strcmp(visit->sources[i].modality, source.modality) == 0) {
            source = visit->sources[i];
        }
    }
    uint64_t cells[MAX_FEATURES];
    size_t filled = 0;
    uint64_t missing = 0;
    for (size_t link = dictionary->first[modality]; link != 0; link = dictionary->next[link - 1]) {
        double value = cells_get(&visit->features, link - 1);
        if (isnan(value)) {
            missing++;
            continue;
        }
        if (missing > 0) {
            cells[filled++] = GAP | missing;
            missing = 0;
        }
        memcpy(&cells[filled++], &value, sizeof value);
    }
    if (filled > 0 || source_is_stated(&source)) {
        db_run(db, "INSERT INTO vector VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
               INTEGER(stored->key), TEXT(source.modality), TEXT(source.tool), TEXT(source.version),
               TEXT(source.atlas), TEXT(source.unit), TEXT(source.tracer), TEXT(source.reference),
               BLOB(cells, filled * sizeof *cells));
    }
}

void visits_save(struct db *db, const struct dictionary *dictionary, struct stored_visit *stored)
{
    const struct visit *visit = &stored->visit;
    if (stored->key != 0) {
        visits_delete(db, stored->key);
    }
    db_run(db, "UPDATE subject SET ever_enrolled = 1 WHERE id = ?1", INTEGER(stored->subject));
    stored->key = db_insert(
        db,
        "INSERT INTO visit (cohort, subject, name, date, diagnosis, site, sex, age, education,"
        " icv, excluded) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
        INTEGER(dictionary->cohort), INTEGER(stored->subject), TEXT(visit->name), TEXT(visit->date),
        TEXT(visit->diagnosis), TEXT(visit->site), INTEGER(visit->sex), REAL(visit->age),
        REAL(visit->education), REAL(visit->icv), INTEGER(stored->excluded));
    for (size_t i = 0; i < visit->scores.count; i++) {
        if (!isnan(visit->scores.values[i])) {
            db_run(db, "INSERT INTO score VALUES (?1, ?2, ?3)", INTEGER(stored->key), INTEGER(i),
                   REAL(visit->scores.values[i]));
        }
    }
    for (size_t i = 0; i < dictionary->modalities.count; i++) {
        save_vector(db, dictionary, stored, i);
    }
}

void visits_delete(struct db *db, int64_t visit)
{
    db_run(db, "DELETE FROM visit WHERE id = ?1", INTEGER(visit));
}
