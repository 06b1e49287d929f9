#include "core/evaluation/metrics.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"

/* Keeps the log-loss of an impossible truth finite. */
#define LEAST_PROBABILITY 1e-15

/* An abstention is a wrong call. Where a number is needed it is charged the prior's, so that
 * abstaining never improves a metric by removing a visit. */
struct mark {
    size_t call;
    double log_loss;
    double brier;
    double confidence;
    bool likeliest_is_true;
    bool abstains;
    uint32_t set;
    const struct bounds *intervals;
    const double *scores;
    const double *prior_scores;
};

static const double *probabilities_of(const struct trial *trial, size_t arm, size_t slot)
{
    return trial_answer(trial, trial->answers[arm].calls[slot] == NO_INDEX ? ARM_PRIOR : arm, slot);
}

bool answer_abstains(const struct trial *trial, size_t arm, size_t slot)
{
    bool lacking = false;
    for (size_t target = 0; target < trial->classes + trial->scores; target++) {
        lacking |= isnan(trial_answer(trial, arm, slot)[target]) != 0;
    }
    return lacking;
}

static struct mark mark_answer(const struct trial *trial, size_t arm, size_t slot, size_t truth)
{
    size_t call = trial->answers[arm].calls[slot];
    struct mark mark = {.call = smaller_size(call, trial->classes),
                        .abstains = answer_abstains(trial, arm, slot),
                        .set = trial->answers[arm].sets[slot],
                        .intervals = trial_intervals(trial, arm, slot),
                        .scores = trial_answer(trial, arm, slot) + trial->classes,
                        .prior_scores = trial_answer(trial, ARM_PRIOR, slot) + trial->classes};
    if (truth < trial->classes) {
        const double *probabilities = probabilities_of(trial, arm, slot);
        size_t likeliest = call == NO_INDEX ? trial->answers[ARM_PRIOR].calls[slot] : call;
        mark.log_loss = -log(larger(probabilities[truth], LEAST_PROBABILITY));
        mark.confidence = probabilities[likeliest];
        mark.likeliest_is_true = likeliest == truth;
        for (size_t label = 0; label < trial->classes; label++) {
            double miss = probabilities[label] - (label == truth);
            mark.brier += miss * miss;
        }
    }
    return mark;
}

static double marked_score(const struct mark *mark, size_t score)
{
    return isnan(mark->scores[score]) ? mark->prior_scores[score] : mark->scores[score];
}

double answer_loss(const struct trial *trial, size_t arm, size_t slot, size_t channel)
{
    const struct example *example = &trial->sample->examples[slot % trial->sample->count];
    struct mark mark = mark_answer(trial, arm, slot, example->label);
    if (channel == 0) {
        return mark.log_loss;
    }
    double miss = marked_score(&mark, channel - 1) - example->scores[channel - 1];
    return miss * miss;
}

bool sheet_init(struct sheet *out, struct arena *arena, const struct trial *trial, size_t arm,
                size_t repeat)
{
    size_t count = trial->sample->count;
    *out =
        (struct sheet){.trial = trial,
                       .is_constant = arm == ARM_PRIOR,
                       .marks = ARENA_NEW(arena, struct mark, count),
                       .rankings = ARENA_NEW(arena, struct ranked, (trial->classes + 1) * count)};
    if (arena->failed) {
        return false;
    }
    for (size_t row = 0; row < count; row++) {
        size_t slot = trial_slot(trial, repeat, row);
        out->marks[row] = mark_answer(trial, arm, slot, trial->sample->examples[row].label);
        for (size_t label = 0; label < trial->classes; label++) {
            out->rankings[label * count + row] =
                (struct ranked){probabilities_of(trial, arm, slot)[label], row};
        }
    }
    for (size_t label = 0; label < trial->classes; label++) {
        sort_ranked(out->rankings + label * count, out->rankings + trial->classes * count, count);
    }
    return true;
}

static double ratio(double part, double whole)
{
    return whole > 0.0 ? part / whole : NAN;
}

/* Weighs the examples that tie with the one ranked at `start`: others, then members of the class.
 * Gives the rank after them. A NULL `emphasis` counts everyone once. */
static size_t weigh_ties(double tied[2], const struct sheet *sheet, size_t label, size_t start,
                         const double *emphasis)
{
    const struct sample *sample = sheet->trial->sample;
    const struct ranked *ranking = sheet->rankings + label * sample->count;
    size_t end = start;
    tied[0] = 0.0;
    tied[1] = 0.0;
    do {
        const struct example *example = &sample->examples[ranking[end++].index];
        tied[example->label == label] +=
            example->weights[0] * (emphasis == NULL ? 1.0 : emphasis[example->person]);
    } while (end < sample->count && ranking[end].value == ranking[start].value);
    return end;
}

