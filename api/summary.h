/* Counts by diagnosis, site and time: of predictions, and of a cohort's enrolled visits. */
#ifndef API_SUMMARY_H
#define API_SUMMARY_H

#include "api/answer.h"

enum interval {
    INTERVAL_DAY,
    INTERVAL_WEEK, /* from Monday */
    INTERVAL_MONTH,
    INTERVAL_COUNT
};

/* INTERVAL_COUNT for an unknown name. */
enum interval interval_named(const char *name);

/* Zero it and set the interval. Rendering releases it. */
struct summary {
    enum interval interval;
    json_t *total;
    json_t *sites; /* by name; "" for none */
    json_t *periods;
    bool failed;
};

/* `day` counts from 1970, in UTC. */
void summary_add(struct summary *summary, const struct category *category, int64_t day,
                 int64_t count);

/* {counts, interval, sites: [{site, counts}], periods: [{start, counts}]}, where the counts are
 * total, abstained, with_warnings and diagnoses: {class: count}. */
json_t *summary_render(struct summary *summary);

/* Zero it and set the table, which names the visits' cells. Rendering releases it. */
struct overview {
    const struct table *terms;
    const struct names *modalities;
    json_t *total;
    json_t *sites;
    int64_t visits;
    int64_t with_field[6]; /* the diagnosis and the covariates */
    int64_t with_score[MAX_SCORES];
    int64_t with_modality[MAX_MODALITIES];
    int64_t with_feature[MAX_FEATURES];
    uint8_t modality_of[MAX_FEATURES];
    bool failed;
};

void overview_add(struct overview *overview, const struct visit *visit);

/* {total, diagnoses, sites: [{site, total, diagnoses}],
 *  missing: {fields, scores, modalities, features}}, each of the last being {name: visits}. */
json_t *overview_render(struct overview *overview);

#endif
