/* Fitting the maps, graphs and calibrations for one pattern of features. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/model/workshop.h"
#include "core/numeric.h"

#define MAPS_SHARE 0.45
#define MIN_TRUSTED_ROWS 60.0

uint64_t outline_modalities(const struct outline *outline, const struct dataset *dataset)
{
    uint64_t modalities = 0;
    for (size_t i = 0, modality = 0; i < outline->feature_count; i++) {
        while (outline->features[i] >= dataset->modality_start[modality + 1]) {
            modality++;
        }
        modalities |= UINT64_C(1) << modality;
    }
    return modalities;
}

static void shape_metric(struct metric *metric, const struct dataset *dataset,
                         const struct pattern *pattern)
{
    *metric =
        (struct metric){.classes = dataset->targets.classes, .scores = dataset->targets.scores};
    size_t passed = 0;
    for (size_t modality = 0; modality < dataset->modalities.count; modality++) {
        while (passed < pattern->outline.feature_count &&
               pattern->outline.features[passed] < dataset->modality_start[modality + 1]) {
            passed++;
        }
        if (passed > metric->modality_start[metric->modalities]) {
            metric->modalities++;
            metric->modality_start[metric->modalities] = passed;
        }
    }
}

/* A row that lacks part of the pattern helps to fit the maps, but is a poor guide to how sure they
 * should be of a subject who has all of it. So its trust falls steeply with what it lacks, and to
 * nothing if it lacks a modality or cell whose presence tells of the class. */
static bool gather_rows(struct workshop *workshop)
{
    const struct dataset *dataset = &workshop->model->dataset;
    struct pattern *pattern = workshop->pattern;
    pattern->rows = ARENA_NEW(&pattern->arena, size_t, dataset->values.rows);
    double *trust = ARENA_NEW(&workshop->arena, double, dataset->values.rows);
    if (pattern->rows == NULL || trust == NULL) {
        return false;
    }
    uint64_t telling = dataset->telling & outline_modalities(&pattern->outline, dataset);
    bool selected = telling != 0;
    double most = 1.0;
    for (size_t row = 0; row < dataset->values.rows; row++) {
        double present = 0.0;
        bool comparable = (dataset->present[row] & telling) == telling;
        for (size_t i = 0; i < pattern->outline.feature_count && dataset->sampled[row]; i++) {
            size_t feature = pattern->outline.features[i];
            bool given = !isnan(matrix_row(dataset->values, row)[feature]);
            present += given;
            comparable &= given || !dataset->telling_cells[feature];
            selected |= dataset->telling_cells[feature];
        }
        if (present > 0.0) {
            trust[pattern->row_count] = comparable ? present : 0.0;
            pattern->rows[pattern->row_count++] = row;
            most = larger(most, present);
        }
    }
    size_t count = pattern->row_count;
    double total = 0.0;
    for (size_t i = 0; i < count; i++) {
        trust[i] = pow(trust[i] / most, 4.0);
        total += trust[i];
    }
    /* If few rows are complete, the others must do. */
    double lift = larger(smaller((double)count, MIN_TRUSTED_ROWS) / larger(total, 1e-12), 1.0);
    for (size_t i = 0; i < count; i++) {
        trust[i] = smaller(trust[i] * lift, 1.0);
    }
    size_t width = targets_width(&dataset->targets);
    size_t modalities = pattern->fits[WHOLE].metric.modalities;
    pattern->opinions = matrix_new(&pattern->arena, count, MEMBER_COUNT * width);
    workshop->modality_opinions = matrix_new(&workshop->arena, count, modalities * width);
    workshop->evidence = (struct evidence){.targets = &workshop->targets,
                                           .prior = dataset->targets.prior,
                                           .trust = trust,
                                           .opinions = pattern->opinions,
                                           .selected = selected};
    return targets_select(&workshop->targets, &workshop->arena, &dataset->targets, pattern->rows,
                          count) &&
           !pattern->arena.failed;
}

static bool split_rows(struct split *split, const struct workshop *workshop, size_t fit)
{
    const struct pattern *pattern = workshop->pattern;
    split->rows = ARENA_NEW(&split->arena, size_t, pattern->row_count);
    if (split->rows == NULL) {
        return false;
    }
    size_t taught = 0;
    size_t held = pattern->row_count;
    for (size_t i = 0; i < pattern->row_count; i++) {
        bool held_out = row_fold(&workshop->model->dataset, pattern->rows[i]) == fit;
        split->rows[held_out ? --held : taught++] = i;
    }
    return targets_select(&split->targets, &split->arena, &workshop->targets, split->rows, taught);
}

/* The maps learn from rows with all their circumstances, so a pattern that lacks only circumstances
 * would learn the complete pattern's again. It borrows them. */
static enum status learn_maps(const struct workshop *workshop, size_t fit, struct matrix filled,
                              struct error *error)
{
    const struct pattern *complete = workshop->model->complete;
    const struct split *split = &workshop->splits[fit];
    struct pattern_fit *own = &workshop->pattern->fits[fit];
    struct matrix placed = {split->projections.values, split->targets.count,
                            split->projections.columns};
    size_t row_bytes = placed.columns * sizeof(double);
    if (complete != NULL && features_equal(&complete->outline, &workshop->pattern->outline)) {
        own->metric = complete->fits[fit].metric;
        memcpy(placed.values, complete->fits[fit].placed.values, placed.rows * row_bytes);
        return STATUS_OK;
    }
    filled.rows = placed.rows;
    enum status status =
        metric_fit(&own->metric, placed, &own->arena, filled, &split->targets, error);
    if (status != STATUS_OK || complete != NULL) {
        return status;
    }
    own->placed = placed;
    own->placed.values = arena_copy(&own->arena, placed.values, placed.rows, row_bytes);
    return own->arena.failed ? fail_memory(error) : STATUS_OK;
}

