/* The part of a report that is about single people. */
#include <math.h>

#include "api/build.h"
#include "api/evaluation/report.h"

static json_t *render_folds(const struct trial *trial)
{
    const struct sample *sample = trial->sample;
    json_t *folds = json_array();
    for (size_t fit = 0; fit < trial_fits(trial); fit++) {
        size_t repeat = fit / trial->folds;
        size_t fold = fit % trial->folds;
        json_t *people = json_array();
        for (size_t row = 0; row < sample->count; row = sample_person_end(sample, row)) {
            if (trial_fold_of(trial, repeat, sample->examples[row].person) == fold) {
                build_append(&people, json_string(sample->examples[row].visit.subject_id));
            }
        }
        const char *site = trial->sites.count > 0 ? trial->sites.items[fold] : NULL;
        build_append(&folds,
                     json_pack("{s:o, s:o, s:s?, s:o}", "repeat", build_count(repeat + 1), "fold",
                               build_count(fold + 1), "site", site, "test", people));
    }
    return folds;
}

static json_t *render_class(const struct trial *trial, size_t label)
{
    return build_text(label < trial->classes ? trial->sample->classes.items[label] : NULL);
}

static json_t *render_scores(const struct trial *trial, const double *values)
{
    return trial->scores == 0 ? json_object() : build_numbers(&trial->sample->scores, values);
}

static json_t *render_set(const struct trial *trial, uint32_t set)
{
    json_t *classes = set == 0 ? json_null() : json_array();
    for (; set != 0; set &= set - 1) {
        build_append(&classes, render_class(trial, (size_t)__builtin_ctz(set)));
    }
    return classes;
}

static json_t *render_intervals(const struct trial *trial, const struct bounds *intervals)
{
    json_t *object = json_object();
    for (size_t score = 0; score < trial->scores; score++) {
        if (!isnan(intervals[score].low)) {
            build_set(&object, trial->sample->scores.items[score],
                      json_pack("{s:o, s:o}", "low", build_number(intervals[score].low), "high",
                                build_number(intervals[score].high)));
        }
    }
    return object;
}

static json_t *render_answers(const struct trial *trial, size_t slot)
{
    json_t *answers = json_object();
    for (size_t arm = 0; arm < ARM_COUNT; arm++) {
        if (!trial_has_arm(trial, arm)) {
            continue;
        }
        size_t call = trial->answers[arm].calls[slot];
        const double *values = trial_answer(trial, arm, slot);
        json_t *probabilities =
            call == NO_INDEX ? json_null() : build_numbers(&trial->sample->classes, values);
        build_set(&answers, arm_name(arm),
                  json_pack("{s:o, s:o, s:o, s:o, s:o}", "diagnosis", render_class(trial, call),
                            "probabilities", probabilities, "scores",
                            render_scores(trial, values + trial->classes), "plausible",
                            render_set(trial, trial->answers[arm].sets[slot]), "intervals",
                            render_intervals(trial, trial_intervals(trial, arm, slot))));
    }
    return answers;
}

json_t *evaluation_render_prediction(const struct trial *trial, size_t slot)
{
    size_t repeat = slot / trial->sample->count;
    const struct example *example = &trial->sample->examples[slot % trial->sample->count];
    return json_pack("{s:s, s:s, s:o, s:o, s:{s:o, s:o}, s:o}", "subject_id",
                     example->visit.subject_id, "visit", example->visit.name, "repeat",
                     build_count(repeat + 1), "fold",
                     build_count(trial_fold_of(trial, repeat, example->person) + 1), "truth",
                     "diagnosis", render_class(trial, example->label), "scores",
                     render_scores(trial, example->scores), "engines", render_answers(trial, slot));
}

json_t *evaluation_render_whole(const struct evaluation *evaluation)
{
    const struct trial *trial = evaluation->trials[0];
    json_t *predictions = json_array();
    for (size_t slot = 0; slot < trial->repeats * trial->sample->count; slot++) {
        build_append(&predictions, evaluation_render_prediction(trial, slot));
    }
    json_t *report = evaluation_render(evaluation);
    build_set(&report, "folds", render_folds(trial));
    build_set(&report, "predictions", predictions);
    return report;
}
