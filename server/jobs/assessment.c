#include "server/jobs/assessment.h"

#include <inttypes.h>
#include <stdlib.h>

#include "api/build.h"
#include "api/evaluation/report.h"
#include "api/method.h"
#include "api/render.h"
#include "server/clock.h"
#include "server/store/cohorts.h"
#include "server/store/jobs.h"
#include "server/store/models.h"

static bool is_ordered(struct db *db, struct arena *arena, int64_t cohort, int64_t version)
{
    struct job job;
    return jobs_previous(&job, db, arena, cohort, INT64_MAX, assessment_kind.name, NULL) &&
           (job_is_active(&job) ||
            (runner_gave_up(&job) && parse_positive(job.parameters) == version));
}

struct order {
    struct write write;
    struct error error;
    struct service *service;
    int64_t cohort;
    int64_t version;
};

static enum status store_order(void *context, struct db *db, struct error *error)
{
    (void)error;
    const struct order *order = context;
    struct arena arena = {0};
    struct cohort cohort;
    if (cohorts_find_key(&cohort, db, &arena, order->cohort) &&
        !is_ordered(db, &arena, cohort.key, order->version)) {
        char parameters[24];
        (void)snprintf(parameters, sizeof parameters, "%" PRId64, order->version);
        (void)jobs_add(db, cohort.key, assessment_kind.name, parameters, clock_now());
    }
    arena_free(&arena);
    return STATUS_OK;
}

static void finish_order(void *context, enum status status)
{
    struct order *order = context;
    if (status == STATUS_OK) {
        events_notify(&order->service->events);
    }
    free(order);
}

void assessment_order(struct request *request, int64_t version)
{
    if (is_ordered(request->db, &request->arena, request->cohort.key, version)) {
        return;
    }
    struct order *order = malloc(sizeof *order);
    if (order == NULL) {
        return;
    }
    *order = (struct order){.write = {.apply = store_order,
                                      .finish = finish_order,
                                      .context = order,
                                      .error = &order->error},
                            .service = request->service,
                            .cohort = request->cohort.key,
                            .version = version};
    if (!writer_offer(&request->service->writer, &order->write)) {
        free(order);
    }
}

struct assessment {
    struct run *run;
    struct model_version model;
    const char *held_out; /* JSON */
};

static enum status find_model(struct assessment *assessment, struct error *error)
{
    struct run *run = assessment->run;
    struct db *db = NULL;
    enum status status = service_begin_read(&db, run->service, error);
    if (status != STATUS_OK) {
        return status;
    }
    if (!models_find(&assessment->model, db, &run->arena, run->job.cohort,
                     parse_positive(run->job.parameters))) {
        status = fail(error, STATUS_CONFLICT, "model_dropped", "the model has been dropped");
    }
    return db_end(db, status, error);
}

/* The method is the model's own, which the cohort may since have changed. */
static enum status choose_options(struct evaluation_options *out,
                                  const struct assessment *assessment, const struct cohort *cohort,
                                  struct error *error)
{
    struct run *run = assessment->run;
    *out = (struct evaluation_options){.repeats = 1, .progress = run_progress, .context = run};
    json_t *card = json_loads(assessment->model.card, 0, NULL);
    enum status status =
        card == NULL || names_add(&out->sweeps, &run->arena, "withheld") == NO_INDEX
            ? fail_memory(error)
            : method_read(&out->method, &run->arena, json_object_get(card, "method"), error);
    json_decref(card);
    out->method.reference_class = cohort->reference_class;
    out->method.skipped = (1U << ENGINE_COUNT) - 1 - (1U << ENGINE_FUSED);
    return status == STATUS_OK ? cohort_question(&out->question, cohort, &run->arena, error)
                               : status;
}

/* A cohort that cannot be cross-validated is a result too, so that it is not tried again. */
static enum status assess(struct assessment *assessment, const struct snapshot *snapshot,
                          struct error *error)
{
    struct evaluation_options options;
    enum status status = choose_options(&options, assessment, &snapshot->cohort, error);
    if (status != STATUS_OK) {
        return status;
    }
    options.question.prevalence_count = 0; /* those held out have the cohort's frequencies */
    struct evaluation *evaluation = NULL;
    status = evaluate(&evaluation, &snapshot->dictionary.table, &options, error);
    json_t *held_out = NULL;
    if (status == STATUS_OK) {
        held_out = json_pack("{s:s, s:I}", "state", "ready", "changes_since_fit",
                             (json_int_t)(snapshot->cohort.changes - assessment->model.changes));
        held_out = build_join(held_out, evaluation_render_brief(evaluation));
    } else if (status == STATUS_INVALID || status == STATUS_TOO_LARGE) {
        held_out = json_pack("{s:s, s:s}", "state", "unavailable", "reason", error->code);
    } else {
        return status;
    }
    evaluation_free(evaluation);
    assessment->held_out = json_to_text(&assessment->run->arena, held_out);
    return assessment->held_out == NULL ? fail_memory(error) : STATUS_OK;
}

static json_t *store_assessment(void *context, struct db *db)
{
    const struct assessment *assessment = context;
    models_set_held_out(db, assessment->model.key, assessment->held_out);
    return json_pack("{s:{s:I}}", "model", "version", (json_int_t)assessment->model.version);
}

static enum status run_assessment(struct run *run, struct error *error)
{
    struct assessment assessment = {.run = run};
    struct snapshot snapshot = {0};
    enum status status = find_model(&assessment, error);
    if (status == STATUS_OK) {
        status = run_snapshot(&snapshot, run, error);
    }
    if (status == STATUS_OK) {
        status = assess(&assessment, &snapshot, error);
    }
    dictionary_free(&snapshot.dictionary);
    return status == STATUS_OK ? run_succeed(run, store_assessment, &assessment, error) : status;
}

/* One thread for all cohorts. No request waits for it. */
const struct job_kind assessment_kind = {
    .name = "assessment", .threads = 1, .niceness = AFTER_FITS, .run = run_assessment};