static enum status fit_maps(struct workshop *workshop, struct arena *scratch, size_t fit,
                            struct error *error)
{
    const struct model *model = workshop->model;
    struct pattern *pattern = workshop->pattern;
    struct metric *metric = &pattern->fits[fit].metric;
    struct split *split = &workshop->splits[fit];
    size_t count = pattern->row_count;
    struct reading reading = reading_new(scratch, model);
    struct matrix filled = matrix_new(model->method.without_metric ? &split->arena : scratch, count,
                                      pattern->outline.feature_count);
    split->filled = model->method.without_metric ? filled : (struct matrix){0};
    split->projections = matrix_new(&split->arena, count, metric_width(metric));
    if (scratch->failed || !split_rows(split, workshop, fit)) {
        return fail_memory(error);
    }
    size_t taught = split->targets.count;
    for (size_t i = 0; i < count; i++) {
        /* A held-out row is read as the pattern's subjects will be: without what they lack. */
        size_t row = pattern->rows[split->rows[i]];
        struct circumstances circumstances = circumstances_without(
            model->dataset.circumstances[row], i < taught ? 0 : pattern->outline.unknown);
        reading.filled = matrix_row(filled, i);
        reading_take(&reading, &model->stages[fit], pattern, matrix_row(model->dataset.values, row),
                     &circumstances);
        if (i >= taught) {
            double *opinions = matrix_row(pattern->opinions, split->rows[i]);
            opinion_of_mbk(opinions, &model->stages[fit].mbk, reading.scaled);
            opinion_of_risk(opinions, targets_width(&split->targets), &model->stages[fit],
                            &circumstances);
        }
    }
    if (!model_needs(model, ENGINE_LINEAR) &&
        (!model_needs(model, ENGINE_HYPERGRAPH) || model->method.without_metric)) {
        return STATUS_OK;
    }
    enum status status = learn_maps(workshop, fit, filled, error);
    size_t joint = MAP_COUNT * targets_width(&split->targets);
    for (size_t i = taught; i < count && status == STATUS_OK; i++) {
        double *projection = matrix_row(split->projections, i);
        metric_project(projection, metric, matrix_row(filled, i), reading.spare);
        memcpy(matrix_row(pattern->opinions, split->rows[i]), projection, joint * sizeof(double));
        memcpy(matrix_row(workshop->modality_opinions, split->rows[i]), projection + joint,
               workshop->modality_opinions.columns * sizeof(double));
    }
    return status;
}

static enum status maps_task(void *context, size_t index, struct error *error)
{
    struct arena scratch = {0};
    enum status status = fit_maps(context, &scratch, WHOLE - index, error);
    arena_free(&scratch);
    return status;
}

static enum status build(struct workshop *workshop, struct hypergraph_settings *search,
                         struct error *error)
{
    struct pattern *pattern = workshop->pattern;
    for (size_t fit = 0; fit < FITS; fit++) {
        shape_metric(&pattern->fits[fit].metric, &workshop->model->dataset, pattern);
    }
    if (!gather_rows(workshop)) {
        return fail_memory(error);
    }
    enum status status = crew_run(workshop->crew, MAPS_SHARE, FITS, maps_task, workshop, error);
    if (status == STATUS_OK && model_needs(workshop->model, ENGINE_HYPERGRAPH)) {
        status = graphs_fit(workshop, search, error);
    }
    if (status == STATUS_OK && !engines_calibrate(workshop)) {
        status = fail_memory(error);
    }
    return status;
}

enum status pattern_fit(struct pattern **out, struct hypergraph_settings *search,
                        const struct model *model, const struct outline *outline, struct crew *crew,
                        struct error *error)
{
    struct pattern *pattern = calloc(1, sizeof *pattern);
    if (pattern == NULL) {
        return fail_memory(error);
    }
    pattern->outline = *outline;
    pattern->outline.features =
        arena_copy(&pattern->arena, outline->features, outline->feature_count, sizeof(size_t));
    struct workshop workshop = {.model = model, .pattern = pattern, .crew = crew};
    enum status status =
        pattern->arena.failed ? fail_memory(error) : build(&workshop, search, error);
    for (size_t fit = 0; fit < FITS; fit++) {
        arena_free(&workshop.splits[fit].arena);
    }
    arena_free(&workshop.arena);
    if (status != STATUS_OK) {
        pattern_free(pattern);
        return status;
    }
    *out = pattern;
    return STATUS_OK;
}

void pattern_free(struct pattern *pattern)
{
    if (pattern == NULL) {
        return;
    }
    for (size_t fit = 0; fit < FITS; fit++) {
        hypergraph_free(&pattern->fits[fit].graph);
        arena_free(&pattern->fits[fit].arena);
    }
    arena_free(&pattern->arena);
    free(pattern);
}
