#include "api/trajectory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/build.h"
#include "api/prediction.h"
#include "api/timestamp.h"

static const char *name_of(json_t *subject)
{
    return json_string_value(json_object_get(subject, "visit"));
}

/* NaN if it has no date. */
static double day_of(json_t *subject)
{
    const char *date = json_string_value(json_object_get(subject, "date"));
    int64_t time = 0;
    return date != NULL && timestamp_parse(&time, date) ? (double)time / MICROSECONDS_A_DAY : NAN;
}

static double age_of(json_t *subject)
{
    json_t *age = json_object_get(subject, "age");
    return age == NULL ? NAN : json_number_value(age);
}

bool trajectory_add(json_t *visits, json_t *subject)
{
    for (size_t i = 0; i < json_array_size(visits) && subject != NULL; i++) {
        json_t *other = json_array_get(visits, i);
        bool apart = fabs(day_of(other) - day_of(subject)) > SAME_VISIT_DAYS ||
                     fabs(age_of(other) - age_of(subject)) > SAME_VISIT_YEARS_OF_AGE;
        if (!apart && strcasecmp(name_of(other), name_of(subject)) == 0) {
            json_decref(subject);
            return true;
        }
    }
    return json_array_append_new(visits, subject) == 0;
}

struct moment {
    double time;
    json_t *subject;
};

/* Names that hold numbers go by them, so that m6 comes before m12. */
static int compare_moments(const void *first, const void *second)
{
    const struct moment *left = first;
    const struct moment *right = second;
    int order = (left->time > right->time) - (left->time < right->time);
    return order != 0 ? order : strverscmp(name_of(left->subject), name_of(right->subject));
}

/* By date if every visit has one, failing that by age, and failing that by name. */
static void put_in_order(struct moment *moments, json_t *visits)
{
    size_t count = json_array_size(visits);
    bool dated = true;
    bool aged = true;
    for (size_t i = 0; i < count; i++) {
        dated &= !isnan(day_of(json_array_get(visits, i)));
        aged &= !isnan(age_of(json_array_get(visits, i)));
    }
    for (size_t i = 0; i < count; i++) {
        json_t *subject = json_array_get(visits, i);
        moments[i] = (struct moment){aged ? age_of(subject) : 0.0, subject};
        moments[i].time = dated ? day_of(subject) : moments[i].time;
    }
    qsort(moments, count, sizeof *moments, compare_moments);
}

static enum status predict(json_t **out, json_t *subject, const struct model *model,
                           const struct question *question, struct error *error)
{
    struct input input = {0};
    struct prediction prediction;
    json_t *features = json_object_get(subject, "features");
    enum status status = STATUS_OK;
    *out = json_null();
    if (model != NULL && json_object_size(features) > 0) {
        status = input_from_json(&input, subject, &(struct input_rules){.purpose = PURPOSE_SCORE},
                                 error);
    }
    if (status == STATUS_OK && input.table.count > 0) {
        status = model_predict(&prediction, model, &input.table, 0, question, error);
        *out = status == STATUS_OK
                   ? prediction_render(&prediction, model_summary(model), &input.table, 0, NULL)
                   : NULL;
    }
    input_free(&input);
    return status;
}

enum status trajectory_render(json_t **out, json_t *visits, const struct model *model,
                              const struct question *question, struct error *error)
{
    struct moment *moments = calloc(json_array_size(visits) + 1, sizeof *moments);
    if (moments == NULL) {
        return fail_memory(error);
    }
    put_in_order(moments, visits);
    json_t *entries = json_array();
    enum status status = STATUS_OK;
    for (size_t i = 0; i < json_array_size(visits) && status == STATUS_OK; i++) {
        json_t *subject = moments[i].subject;
        json_t *prediction = NULL;
        status = predict(&prediction, subject, model, question, error);
        build_append(&entries,
                     json_pack("{s:s, s:O?, s:O?, s:O?, s:O?, s:o}", "visit", name_of(subject),
                               "date", json_object_get(subject, "date"), "age",
                               json_object_get(subject, "age"), "diagnosis",
                               json_object_get(subject, "diagnosis"), "scores",
                               json_object_get(subject, "scores"), "prediction", prediction));
    }
    free(moments);
    if (status != STATUS_OK) {
        json_decref(entries);
        return status;
    }
    *out = entries;
    return entries == NULL ? fail_memory(error) : STATUS_OK;
}
