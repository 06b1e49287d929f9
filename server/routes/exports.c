/* A cohort's visits, and its predictions, as tables that can be posted again. */
#include <stdlib.h>

#include "api/build.h"
#include "api/formats/import.h"
#include "api/formats/table_writer.h"
#include "server/routes/routes.h"
#include "server/store/subjects.h"

enum {
    MAX_EXPORTED_CELLS = 100000000,
    MAX_EXPORTED_PREDICTIONS = 50000
};

/* `replies` is NULL for enrolled visits. */
static enum status reply_table(struct request *request, const struct table *table, json_t *replies,
                               struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    if (stream == NULL) {
        return fail_memory(error);
    }
    db_release_snapshot(request->db);
    bool complete = true;
    if (replies == NULL) {
        table_write(stream, table, FOR_SPREADSHEETS);
    } else {
        complete = table_write_predictions(stream, table, replies);
    }
    complete = !ferror(stream) && complete;
    if (fclose(stream) != 0 || !complete) {
        free(text);
        return fail_memory(error);
    }
    request->state = text;
    request->release_state = free;
    request->reply = (struct reply){.status = 200, .type = "text/csv; charset=utf-8", .body = text};
    return STATUS_OK;
}

static enum status load_visits(struct dictionary *dictionary, struct request *request,
                               struct error *error)
{
    struct table *table = &dictionary->table;
    struct visit_reader reader = {request->db, &table->arena, request->cohort.key, dictionary};
    for (const char *id =
             subjects_next_enrolled(request->db, reader.arena, reader.cohort, "", NULL);
         id != NULL;
         id = subjects_next_enrolled(request->db, reader.arena, reader.cohort, id, NULL)) {
        struct stored_visit stored = {.visit = {.name = ""}};
        while (visits_next(&stored, &reader, id, stored.visit.name)) {
            struct visit *visit = NULL;
            if (table->count * table->features.count > MAX_EXPORTED_CELLS) {
                return fail(error, STATUS_TOO_LARGE, "too_many_cells",
                            "an export has at most %d cells (visits times features)",
                            MAX_EXPORTED_CELLS);
            }
            if (table_add_visit(&visit, table, error) != STATUS_OK) {
                return error->status;
            }
            *visit = stored.visit;
        }
    }
    return db_outcome(request->db, STATUS_OK, error);
}

enum status route_export_subjects(struct request *request, struct error *error)
{
    struct dictionary dictionary;
    dictionary_load(&dictionary, request->db, request->cohort.key);
    enum status status = load_visits(&dictionary, request, error);
    if (status == STATUS_OK) {
        status = reply_table(request, &dictionary.table, NULL, error);
    }
    dictionary_free(&dictionary);
    return status;
}

/* Gives the subject that was scored, and appends the reply. NULL if memory ran out. */
static json_t *load_prediction(json_t **replies, struct request *request, const char *id)
{
    struct arena arena = {0};
    struct stored_prediction found;
    json_t *subject = NULL;
    if (predictions_find(&found, request->db, &arena, request->cohort.key, id)) {
        struct names features = predictions_read_features(&found, request->db, &arena);
        subject = answer_render_input(&found.answer, &features);
        build_set(&subject, "subject_id", build_text(found.answer.subject_id));
        json_t *reply = json_loads(found.answer.reply, 0, NULL);
        json_object_del(reply, "explanation");
        build_append(replies, reply);
    }
    arena_free(&arena);
    return subject;
}

static enum status export_entries(struct request *request, const struct worklist_entry *entries,
                                  size_t count, struct error *error)
{
    struct input_rules rules = {.purpose = PURPOSE_SCORE, .options = {.keeps_repeats = true}};
    struct input input;
    struct import import;
    json_t *replies = json_array();
    bool complete = true;
    import_start(&import, &input, &rules, error);
    for (bool more = true; more && complete && count > 0; count--) {
        json_t *subject = load_prediction(&replies, request, entries[count - 1].id);
        complete = subject != NULL;
        more = complete &&
               import_add(&import, &(struct import_file){.format = INPUT_JSON, .parsed = subject},
                          false);
        json_decref(subject);
    }
    bool is_empty = json_array_size(replies) == 0;
    enum status status = import_finish(&import);
    if (!complete || replies == NULL) {
        status = fail_memory(error);
    } else if (status == STATUS_OK || is_empty) {
        status = reply_table(request, &input.table, replies, error);
    }
    input_free(&input);
    json_decref(replies);
    return status;
}

enum status route_export_predictions(struct request *request, struct error *error)
{
    struct worklist_filter filter;
    if (route_read_filter(&filter, request, error) != STATUS_OK) {
        return error->status;
    }
    struct worklist_entry *entries =
        arena_reserve(&request->arena, MAX_EXPORTED_PREDICTIONS + 1, sizeof *entries);
    if (entries == NULL) {
        return fail_memory(error);
    }
    size_t count = worklist_find(entries, MAX_EXPORTED_PREDICTIONS + 1, request->db,
                                 &request->arena, &filter, "");
    if (count > MAX_EXPORTED_PREDICTIONS) {
        return fail(error, STATUS_TOO_LARGE, "too_many_predictions",
                    "an export has at most %d predictions; narrow it with since and until",
                    MAX_EXPORTED_PREDICTIONS);
    }
    return export_entries(request, entries, count, error);
}
