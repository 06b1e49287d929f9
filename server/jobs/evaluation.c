#include "server/jobs/evaluation.h"

#include "api/evaluation/options.h"
#include "api/evaluation/report.h"
#include "api/render.h"
#include "server/routes/routes.h"
#include "server/store/evaluations.h"

struct landing {
    int64_t cohort;
    struct stored_evaluation stored;
    struct held_out_answer *answers;
    size_t count;
};

static json_t *store_evaluation(void *context, struct db *db)
{
    struct landing *landing = context;
    evaluations_add(db, landing->cohort, &landing->stored, landing->answers, landing->count);
    return json_pack("{s:{s:I}}", "evaluation", "id", (json_int_t)landing->stored.id);
}

/* Everything is rendered here, so that the writer only inserts. */
static enum status land(struct run *run, const struct snapshot *snapshot,
                        const struct evaluation *evaluation, struct error *error)
{
    const struct trial *trial = evaluation->trials[0];
    const struct sample *sample = trial->sample;
    struct landing landing = {
        .cohort = run->job.cohort,
        .stored = {.id = run->job.id,
                   .changes = snapshot->cohort.changes,
                   .report = json_to_text(&run->arena, evaluation_render(evaluation))},
        .count = trial->repeats * sample->count};
    landing.answers = ARENA_NEW(&run->arena, struct held_out_answer, landing.count);
    if (landing.stored.report == NULL || landing.answers == NULL) {
        return fail_memory(error);
    }
    for (size_t slot = 0; slot < landing.count; slot++) {
        landing.answers[slot] = (struct held_out_answer){
            .position = (int64_t)slot + 1,
            .subject_id = sample->examples[slot % sample->count].visit.subject_id,
            .text = json_to_text(&run->arena, evaluation_render_prediction(trial, slot))};
        if (landing.answers[slot].text == NULL) {
            return fail_memory(error);
        }
    }
    return run_succeed(run, store_evaluation, &landing, error);
}

static enum status load_options(struct evaluation_options *out, struct run *run,
                                struct error *error)
{
    *out = (struct evaluation_options){
        .threads = run->service->settings.cores, .progress = run_progress, .context = run};
    json_t *stored = json_loads(run->job.parameters, 0, NULL);
    enum status status = stored == NULL ? fail_memory(error)
                                        : evaluation_read_options(out, &run->arena, stored, error);
    json_decref(stored);
    return status;
}

static enum status run_evaluation(struct run *run, struct error *error)
{
    struct snapshot snapshot = {0};
    struct evaluation_options options;
    struct evaluation *evaluation = NULL;
    enum status status = load_options(&options, run, error);
    if (status == STATUS_OK) {
        status = run_snapshot(&snapshot, run, error);
    }
    if (status == STATUS_OK) {
        status = evaluate(&evaluation, &snapshot.dictionary.table, &options, error);
    }
    if (status == STATUS_OK) {
        status = land(run, &snapshot, evaluation, error);
    }
    evaluation_free(evaluation);
    dictionary_free(&snapshot.dictionary);
    return status;
}

/* Two threads, so that one cohort's protocol does not hold up every other cohort's evaluation. */
const struct job_kind evaluation_kind = {.name = "evaluation",
                                         .threads = 2,
                                         .niceness = AFTER_FITS,
                                         .run = run_evaluation,
                                         .reply = route_reply_evaluated};
