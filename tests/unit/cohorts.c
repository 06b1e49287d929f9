#include "tests/unit/cohorts.h"

#include <math.h>
#include <stdio.h>

#include "core/numeric.h"
#include "core/random.h"

static void add_visit(struct table *table, struct random *random, const double *own,
                      double severity, double signal)
{
    struct error error;
    struct visit *visit = NULL;
    assert_int_equal(table_add_visit(&visit, table, &error), STATUS_OK);
    for (size_t feature = 0; feature < ALL_FEATURES; feature++) {
        double value = 20.0 + own[feature] + 0.1 * random_normal(random);
        value -= feature % REGIONS < 3 ? signal * severity : 0.0;
        assert_int_equal(table_set_feature(table, visit, feature, value, &error), STATUS_OK);
    }
    double mmse = clamp(29.0 - 4.0 * severity + random_normal(random), 0.0, 30.0);
    assert_int_equal(table_set_score(table, visit, 0, mmse, &error), STATUS_OK);
}

struct table cohort_new(uint64_t seed, size_t people, size_t visits, double signal)
{
    struct table table = {0};
    struct random random = {seed};
    struct error error;
    char text[64];
    size_t index = 0;
    for (size_t feature = 0; feature < ALL_FEATURES; feature++) {
        (void)snprintf(text, sizeof text, "%s:%zu", feature < FIRST_PET ? "mri" : "pet",
                       feature % REGIONS);
        assert_int_equal(table_add_feature(&index, &table, text, &error), STATUS_OK);
    }
    assert_int_equal(table_add_score(&index, &table, "mmse", &error), STATUS_OK);
    const char *const classes[] = {"NC", "MCI", "AD"};
    for (size_t person = 0; person < people; person++) {
        double own[ALL_FEATURES];
        for (size_t feature = 0; feature < ALL_FEATURES; feature++) {
            own[feature] = random_normal(&random);
        }
        for (size_t number = 0; number < visits; number++) {
            add_visit(&table, &random, own, (double)(person % 3), signal);
            struct visit *visit = &table.visits[table.count - 1];
            (void)snprintf(text, sizeof text, "%u-%zu", (unsigned)seed, person);
            visit->subject_id = arena_text(&table.arena, text);
            (void)snprintf(text, sizeof text, "v%zu", number);
            visit->name = arena_text(&table.arena, text);
            visit->diagnosis = classes[person % 3];
        }
    }
    return table;
}

void withhold(struct visit *visit, size_t from, size_t to)
{
    for (size_t feature = from; feature < to; feature++) {
        visit->features.values[feature] = NAN;
    }
}

struct model *fitted_by(const struct table *cohort, const struct method *method)
{
    struct error error;
    struct model *model = NULL;
    struct fit_options options = {.method = *method};
    assert_int_equal(model_library_init(&error), STATUS_OK);
    assert_int_equal(model_fit(&model, cohort, &options, &error), STATUS_OK);
    return model;
}

struct model *fitted(const struct table *cohort)
{
    return fitted_by(cohort, &(struct method){0});
}

struct prediction asked(const struct model *model, const struct table *subjects, size_t row,
                        enum engine engine)
{
    struct error error;
    struct prediction prediction;
    assert_int_equal(model_predict(&prediction, model, subjects, row,
                                   &(struct question){.engine = engine}, &error),
                     STATUS_OK);
    return prediction;
}

double answer_gap(struct prediction first, struct prediction second)
{
    double squares = squared_distance(first.probabilities, second.probabilities, MAX_CLASSES) +
                     squared_distance(first.scores, second.scores, MAX_SCORES);
    return isnan(squares) ? INFINITY : sqrt(squares);
}

double mean_log_loss(const struct model *model, const struct table *subjects, enum engine engine)
{
    const struct names *classes = &model_summary(model)->classes;
    double loss = 0.0;
    for (size_t row = 0; row < subjects->count; row++) {
        struct prediction prediction = asked(model, subjects, row, engine);
        double total = 0.0;
        for (size_t label = 0; label < classes->count; label++) {
            assert_true(prediction.probabilities[label] >= 0.0);
            total += prediction.probabilities[label];
        }
        assert_true(fabs(total - 1.0) < 1e-12);
        loss -= log(prediction.probabilities[names_find(classes, subjects->visits[row].diagnosis)]);
    }
    return loss / (double)subjects->count;
}

bool answers_at_once(const struct model *model, const struct table *subjects, size_t row)
{
    struct prediction answer;
    struct error error;
    struct question question = {.cannot_wait = true};
    enum status status = model_predict(&answer, model, subjects, row, &question, &error);
    assert_true(status == STATUS_OK || status == STATUS_BUSY);
    return status == STATUS_OK;
}
