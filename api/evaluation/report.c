#include "api/evaluation/report.h"

#include <math.h>

#include "api/build.h"
#include "api/evaluation/options.h"
#include "api/method.h"
#include "api/render.h"

static const char *const overall_names[OVERALL_METRICS] = {
    "accuracy", "balanced_accuracy", "sensitivity",    "specificity",
    "auc",      "log_loss",          "brier",          "calibration_error",
    "coverage", "set_size",          "abstention_rate"};
static const char *const class_names[CLASS_METRICS] = {"accuracy", "sensitivity", "specificity",
                                                       "auc", "coverage"};
static const char *const score_names[SCORE_METRICS] = {"cc", "rmse", "coverage", "width"};
static const char *const trace_names[TRACE_COUNT] = {"energy", "diagnostic_error", "encoding_error",
                                                     "accuracy"};

static json_t *render_estimates(const char *const *names, const struct estimate *estimates,
                                size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        build_set(&object, names[i],
                  isnan(estimates[i].value)
                      ? json_null()
                      : json_pack("{s:o, s:o, s:o}", "value", build_number(estimates[i].value),
                                  "low", build_number(estimates[i].low), "high",
                                  build_number(estimates[i].high)));
    }
    return object;
}

static json_t *render_calibration(const struct tally *tally)
{
    json_t *bins = json_array();
    for (size_t i = 0; i < CALIBRATION_BINS; i++) {
        const struct calibration_bin *bin = &tally->bins[i];
        if (bin->people > 0.0) {
            build_append(&bins, json_pack("{s:f, s:f, s:f, s:f, s:f}", "from",
                                          (double)i / CALIBRATION_BINS, "to",
                                          (double)(i + 1) / CALIBRATION_BINS, "people", bin->people,
                                          "confidence", bin->confidence / bin->people, "accuracy",
                                          bin->correct / bin->people));
        }
    }
    return bins;
}

/* Pairs of false positive rate and sensitivity. */
static json_t *render_roc(const double *sensitivities)
{
    json_t *points = json_array();
    for (size_t step = 0; step <= ROC_STEPS; step++) {
        build_append(&points, json_pack("[f, o]", (double)step / ROC_STEPS,
                                        build_number(round(1e6 * sensitivities[step]) / 1e6)));
    }
    return points;
}

static json_t *render_result(const struct trial *trial, size_t arm, bool with_curves)
{
    const struct result *result = trial->results[arm];
    const struct sample *sample = trial->sample;
    json_t *classes = json_object();
    for (size_t label = 0; label < trial->classes; label++) {
        const double *calls = result->tally.confusion[label];
        json_t *own =
            render_estimates(class_names, &result->metrics[class_metric(label, 0)], CLASS_METRICS);
        build_set(&own, "predicted_as", build_numbers(&sample->classes, calls));
        build_set(&own, "abstained", build_number(calls[trial->classes]));
        if (with_curves && !isnan(result->metrics[class_metric(label, CLASS_AUC)].value)) {
            build_set(&own, "roc", render_roc(result->roc[label]));
        }
        build_set(&classes, sample->classes.items[label], own);
    }
    json_t *scores = json_object();
    for (size_t score = 0; score < trial->scores; score++) {
        build_set(
            &scores, sample->scores.items[score],
            render_estimates(score_names, &result->metrics[score_metric(score, 0)], SCORE_METRICS));
    }
    json_t *object = render_estimates(overall_names, result->metrics, OVERALL_METRICS);
    build_set(&object, "abstentions", build_count(result->abstentions));
    build_set(&object, "classes", classes);
    build_set(&object, "calibration", render_calibration(&result->tally));
    build_set(&object, "scores", scores);
    return object;
}

static json_t *render_contrast(const struct line *first, const struct line *second, size_t metric)
{
    struct contrast contrast =
        result_contrast(first->trial, first->arm, second->trial, second->arm, metric);
    return isnan(contrast.difference)
               ? json_null()
               : json_pack("{s:o, s:o}", "difference", build_number(contrast.difference), "p",
                           build_number(contrast.p));
}

static json_t *render_comparison(const struct line *first, const struct line *second)
{
    json_t *scores = json_object();
    for (size_t score = 0; score < first->trial->scores; score++) {
        build_set(&scores, first->trial->sample->scores.items[score],
                  json_pack("{s:o, s:o}", "cc",
                            render_contrast(first, second, score_metric(score, SCORE_CC)), "rmse",
                            render_contrast(first, second, score_metric(score, SCORE_RMSE))));
    }
    return json_pack("{s:s, s:s, s:o, s:o, s:o}", "first", first->label, "second", second->label,
                     "accuracy", render_contrast(first, second, METRIC_ACCURACY), "log_loss",
                     render_contrast(first, second, METRIC_LOG_LOSS), "scores", scores);
}

static json_t *render_traces(const struct trial *trial, enum trace first, enum trace last)
{
    json_t *traces = json_object();
    for (enum trace trace = first; trace <= last; trace++) {
        json_t *points = json_array();
        struct trace_point point;
        for (size_t step = 0; result_trace(&point, trial, trace, step); step++) {
            build_append(&points, json_pack("{s:o, s:o}", "mean", build_number(point.mean), "sd",
                                            build_number(point.deviation)));
        }
        build_set(&traces, trace_names[trace], points);
    }
    return traces;
}

