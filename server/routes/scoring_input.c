/* What a scoring is asked about, and its limits. */
#include "server/intake.h"
#include "server/routes/scoring.h"
#include "server/store/sources.h"

enum {
    MAX_BATCH = 100000,
    MAX_JOINT_BATCH = 5000,
    MAX_EXPLAINED_BATCH = 500
};

static enum status read_stored_visit(struct scoring *scoring, struct request *request,
                                     const struct input_rules *rules, struct error *error)
{
    json_t *visit = NULL;
    struct stored_visit stored;
    enum status status = route_read_visit(&visit, &stored, request, error);
    if (status != STATUS_OK) {
        return status;
    }
    scoring->stored_subject = stored.subject;
    json_object_del(visit, "excluded");
    json_object_del(visit, "diagnosis");
    json_object_del(visit, "scores");
    status = input_from_json(&scoring->input, visit, rules, error);
    json_decref(visit);
    return status;
}

static enum status check_sources(const struct input *input, struct request *request,
                                 struct error *error)
{
    size_t row = 0;
    while (row < input->table.count && input->table.visits[row].source_count == 0) {
        row++;
    }
    if (row == input->table.count) {
        return STATUS_OK;
    }
    struct sources known;
    const struct cohort *cohort = &request->cohort;
    sources_load(&known, request->db, &request->arena, cohort->key, cohort->serving.key);
    return sources_check(&known, cohort->serving.key == 0 ? "cohort" : "model", input, error);
}

static enum status read_input(struct scoring *scoring, struct request *request,
                              const struct names *features, struct error *error)
{
    struct input_rules rules = {.purpose = PURPOSE_SCORE, .features = features};
    input_free(&scoring->input);
    if (request->visit != NULL) {
        return read_stored_visit(scoring, request, &rules, error);
    }
    enum status status = intake_read_to_score(&scoring->input, request, rules, error);
    if (status == STATUS_OK && scoring->input.is_batch && request->rendering != NULL) {
        return fail(error, STATUS_INVALID, "one_subject_needed",
                    "a report is of one subject; score a batch as JSON, then ask for each report");
    }
    int most = scoring->joint ? MAX_JOINT_BATCH : MAX_BATCH;
    most = scoring->explain ? MAX_EXPLAINED_BATCH : most;
    if (status == STATUS_OK && scoring->input.table.count > (size_t)most) {
        return fail(error, STATUS_TOO_LARGE, "batch_too_large", "at most %d subjects at a time",
                    most);
    }
    return status;
}

enum status scoring_read_input(struct request *request, const struct names *features,
                               struct error *error)
{
    struct scoring *scoring = request->state;
    enum status status = read_input(scoring, request, features, error);
    return status == STATUS_OK ? check_sources(&scoring->input, request, error) : status;
}

enum status scoring_rehearse(struct request *request, struct error *error)
{
    struct dictionary dictionary;
    dictionary_load(&dictionary, request->db, request->cohort.key);
    struct input_rules rules = {.purpose = PURPOSE_SCORE, .features = &dictionary.table.features};
    struct intake intake = {0};
    struct input input = {0};
    enum status status = intake_open(&intake, &rules, request, error);
    if (status == STATUS_OK) {
        status = intake_read(&input, &intake, request, &rules, error);
        status = intake_reply_dry_run(&intake, request, NULL, status, error);
    }
    input_free(&input);
    intake_free(&intake);
    dictionary_free(&dictionary);
    return status;
}