/* The chance that a member of the class outranks someone else, with ties as halves. */
static double area_under_curve(const struct sheet *sheet, size_t label, const double *emphasis)
{
    double members = 0.0;
    double others = 0.0;
    double wins = 0.0;
    for (size_t rank = 0; rank < sheet->trial->sample->count;) {
        double tied[2];
        rank = weigh_ties(tied, sheet, label, rank, emphasis);
        wins += tied[1] * (others + 0.5 * tied[0]);
        others += tied[0];
        members += tied[1];
    }
    return ratio(wins, members * others);
}

/* Raising the threshold walks the curve down from (1, 1), straight across each tie. Where the
 * curve is vertical, a step takes its top. */
void sheet_add_roc(double *sensitivities, const struct sheet *sheet, size_t label, double share)
{
    const double rounding = 1e-9;
    const struct sample *sample = sheet->trial->sample;
    double totals[2] = {0.0, 0.0};
    for (size_t row = 0; row < sample->count; row++) {
        totals[sample->examples[row].label == label] += sample->examples[row].weights[0];
    }
    double above[2] = {totals[0], totals[1]};
    double tied[2] = {0.0, 0.0}; /* just below the threshold */
    size_t rank = 0;
    for (size_t step = ROC_STEPS + 1; step-- > 0;) {
        double allowed = totals[0] * (double)step / ROC_STEPS;
        while (rank < sample->count && above[0] > allowed + rounding) {
            rank = weigh_ties(tied, sheet, label, rank, NULL);
            above[0] -= tied[0];
            above[1] -= tied[1];
        }
        double across = tied[0] > 0.0 ? (allowed - above[0]) / tied[0] : 0.0;
        sensitivities[step] += share * ratio(above[1] + across * tied[1], totals[1]);
    }
}

/* Over the classes that have a value. */
static double class_mean(const double *metrics, size_t classes, enum class_metric metric)
{
    double sum = 0.0;
    double count = 0.0;
    for (size_t label = 0; label < classes; label++) {
        double value = metrics[class_metric(label, metric)];
        sum += isnan(value) ? 0.0 : value;
        count += !isnan(value);
    }
    return ratio(sum, count);
}

static void measure_calls(double *metrics, const struct tally *tally, size_t classes, double people)
{
    double correct = 0.0;
    for (size_t label = 0; label < classes; label++) {
        double members = 0.0;
        double others = 0.0;
        double false_alarms = 0.0;
        for (size_t truth = 0; truth < classes; truth++) {
            for (size_t call = 0; call <= classes; call++) {
                *(truth == label ? &members : &others) += tally->confusion[truth][call];
            }
            false_alarms += truth == label ? 0.0 : tally->confusion[truth][label];
        }
        double hits = tally->confusion[label][label];
        correct += hits;
        metrics[class_metric(label, CLASS_ACCURACY)] = ratio(hits + others - false_alarms, people);
        metrics[class_metric(label, CLASS_SENSITIVITY)] = ratio(hits, members);
        metrics[class_metric(label, CLASS_SPECIFICITY)] = ratio(others - false_alarms, others);
    }
    metrics[METRIC_ACCURACY] = ratio(correct, people);
    metrics[METRIC_BALANCED_ACCURACY] = class_mean(metrics, classes, CLASS_SENSITIVITY);
    metrics[METRIC_SENSITIVITY] = classes == 2 ? metrics[class_metric(1, CLASS_SENSITIVITY)]
                                               : metrics[METRIC_BALANCED_ACCURACY];
    metrics[METRIC_SPECIFICITY] = classes == 2 ? metrics[class_metric(1, CLASS_SPECIFICITY)]
                                               : class_mean(metrics, classes, CLASS_SPECIFICITY);
}

static void measure_classes(double *metrics, struct tally *tally, const struct sheet *sheet,
                            const double *emphasis)
{
    const struct trial *trial = sheet->trial;
    double people = 0.0;
    double log_loss = 0.0;
    double brier = 0.0;
    for (size_t row = 0; row < trial->sample->count; row++) {
        const struct example *example = &trial->sample->examples[row];
        const struct mark *mark = &sheet->marks[row];
        if (example->label == NO_INDEX) {
            continue;
        }
        double weight = example->weights[0] * emphasis[example->person];
        people += weight;
        log_loss += weight * mark->log_loss;
        brier += weight * mark->brier;
        tally->confusion[example->label][mark->call] += weight;
        /* The nudge keeps a share such as 3/10 in its bin, however it was rounded. */
        size_t bin = (size_t)(mark->confidence * CALIBRATION_BINS + 1e-9);
        bin = smaller_size(bin, CALIBRATION_BINS - 1);
        tally->bins[bin].people += weight;
        tally->bins[bin].confidence += weight * mark->confidence;
        tally->bins[bin].correct += weight * mark->likeliest_is_true;
    }
    measure_calls(metrics, tally, trial->classes, people);
    for (size_t label = 0; label < trial->classes && !sheet->is_constant; label++) {
        metrics[class_metric(label, CLASS_AUC)] = area_under_curve(sheet, label, emphasis);
    }
    double gap = 0.0;
    for (size_t bin = 0; bin < CALIBRATION_BINS; bin++) {
        gap += fabs(tally->bins[bin].confidence - tally->bins[bin].correct);
    }
    metrics[METRIC_AUC] = class_mean(metrics, trial->classes, CLASS_AUC);
    metrics[METRIC_LOG_LOSS] = ratio(log_loss, people);
    metrics[METRIC_BRIER] = ratio(brier, people);
    metrics[METRIC_CALIBRATION_ERROR] = ratio(gap, people);
}