static json_t *render_exhibit(const struct exhibit *exhibit)
{
    json_t *rows = json_array();
    const struct line *leader = exhibit->lines;
    for (size_t i = 0; i < exhibit->count; i++) {
        const struct line *line = &exhibit->lines[i];
        leader = line->group == leader->group ? leader : line;
        json_t *row =
            json_pack("{s:s, s:s, s:s, s:o, s:o}", "group", line->group, "label", line->label,
                      "engine", arm_name(line->arm), "folds", build_count(line->trial->folds),
                      "repeats", build_count(line->trial->repeats));
        if (exhibit->view == VIEW_ENERGY) {
            build_set(&row, "traces", render_traces(line->trial, TRACE_ENERGY, TRACE_ENERGY));
        } else if (exhibit->view == VIEW_B_STEPS) {
            build_set(&row, "traces",
                      render_traces(line->trial, TRACE_DIAGNOSTIC_ERROR, TRACE_ACCURACY));
        }
        build_set(&row, "result", render_result(line->trial, line->arm, false));
        build_set(&row, "comparison",
                  line == leader ? json_null() : render_comparison(line, leader));
        build_append(&rows, row);
    }
    return json_pack("{s:s, s:s, s:o}", "name", exhibit->name, "title", exhibit->title, "rows",
                     rows);
}

static json_t *render_cohort(const struct evaluation *evaluation)
{
    const struct sample *sample = evaluation->trials[0]->sample;
    json_t *cohort = json_object();
    build_set(&cohort, "people", build_count(sample->people));
    build_set(&cohort, "visits", build_count(sample->count));
    build_set(&cohort, "classes", render_names(&sample->classes));
    build_set(&cohort, "class_people", build_counts(&sample->classes, sample->class_people));
    build_set(&cohort, "scores", render_names(&sample->scores));
    build_set(&cohort, "modalities", render_names(&evaluation->population.modalities));
    build_set(&cohort, "either_visits", build_count(sample->either_visits));
    build_set(&cohort, "visits_left_out",
              json_pack("{s:o, s:o, s:o}", "without_features",
                        build_count(sample->without_features), "after_baseline",
                        build_count(sample->after_baseline), "outside_task",
                        build_count(sample->outside_task)));
    build_set(&cohort, "conversion", method_render_conversion(&evaluation->conversion));
    return cohort;
}

static json_t *render_skill(const struct trial *trial, size_t arm)
{
    json_t *scores = json_object();
    for (size_t score = 0; score < trial->scores; score++) {
        build_set(&scores, trial->sample->scores.items[score],
                  json_boolean(result_shows_skill(trial, arm, 1 + score)));
    }
    json_t *diagnosis =
        trial->classes == 0 ? json_null() : json_boolean(result_shows_skill(trial, arm, 0));
    return json_pack("{s:s, s:o, s:o}", "engine", arm_name(arm), "diagnosis", diagnosis, "scores",
                     scores);
}

json_t *evaluation_render_brief(const struct evaluation *evaluation)
{
    const struct trial *trial = evaluation->trials[0];
    const struct exhibit *exhibit = evaluation->exhibits;
    json_t *patterns = json_array();
    for (size_t i = 0; i < exhibit->count; i++) {
        const struct line *line = &exhibit->lines[i];
        build_append(&patterns, json_pack("{s:s, s:o}", "given", line->label, "result",
                                          render_result(line->trial, line->arm, false)));
    }
    json_t *brief = json_object();
    build_set(&brief, "people", build_count(trial->sample->people));
    build_set(&brief, "folds", build_count(trial->folds));
    build_set(&brief, "level", build_number(evaluation->options.question.level));
    build_set(&brief, "notes", render_names(&evaluation->notes));
    build_set(&brief, "skill", render_skill(trial, evaluation->headline));
    build_set(&brief, "patterns", patterns);
    build_set(&brief, "prior", render_result(trial, ARM_PRIOR, false));
    return brief;
}

json_t *evaluation_render(const struct evaluation *evaluation)
{
    const struct trial *trial = evaluation->trials[0];
    json_t *results = json_object();
    json_t *comparisons = json_array();
    for (size_t arm = 0; arm < ARM_COUNT; arm++) {
        if (!trial_has_arm(trial, arm)) {
            continue;
        }
        build_set(&results, arm_name(arm), render_result(trial, arm, true));
        for (size_t other = arm + 1; other < ARM_COUNT; other++) {
            if (trial_has_arm(trial, other)) {
                build_append(&comparisons,
                             render_comparison(&(struct line){"", arm_name(arm), trial, arm},
                                               &(struct line){"", arm_name(other), trial, other}));
            }
        }
    }
    json_t *tables = json_array();
    for (size_t i = 0; i < evaluation->exhibit_count; i++) {
        build_append(&tables, render_exhibit(&evaluation->exhibits[i]));
    }
    json_t *report = json_object();
    build_set(&report, "notice", json_string(EVALUATION_NOTICE));
    build_set(&report, "simulated", json_boolean(evaluation->simulated));
    build_set(&report, "settings", evaluation_render_options(&evaluation->options));
    build_set(&report, "design",
              json_pack("{s:o, s:o, s:o}", "folds", build_count(trial->folds), "repeats",
                        build_count(trial->repeats), "sites", render_names(&trial->sites)));
    build_set(&report, "cohort", render_cohort(evaluation));
    build_set(&report, "notes", render_names(&evaluation->notes));
    build_set(&report, "skill", render_skill(trial, evaluation->headline));
    build_set(&report, "results", results);
    build_set(&report, "comparisons", comparisons);
    build_set(&report, "traces", render_traces(trial, TRACE_ENERGY, TRACE_ACCURACY));
    build_set(&report, "tables", tables);
    return report;
}
