#include "server/jobs/fit.h"

#include "api/build.h"
#include "api/card.h"
#include "api/method.h"
#include "api/render.h"
#include "server/clock.h"
#include "server/jobs/landing.h"
#include "server/routes/routes.h"
#include "server/store/cohorts.h"
#include "server/store/jobs.h"

/* A refit starts when changes have paused for QUIET, or LONGEST_DELAY after the first of them. */
#define QUIET SECOND
#define LONGEST_DELAY (30 * SECOND)

static bool newest_fit(struct job *out, struct db *db, struct arena *arena,
                       const struct cohort *cohort, const char *state)
{
    return jobs_previous(out, db, arena, cohort->key, INT64_MAX, fit_kind.name, state);
}

int64_t fit_after_changes(struct db *db, struct arena *arena, struct cohort *cohort, size_t changes)
{
    cohorts_count_changes(db, cohort, changes);
    int64_t due_at = clock_now() + QUIET;
    struct job job;
    if (!newest_fit(&job, db, arena, cohort, "queued")) {
        return jobs_add(db, cohort->key, fit_kind.name, NULL, due_at);
    }
    /* The first model closes the list of classes, so it waits for the first upload to end. */
    if (cohort->last_version == 0 || due_at < job.created_at + LONGEST_DELAY) {
        jobs_reschedule(db, job.id, due_at);
    }
    return job.id;
}

int64_t fit_now(struct db *db, struct arena *arena, const struct cohort *cohort)
{
    struct job job;
    if (newest_fit(&job, db, arena, cohort, "queued")) {
        jobs_reschedule(db, job.id, clock_now());
        return job.id;
    }
    if (newest_fit(&job, db, arena, cohort, "running") && job.changes == cohort->changes) {
        return job.id;
    }
    return jobs_add(db, cohort->key, fit_kind.name, NULL, clock_now());
}

/* The pause grows with the fit, so that a disk that stays full does not keep the cores busy. */
void fit_again_later(struct db *db, struct arena *arena, const struct job *failed)
{
    struct cohort cohort;
    struct job queued;
    if (cohorts_find_key(&cohort, db, arena, failed->cohort) &&
        !newest_fit(&queued, db, arena, &cohort, "queued")) {
        int64_t now = clock_now();
        (void)jobs_add(db, cohort.key, fit_kind.name, NULL,
                       now + QUIET + 2 * (now - failed->started_at));
    }
}

enum status fit_check_possible(struct db *db, struct arena *arena, const struct cohort *cohort,
                               struct error *error)
{
    struct job job;
    if (newest_fit(&job, db, arena, cohort, NULL) && job.state == JOB_FAILED &&
        (job.error_status == STATUS_INVALID || runner_gave_up(&job)) &&
        job.changes == cohort->changes) {
        return job_error(&job, error);
    }
    return STATUS_OK;
}

static json_t *render_card(const struct model *model, const struct method *method,
                           const struct conversion *conversion)
{
    json_t *card = card_render(model_summary(model));
    build_set(&card, "method", method_render(method));
    build_set(&card, "conversion", method_render_conversion(conversion));
    return card;
}

/* While the old model still serves, so that its clients do not wait for the new one. */
static void inherit_patterns(struct run *run, const struct cohort *cohort,
                             const struct model *model, const struct fit_options *options)
{
    struct live_model *serving =
        model_cache_find(&run->service->models, cohort->key, cohort->serving.key);
    if (serving != NULL && cohort->pinned_version == 0) {
        model_inherit_patterns(model, serving->model, options);
    }
    live_model_release(serving);
}

static enum status run_fit(struct run *run, struct error *error)
{
    struct snapshot snapshot = {0};
    struct fit_options options = {
        .threads = run->service->settings.cores, .progress = run_progress, .context = run};
    struct model *model = NULL;
    struct conversion conversion;
    enum status status = run_snapshot(&snapshot, run, error);
    if (status == STATUS_OK) {
        status = cohort_method(&options.method, &snapshot.cohort, &run->arena, error);
    }
    if (status == STATUS_OK) {
        status = method_prepare(&conversion, &snapshot.dictionary.table, &options.method, error);
    }
    if (status == STATUS_OK) {
        status = model_fit(&model, &snapshot.dictionary.table, &options, error);
    }
    dictionary_free(&snapshot.dictionary);
    if (status != STATUS_OK) {
        return status;
    }
    inherit_patterns(run, &snapshot.cohort, model, &options);
    return land_model(run, &snapshot, model, render_card(model, &options.method, &conversion),
                      error);
}

/* Two threads, so that a large cohort does not hold up every other. */
const struct job_kind fit_kind = {.name = "fit",
                                  .threads = 2,
                                  .niceness = AFTER_REQUESTS,
                                  .run = run_fit,
                                  .reply = route_reply_fitted};