static void measure_score(double *metrics, const struct sheet *sheet, size_t score,
                          const double *emphasis)
{
    const struct sample *sample = sheet->trial->sample;
    struct spread truths = {0};
    struct spread answers = {0};
    double squared_error = 0.0;
    double covariance = 0.0;
    for (size_t row = 0; row < sample->count; row++) {
        const struct example *example = &sample->examples[row];
        const struct mark *mark = &sheet->marks[row];
        double weight = example->weights[1 + score] * emphasis[example->person];
        if (weight == 0.0) {
            continue;
        }
        double truth = example->scores[score];
        double answer = marked_score(mark, score);
        double gap = truth - truths.mean;
        spread_add(&truths, truth, weight);
        spread_add(&answers, answer, weight);
        covariance += weight * gap * (answer - answers.mean);
        squared_error += weight * (answer - truth) * (answer - truth);
    }
    metrics[score_metric(score, SCORE_RMSE)] = sqrt(ratio(squared_error, truths.mass));
    metrics[score_metric(score, SCORE_CC)] =
        sheet->is_constant ? NAN : ratio(covariance, sqrt(truths.squares * answers.squares));
}

/* Sets and intervals are judged where they were given, beside the rate of abstention. */
static void measure_sets(double *metrics, const struct sheet *sheet, const double *emphasis)
{
    const struct trial *trial = sheet->trial;
    double members[MAX_CLASSES] = {0};
    double covered[MAX_CLASSES] = {0};
    double sizes = 0.0;
    for (size_t row = 0; row < trial->sample->count; row++) {
        const struct example *example = &trial->sample->examples[row];
        uint32_t set = sheet->marks[row].set;
        if (example->label != NO_INDEX && set != 0) {
            double weight = example->weights[0] * emphasis[example->person];
            members[example->label] += weight;
            covered[example->label] += weight * (set >> example->label & 1U);
            sizes += weight * __builtin_popcount(set);
        }
    }
    double people = 0.0;
    double hits = 0.0;
    for (size_t label = 0; label < trial->classes; label++) {
        metrics[class_metric(label, CLASS_COVERAGE)] = ratio(covered[label], members[label]);
        people += members[label];
        hits += covered[label];
    }
    metrics[METRIC_COVERAGE] = ratio(hits, people);
    metrics[METRIC_SET_SIZE] = ratio(sizes, people);
}

static void measure_intervals(double *metrics, const struct sheet *sheet, size_t score,
                              const double *emphasis)
{
    const struct sample *sample = sheet->trial->sample;
    double people = 0.0;
    double covered = 0.0;
    double widths = 0.0;
    for (size_t row = 0; row < sample->count; row++) {
        const struct example *example = &sample->examples[row];
        struct bounds interval = sheet->marks[row].intervals[score];
        double weight = example->weights[1 + score] * emphasis[example->person];
        if (weight > 0.0 && !isnan(interval.low)) {
            double truth = example->scores[score];
            people += weight;
            covered += weight * (interval.low <= truth && truth <= interval.high);
            widths += weight * (interval.high - interval.low);
        }
    }
    metrics[score_metric(score, SCORE_COVERAGE)] = ratio(covered, people);
    metrics[score_metric(score, SCORE_WIDTH)] = isinf(widths) ? NAN : ratio(widths, people);
}

static double abstention_rate(const struct sheet *sheet, const double *emphasis)
{
    const struct sample *sample = sheet->trial->sample;
    double people = 0.0;
    double abstained = 0.0;
    for (size_t start = 0, end = 0; start < sample->count; start = end) {
        end = sample_person_end(sample, start);
        double weight = emphasis[sample->examples[start].person];
        size_t visits = 0;
        for (size_t row = start; row < end; row++) {
            visits += sheet->marks[row].abstains;
        }
        people += weight;
        abstained += weight * (double)visits / (double)(end - start);
    }
    return ratio(abstained, people);
}

void sheet_measure(double *metrics, struct tally *tally, const struct sheet *sheet,
                   const double *emphasis)
{
    for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
        metrics[metric] = NAN;
    }
    memset(tally, 0, sizeof *tally);
    if (sheet->trial->classes > 0) {
        measure_classes(metrics, tally, sheet, emphasis);
        measure_sets(metrics, sheet, emphasis);
    }
    for (size_t score = 0; score < sheet->trial->scores; score++) {
        measure_score(metrics, sheet, score, emphasis);
        measure_intervals(metrics, sheet, score, emphasis);
    }
    metrics[METRIC_ABSTENTION_RATE] = abstention_rate(sheet, emphasis);
}
