#include "api/answer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "api/build.h"
#include "api/explanation.h"
#include "api/json_scratch.h"
#include "api/prediction.h"
#include "api/render.h"
#include "api/timestamp.h"

static void format_id(char id[ANSWER_ID_SIZE], int64_t time, uint64_t nonce, size_t row)
{
    (void)snprintf(id, ANSWER_ID_SIZE, "%015" PRIx64 "%012" PRIx64 "%05zx",
                   (uint64_t)time & UINT64_C(0xfffffffffffffff), nonce & UINT64_C(0xffffffffffff),
                   row & 0xfffff);
}

void answer_first_id(char id[ANSWER_ID_SIZE], int64_t time)
{
    format_id(id, time < 0 ? 0 : time, 0, 0);
}

static json_t *render_reply(const char *id, const struct answer_context *context,
                            const struct prediction *prediction, size_t row)
{
    const struct input *input = context->input;
    json_t *reply =
        json_pack("{s:s, s:o, s:o}", "id", id, "created_at", timestamp_render(context->time),
                  "model", cohort_render_serving(context->cohort));
    int failed = json_object_update_new(
        reply, prediction_render(prediction, context->summary, &input->table, row,
                                 input->is_batch ? NULL : &input->unused));
    if (input->is_batch) {
        json_object_del(reply, "unused"); /* the batch lists them once */
    }
    if (context->lacks_classes) {
        failed |=
            json_array_append_new(json_object_get(reply, "warnings"), cohort_render_no_classes());
    }
    if (context->replaced != NULL && context->replaced[row] != NULL) {
        failed |=
            json_object_set_new(reply, "replaces", json_loads(context->replaced[row], 0, NULL));
    }
    if (context->joint) {
        failed |= json_object_set_new(reply, "transduction", json_string("joint"));
    }
    if (failed != 0) {
        json_decref(reply);
        return NULL;
    }
    return reply;
}

static void keep_warning_codes(struct answer *answer, struct arena *arena, json_t *warnings)
{
    size_t count = json_array_size(warnings);
    answer->warning_codes = count == 0 ? NULL : ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; answer->warning_codes != NULL && i < count; i++) {
        json_t *code = json_object_get(json_array_get(warnings, i), "code");
        answer->warning_codes[answer->warning_count++] = arena_text(arena, json_string_value(code));
    }
}

/* Takes `reply`. */
static void keep_reply(struct answer *answer, struct arena *arena, json_t *reply)
{
    json_t *similar = json_object_get(json_object_get(reply, "explanation"), "similar");
    size_t count = json_array_size(similar);
    answer->whole_reply = json_to_text(arena, json_incref(reply));
    answer->reply = answer->whole_reply;
    answer->neighbours = count == 0 ? NULL : ARENA_NEW(arena, struct neighbour, count);
    for (size_t i = 0; i < count && answer->neighbours != NULL; i++) {
        json_t *entry = json_array_get(similar, i);
        answer->neighbours[answer->neighbour_count++] = (struct neighbour){
            arena_text(arena, json_string_value(json_object_get(entry, "subject_id"))),
            json_to_text(arena, json_incref(entry))};
    }
    if (count > 0) {
        json_array_clear(similar);
        answer->reply = json_to_text(arena, json_incref(reply));
    }
    json_decref(reply);
}

enum status answer_make(struct answer *out, struct arena *arena,
                        const struct answer_context *context, const struct prediction *prediction,
                        const struct explanation *explanation, size_t row, struct error *error)
{
    const struct table *table = &context->input->table;
    struct visit visit = table->visits[row];
    *out = (struct answer){.subject_id = visit.subject_id, .features = visit.features};
    if (out->features.count > table->features.count) {
        out->features.count = table->features.count;
    }
    if (!prediction->abstained && prediction->diagnosis != NO_INDEX) {
        out->category.diagnosis =
            arena_text(arena, context->summary->classes.items[prediction->diagnosis]);
    }
    format_id(out->id, context->time, context->nonce, row);
    struct arena documents = {0};
    json_scratch_begin(&documents);
    json_t *reply = render_reply(out->id, context, prediction, row);
    if (explanation != NULL) {
        build_set(&reply, "explanation", explanation_render(explanation, context->summary));
    }
    out->time = context->time;
    out->category.site = visit.site;
    out->category.abstained = prediction->abstained;
    out->novelty = prediction->abstained ? NAN : prediction->novelty;
    keep_warning_codes(out, arena, json_object_get(reply, "warnings"));
    out->category.has_warnings = out->warning_count > 0;
    keep_reply(out, arena, reply);
    visit.features.count = 0;
    out->input =
        json_to_text(arena, render_visit(&(struct table){.visits = &visit, .count = 1}, 0));
    json_scratch_end();
    arena_free(&documents);
    bool made =
        out->reply != NULL && out->whole_reply != NULL && out->input != NULL && !arena->failed;
    return made ? STATUS_OK : fail_memory(error);
}

const char *answer_join(struct arena *arena, const struct answer *answers,
                        const struct input *input)
{
    static const char opening[] = "{\"predictions\":[";
    static const char middle[] = "],\"unused\":";
    size_t count = input->table.count;
    const char *unused = json_to_text(arena, render_names(&input->unused));
    if (unused == NULL) {
        return NULL;
    }
    size_t size = sizeof opening + sizeof middle + strlen(unused);
    for (size_t i = 0; i < count; i++) {
        size += strlen(answers[i].whole_reply) + 1;
    }
    char *text = arena_reserve(arena, size, 1);
    if (text == NULL) {
        return NULL;
    }
    char *end = stpcpy(text, opening);
    for (size_t i = 0; i < count; i++) {
        end = stpcpy(stpcpy(end, i == 0 ? "" : ","), answers[i].whole_reply);
    }
    stpcpy(stpcpy(stpcpy(end, middle), unused), "}");
    return text;
}

json_t *answer_render_input(const struct answer *answer, const struct names *features)
{
    struct visit visit = {.age = NAN, .education = NAN, .icv = NAN, .features = answer->features};
    visit.name = DEFAULT_VISIT_NAME;
    json_t *subject = json_loads(answer->input, 0, NULL);
    json_t *values =
        render_visit(&(struct table){.features = *features, .visits = &visit, .count = 1}, 0);
    if (json_object_update_missing_new(subject, values) != 0) {
        json_decref(subject);
        return NULL;
    }
    return subject;
}
