/* A cohort's settings and its stored models, as clients send and see them. */
#ifndef API_COHORT_H
#define API_COHORT_H

#include "api/input.h"
#include "core/prediction.h"

enum {
    MAX_COHORT_NAME_BYTES = 64
};

struct model_version {
    int64_t key;
    int64_t version;
    int64_t changes; /* the cohort's counter when it was fitted */
    int64_t created_at;
    const char *card; /* JSON */
};

struct cohort {
    int64_t key; /* 0 if there is no such cohort */
    const char *name;
    int64_t created_at;
    int adas_cog_max;
    const char *reference_class; /* NULL for the default */
    const char *method;          /* JSON for method_load(); NULL for the default */
    double level;                /* 0 for the default */
    const char *prevalence;      /* JSON; NULL for the cohort's own frequencies */
    bool classes_declared;
    bool classes_fitted; /* it has had a model with classes */
    int64_t changes;
    int64_t last_version;
    int64_t pinned_version;       /* or 0 */
    struct model_version serving; /* without card or time; its key is 0 if there is none */
};

struct cohort_contents {
    struct names classes;
    int64_t class_visits[MAX_CLASSES];
    int64_t subjects;
    int64_t visits;
    int64_t excluded_visits;
    int64_t predictions;
    const struct table *terms; /* for its features and scores */
    const struct source *modalities;
    size_t modality_count;
};

MUST_USE enum status cohort_check_name(const char *name, struct error *error);

/* Whether a diagnosis must be one of the cohort's classes. */
bool cohort_classes_closed(const struct cohort *cohort);

/* Applies the settings that `patch` gives to `cohort` and `classes`, copying text to `arena`. */
MUST_USE enum status cohort_read_settings(struct cohort *cohort, struct names *classes,
                                          struct arena *arena, json_t *patch, struct error *error);

/* How the cohort's settings have its models fitted, and asked. Text goes to `arena`. */
MUST_USE enum status cohort_method(struct method *out, const struct cohort *cohort,
                                   struct arena *arena, struct error *error);
MUST_USE enum status cohort_question(struct question *out, const struct cohort *cohort,
                                     struct arena *arena, struct error *error);

json_t *cohort_render_brief(const struct cohort *cohort);
json_t *cohort_render(const struct cohort *cohort, const struct cohort_contents *contents);
json_t *cohort_render_model(const struct cohort *cohort, const struct model_version *model);

/* {version, changes_behind} of the model that serves, or null. */
json_t *cohort_render_serving(const struct cohort *cohort);

/* The warning for a prediction whose cohort has diagnoses, but whose model has no classes. */
json_t *cohort_render_no_classes(void);

#endif
