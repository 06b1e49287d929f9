#include "api/evaluation/views.h"

#include <math.h>

static void put_number(struct tabular *table, double value, int decimals)
{
    if (isnan(value)) {
        tabular_cell(table, "-");
    } else {
        tabular_cell(table, "%.*f", decimals, value);
    }
}

/* Three decimals for a proportion, and about as many digits for a score of any size. */
static int decimals_for(double value)
{
    return fabs(value) >= 100.0 ? 1 : 3 - (fabs(value) >= 10.0);
}

static void put_estimate(struct tabular *table, const struct line *line, size_t metric)
{
    struct estimate estimate = line->trial->results[line->arm]->metrics[metric];
    int decimals = decimals_for(estimate.value);
    if (isnan(estimate.value)) {
        tabular_cell(table, "-");
    } else if (estimate.high > 0.0 && estimate.high < 0.01) {
        tabular_cell(table, "%.2e [%.1e, %.1e]", estimate.value, estimate.low, estimate.high);
    } else {
        tabular_cell(table, "%.*f [%.*f, %.*f]", decimals, estimate.value, decimals - 1,
                     estimate.low, decimals - 1, estimate.high);
    }
}

static void put_p(struct tabular *table, double p)
{
    if (p < 0.001) {
        tabular_cell(table, "<0.001");
    } else {
        put_number(table, p, 3);
    }
}

static struct contrast contrast_of(const struct line *first, const struct line *second,
                                   size_t metric)
{
    return result_contrast(first->trial, first->arm, second->trial, second->arm, metric);
}

static void put_test(struct tabular *table, const struct line *line, const struct line *leader,
                     size_t metric)
{
    if (line == leader) {
        tabular_cell(table, "%s", "");
    } else {
        put_p(table, contrast_of(line, leader, metric).p);
    }
}

/* A row whose first two cells are empty. The list ends with NULL. */
static void put_headings(struct tabular *table, const char *const *headings)
{
    tabular_cell(table, "%s", "");
    tabular_cell(table, "%s", "");
    for (; *headings != NULL; headings++) {
        tabular_cell(table, "%s", *headings);
    }
}

/* Starts a row, naming its group unless the row above did. */
static void put_label(struct tabular *table, const struct line *line, const char **group)
{
    tabular_end_row(table);
    tabular_cell(table, "%s", line->group == *group ? "" : line->group);
    tabular_cell(table, "%s", line->label);
    *group = line->group;
}

static const struct line *leader_of(const struct exhibit *exhibit, const struct line *line)
{
    while (line > exhibit->lines && line[-1].group == line->group) {
        line--;
    }
    return line;
}

static void view_classification(struct printout *page, const struct exhibit *exhibit)
{
    static const char *const headings[] = {"accuracy", "p",        "balanced", "SEN", "SPEC",
                                           "AUC",      "log-loss", "p",        NULL};
    struct tabular *table = &page->table;
    const char *group = NULL;
    for (const struct line *line = exhibit->lines; line < exhibit->lines + exhibit->count; line++) {
        if (line->trial->classes == 0) {
            continue;
        }
        if (group == NULL) {
            put_headings(table, headings);
        }
        put_label(table, line, &group);
        put_estimate(table, line, METRIC_ACCURACY);
        put_test(table, line, leader_of(exhibit, line), METRIC_ACCURACY);
        for (size_t metric = METRIC_BALANCED_ACCURACY; metric <= METRIC_AUC; metric++) {
            put_number(table, line->trial->results[line->arm]->metrics[metric].value, 3);
        }
        put_estimate(table, line, METRIC_LOG_LOSS);
        put_test(table, line, leader_of(exhibit, line), METRIC_LOG_LOSS);
    }
    tabular_write(table, page->stream, 2);
}

static void view_score(struct printout *page, const struct exhibit *exhibit, size_t score)
{
    struct tabular *table = &page->table;
    const char *group = NULL;
    for (const struct line *line = exhibit->lines; line < exhibit->lines + exhibit->count; line++) {
        if (score >= line->trial->scores) {
            continue;
        }
        if (group == NULL) {
            put_headings(table, (const char *const[]){NULL});
            tabular_cell(table, "%s CC", line->trial->sample->scores.items[score]);
            tabular_cell(table, "p");
            tabular_cell(table, "%s RMSE", line->trial->sample->scores.items[score]);
            tabular_cell(table, "p");
        }
        put_label(table, line, &group);
        for (enum score_metric metric = 0; metric <= SCORE_RMSE; metric++) {
            put_estimate(table, line, score_metric(score, metric));
            put_test(table, line, leader_of(exhibit, line), score_metric(score, metric));
        }
    }
    tabular_write(table, page->stream, 2);
}

