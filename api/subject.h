/* Enrolled subjects, and changes to them, as clients send and see them. */
#ifndef API_SUBJECT_H
#define API_SUBJECT_H

#include "api/cohort.h"

/* What an upload did. */
struct enrolment_report {
    size_t created; /* visits */
    size_t updated;
    size_t unchanged;
    const char *const *new_features; /* those added to a dictionary that had some already */
    size_t new_feature_count;
    int64_t job;       /* the refit, or 0 if none was needed */
    json_t *set_aside; /* from screening_render(); the report's owner releases it */
};

json_t *subject_render_enrolment(const struct cohort *cohort, const struct enrolment_report *report,
                                 const struct names *unused);

/* render_visit(), with "excluded". */
json_t *subject_render_visit(const struct table *table, size_t row, bool excluded);

/* Applies a JSON merge patch (RFC 7396) to a rendered subject. Keys match as the reader matches
 * them, and keep the patch's spelling. A modality that is cleared loses its source, unless the
 * patch states one. False if memory ran out. */
bool subject_apply_patch(json_t *subject, json_t *patch);

/* Applies a client's correction to the result of subject_render_visit(). */
MUST_USE enum status subject_correct(json_t *visit, json_t *patch, struct error *error);

/* Refuses a corrected visit that names a modality outside `known`: a misspelt clearing. */
MUST_USE enum status subject_check_modalities(json_t *visit, const struct names *known,
                                              struct error *error);

#endif
