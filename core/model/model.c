/* A model's life: fitted or decoded, encoded, and released. */
#include <cblas.h>
#include <sodium.h>
#include <stdlib.h>

#include "core/model/parts.h"

enum {
    FORMAT_VERSION = 1,
    OPENBLAS_WITH_PTHREADS = 1
};

enum status model_library_init(struct error *error)
{
    /* The serial build gives wrong answers when several threads call it, and the OpenMP build
     * starts a team for each. */
    if (openblas_get_parallel() != OPENBLAS_WITH_PTHREADS) {
        return fail(error, STATUS_FAILED, "unsafe_blas",
                    "OpenBLAS must be its pthread build (Debian: libopenblas0-pthread)");
    }
    openblas_set_num_threads(1);
    if (sodium_init() < 0) {
        return fail(error, STATUS_FAILED, "library_failed", "libsodium did not start");
    }
    return STATUS_OK;
}

static struct model *model_new(void)
{
    struct model *model = calloc(1, sizeof *model);
    if (model != NULL) {
        model->cache = cache_new(&model->arena);
    }
    if (model != NULL && model->cache == NULL) {
        model_free(model);
        return NULL;
    }
    return model;
}

static enum status finish(struct model **out, struct model *model, enum status status,
                          struct error *error)
{
    if (status == STATUS_OK && !model_summarise(model)) {
        status = fail_memory(error);
    }
    if (status != STATUS_OK) {
        model_free(model);
        return status;
    }
    *out = model;
    return STATUS_OK;
}

static enum status fit_complete_pattern(struct model *model, struct crew *crew, struct error *error)
{
    const struct dataset *dataset = &model->dataset;
    struct outline outline = {.features =
                                  ARENA_NEW(&model->arena, size_t, dataset->features.count)};
    if (outline.features == NULL) {
        return fail_memory(error);
    }
    for (size_t feature = 0, modality = 0; feature < dataset->features.count; feature++) {
        modality += feature == dataset->modality_start[modality + 1];
        outline.features[outline.feature_count] = feature;
        outline.feature_count += (dataset->confounded >> modality & 1U) == 0;
    }
    return pattern_fit(&model->complete, &model->settings, model, &outline, crew, error);
}

enum status model_fit(struct model **out, const struct table *cohort,
                      const struct fit_options *options, struct error *error)
{
    enum status status = method_check(&options->method, error);
    if (status != STATUS_OK) {
        return status;
    }
    struct model *model = model_new();
    if (model == NULL) {
        return fail_memory(error);
    }
    model->method = options->method;
    model->threads = options->threads;
    struct crew crew = {
        .threads = options->threads, .progress = options->progress, .context = options->context};
    status = dataset_build(&model->dataset, &model->arena, cohort, &model->method, error);
    if (status == STATUS_OK) {
        status = stages_fit(model, &crew, error);
    }
    model->method.group_members = NULL;
    model->method.group_member_count = 0;
    model->method.reference_class = NULL;
    if (status == STATUS_OK) {
        status = fit_complete_pattern(model, &crew, error);
    }
    return finish(out, model, status, error);
}

static void pattern_archive(struct archive *archive, struct pattern *pattern)
{
    struct outline *outline = &pattern->outline;
    ARCHIVE_VALUE(archive, "pattern.feature_count", outline->feature_count);
    ARCHIVE_ARRAY(archive, "pattern.features", outline->features, outline->feature_count);
    ARCHIVE_VALUE(archive, "pattern.blend", pattern->blend);
    ARCHIVE_VALUE(archive, "pattern.calibrations", pattern->calibrations);
    ARCHIVE_VALUE(archive, "pattern.internal", pattern->internal);
    ARCHIVE_VALUE(archive, "pattern.row_count", pattern->row_count);
    ARCHIVE_ARRAY(archive, "pattern.rows", pattern->rows, pattern->row_count);
    archive_matrix(archive, "pattern.opinions", &pattern->opinions);
    for (enum engine engine = 0; engine < ENGINE_COUNT; engine++) {
        conformal_archive(archive, &pattern->conformals[engine]);
    }
    for (size_t fit = 0; fit < FITS; fit++) {
        metric_archive(archive, &pattern->fits[fit].metric);
        archive_matrix(archive, "pattern.placed", &pattern->fits[fit].placed);
        hypergraph_archive(archive, &pattern->fits[fit].graph);
    }
}

/* Of the method, only what a later pattern or prediction consults. */
static void model_archive(struct archive *archive, struct model *model)
{
    size_t version = FORMAT_VERSION;
    ARCHIVE_VALUE(archive, "neurodx.model", version);
    if (version != FORMAT_VERSION && archive->status == STATUS_OK) {
        archive->status = STATUS_DAMAGED;
    }
    ARCHIVE_VALUE(archive, "method.without_metric", model->method.without_metric);
    ARCHIVE_VALUE(archive, "method.mbk_as_printed", model->method.mbk_as_printed);
    ARCHIVE_VALUE(archive, "method.skipped", model->method.skipped);
    hypergraph_settings_archive(archive, &model->settings);
    dataset_archive(archive, &model->dataset);
    for (size_t fit = 0; fit < FITS; fit++) {
        scaler_archive(archive, &model->stages[fit].scaler);
        adjuster_archive(archive, &model->stages[fit].adjuster);
        ARCHIVE_VALUE(archive, "risk.slopes", model->stages[fit].risk.slopes);
        imputer_archive(archive, &model->stages[fit].imputer);
        mbk_archive(archive, &model->stages[fit].mbk);
    }
    norms_archive(archive, &model->norms);
    pattern_archive(archive, model->complete);
}

enum status model_encode(unsigned char **bytes, size_t *size, const struct model *model,
                         struct error *error)
{
    struct archive archive = {0};
    model_archive(&archive, (struct model *)model); /* writing changes nothing */
    if (archive.status != STATUS_OK) {
        free(archive.output);
        return fail_memory(error);
    }
    *bytes = archive.output;
    *size = archive.position;
    return STATUS_OK;
}

enum status model_decode(struct model **out, const unsigned char *bytes, size_t size,
                         struct error *error)
{
    struct model *model = model_new();
    if (model == NULL) {
        return fail_memory(error);
    }
    model->complete = calloc(1, sizeof *model->complete);
    if (model->complete == NULL) {
        return finish(out, model, fail_memory(error), error);
    }
    struct archive archive = {.arena = &model->arena, .input = bytes, .size = size};
    model_archive(&archive, model);
    enum status status = STATUS_OK;
    if (archive.status == STATUS_NO_MEMORY) {
        status = fail_memory(error);
    } else if (archive.status != STATUS_OK || archive.position != size) {
        status = fail(error, STATUS_DAMAGED, "model_damaged",
                      "the stored model is damaged at byte %zu", archive.position);
    }
    return finish(out, model, status, error);
}

void model_free(struct model *model)
{
    if (model == NULL) {
        return;
    }
    cache_free(model->cache);
    pattern_free(model->complete);
    for (size_t fit = 0; fit < FITS; fit++) {
        arena_free(&model->stages[fit].arena);
    }
    arena_free(&model->arena);
    free(model);
}