static void put_uncertainty_headings(struct tabular *table, const struct trial *trial)
{
    put_headings(table, (const char *const[]){"abstained", NULL});
    if (trial->classes > 0) {
        tabular_cell(table, "%g%% set covers", 100.0 * trial->condition.question.level);
        tabular_cell(table, "worst class");
        tabular_cell(table, "size");
    }
    for (size_t score = 0; score < trial->scores; score++) {
        tabular_cell(table, "%s covered", trial->sample->scores.items[score]);
        tabular_cell(table, "width");
    }
}

static void put_uncertainty(struct tabular *table, const struct line *line)
{
    const struct trial *trial = line->trial;
    const struct estimate *metrics = trial->results[line->arm]->metrics;
    tabular_cell(table, "%.1f%%", 100.0 * metrics[METRIC_ABSTENTION_RATE].value);
    if (trial->classes > 0) {
        double worst = NAN;
        for (size_t label = 0; label < trial->classes; label++) {
            worst = fmin(worst, metrics[class_metric(label, CLASS_COVERAGE)].value);
        }
        put_estimate(table, line, METRIC_COVERAGE);
        put_number(table, worst, 3);
        put_number(table, metrics[METRIC_SET_SIZE].value, 2);
    }
    for (size_t score = 0; score < trial->scores; score++) {
        double width = metrics[score_metric(score, SCORE_WIDTH)].value;
        put_number(table, metrics[score_metric(score, SCORE_COVERAGE)].value, 3);
        put_number(table, width, decimals_for(width));
    }
}

/* The lines answer the same targets. */
static void view_uncertainty(struct printout *page, const struct exhibit *exhibit)
{
    const char *group = NULL;
    put_uncertainty_headings(&page->table, exhibit->lines->trial);
    for (const struct line *line = exhibit->lines; line < exhibit->lines + exhibit->count; line++) {
        if (line->arm != ARM_PRIOR) {
            put_label(&page->table, line, &group);
            put_uncertainty(&page->table, line);
        }
    }
    tabular_write(&page->table, page->stream, 2);
}

static void view_summary(struct printout *page, const struct exhibit *exhibit)
{
    view_classification(page, exhibit);
    for (size_t score = 0; score < MAX_SCORES; score++) {
        view_score(page, exhibit, score);
    }
    const char *group = NULL;
    for (const struct line *line = exhibit->lines; line < exhibit->lines + exhibit->count; line++) {
        size_t abstentions = line->trial->results[line->arm]->abstentions;
        if (abstentions > 0) {
            put_label(&page->table, line, &group);
            tabular_cell(&page->table, "abstained on %zu of %zu answers", abstentions,
                         line->trial->repeats * line->trial->sample->count);
        }
    }
    tabular_write(&page->table, page->stream, 3);
}

static void view_with_uncertainty(struct printout *page, const struct exhibit *exhibit)
{
    view_summary(page, exhibit);
    view_uncertainty(page, exhibit);
}

static void view_classes(struct printout *page, const struct exhibit *exhibit)
{
    struct tabular *table = &page->table;
    put_headings(table, (const char *const[]){"accuracy", "sensitivity", "specificity", "AUC",
                                              "coverage", NULL});
    for (const struct line *line = exhibit->lines; line < exhibit->lines + exhibit->count; line++) {
        for (size_t label = 0; label < line->trial->classes; label++) {
            tabular_end_row(table);
            tabular_cell(table, "%s", label == 0 ? line->label : "");
            tabular_cell(table, "%s", line->trial->sample->classes.items[label]);
            for (enum class_metric metric = 0; metric < CLASS_METRICS; metric++) {
                put_estimate(table, line, class_metric(label, metric));
            }
        }
    }
    tabular_write(table, page->stream, 2);
}

/* The lines are of one task. */
static void view_confusion(struct printout *page, const struct exhibit *exhibit)
{
    struct tabular *table = &page->table;
    const struct names *classes = &exhibit->lines->trial->sample->classes;
    put_headings(table, (const char *const[]){"true", NULL});
    for (size_t call = 0; call <= classes->count; call++) {
        tabular_cell(table, "%s", call < classes->count ? classes->items[call] : "abstained");
    }
    tabular_cell(table, "people");
    const char *group = NULL;
    for (const struct line *line = exhibit->lines; line < exhibit->lines + exhibit->count; line++) {
        put_label(table, line, &group);
        for (size_t truth = 0; truth < classes->count; truth++) {
            const double *calls = line->trial->results[line->arm]->tally.confusion[truth];
            double people = 0.0;
            for (size_t call = 0; call <= classes->count; call++) {
                people += calls[call];
            }
            if (truth > 0) {
                tabular_end_row(table);
                put_headings(table, (const char *const[]){NULL});
            }
            tabular_cell(table, "%s", classes->items[truth]);
            for (size_t call = 0; call <= classes->count; call++) {
                put_number(table, 100.0 * calls[call] / people, 1);
            }
            put_number(table, people, 0);
        }
    }
    tabular_write(table, page->stream, 3);
}

/* The first few steps, every tenth and the last. The JSON has them all. */
static bool is_shown(const struct trial *trial, enum trace trace, size_t step, size_t number)
{
    struct trace_point next;
    return number <= 5 || number % 10 == 0 || !result_trace(&next, trial, trace, step + 1);
}

static void view_traces(struct printout *page, const struct exhibit *exhibit)
{
    static const char *const energy[] = {"sweep", "energy (SD)", NULL};
    static const char *const b_step[] = {"step", "diagnostic error (SD)", "encoding error (SD)",
                                         "accuracy (SD)", NULL};
    bool of_energy = exhibit->view == VIEW_ENERGY;
    enum trace first = of_energy ? TRACE_ENERGY : TRACE_DIAGNOSTIC_ERROR;
    enum trace last = of_energy ? TRACE_ENERGY : TRACE_ACCURACY;
    struct tabular *table = &page->table;
    put_headings(table, of_energy ? energy : b_step);
    const char *group = NULL;
    for (const struct line *line = exhibit->lines; line < exhibit->lines + exhibit->count; line++) {
        put_label(table, line, &group);
        struct trace_point point;
        for (size_t step = 0; result_trace(&point, line->trial, first, step); step++) {
            if (!is_shown(line->trial, first, step, step + of_energy)) {
                continue;
            }
            if (step > 0) {
                tabular_end_row(table);
                put_headings(table, (const char *const[]){NULL});
            }
            tabular_cell(table, "%zu", step + of_energy);
            for (enum trace trace = first; trace <= last; trace++) {
                (void)result_trace(&point, line->trial, trace, step);
                tabular_cell(table, "%.4f (%.4f)", point.mean, point.deviation);
            }
        }
    }
    tabular_write(table, page->stream, 2);
}

void view_exhibit(struct printout *page, const struct exhibit *exhibit)
{
    static void (*const views[VIEW_COUNT])(struct printout *, const struct exhibit *) = {
        [VIEW_SUMMARY] = view_summary, [VIEW_UNCERTAINTY] = view_with_uncertainty,
        [VIEW_CLASSES] = view_classes, [VIEW_CONFUSION] = view_confusion,
        [VIEW_ENERGY] = view_traces,   [VIEW_B_STEPS] = view_traces};
    (void)fprintf(page->stream, "\n%s\n", exhibit->title);
    views[exhibit->view](page, exhibit);
}

void view_calibration(struct printout *page, const struct line *line)
{
    struct tabular *table = &page->table;
    const struct result *result = line->trial->results[line->arm];
    (void)fprintf(
        page->stream, "\nCalibration of the most probable class (error %.3f, Brier %.3f)\n",
        result->metrics[METRIC_CALIBRATION_ERROR].value, result->metrics[METRIC_BRIER].value);
    put_headings(table, (const char *const[]){"people", "mean probability", "share right", NULL});
    const char *label = line->label;
    for (size_t i = 0; i < CALIBRATION_BINS; i++) {
        const struct calibration_bin *bin = &result->tally.bins[i];
        if (bin->people > 0.0) {
            tabular_end_row(table);
            tabular_cell(table, "%s", label);
            tabular_cell(table, "%.1f to %.1f", (double)i / CALIBRATION_BINS,
                         (double)(i + 1) / CALIBRATION_BINS);
            put_number(table, bin->people, 1);
            put_number(table, bin->confidence / bin->people, 3);
            put_number(table, bin->correct / bin->people, 3);
            label = "";
        }
    }
    tabular_write(table, page->stream, 2);
}

static void put_difference(struct tabular *table, const struct line *first,
                           const struct line *second, size_t metric)
{
    struct contrast contrast = contrast_of(first, second, metric);
    put_number(table, contrast.difference, decimals_for(contrast.difference));
    put_p(table, contrast.p);
}

void view_pairs(struct printout *page, const struct exhibit *exhibit)
{
    struct tabular *table = &page->table;
    const struct trial *trial = exhibit->lines->trial;
    const struct line *end = exhibit->lines + exhibit->count;
    (void)fputs("\nPaired tests: the first engine less the second, averaged over the folds\n",
                page->stream);
    put_headings(table, trial->classes > 0
                            ? (const char *const[]){"accuracy", "p", "log-loss", "p", NULL}
                            : (const char *const[]){NULL});
    for (size_t score = 0; score < trial->scores; score++) {
        tabular_cell(table, "%s RMSE", trial->sample->scores.items[score]);
        tabular_cell(table, "p");
    }
    for (const struct line *first = exhibit->lines; first < end; first++) {
        for (const struct line *second = first + 1; second < end; second++) {
            tabular_end_row(table);
            tabular_cell(table, "%s", second == first + 1 ? first->label : "");
            tabular_cell(table, "%s", second->label);
            if (trial->classes > 0) {
                put_difference(table, first, second, METRIC_ACCURACY);
                put_difference(table, first, second, METRIC_LOG_LOSS);
            }
            for (size_t score = 0; score < trial->scores; score++) {
                put_difference(table, first, second, score_metric(score, SCORE_RMSE));
            }
        }
    }
    tabular_write(table, page->stream, 2);
}
