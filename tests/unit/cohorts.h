/* Small made-up cohorts, and shorthand for fitting and asking, for the tests of the model. */
#ifndef TESTS_UNIT_COHORTS_H
#define TESTS_UNIT_COHORTS_H

#include "core/model.h"
#include "tests/unit/reading.h"

/* Features mri:0 .. mri:7, then pet:0 .. pet:7. In each modality the first three fall with a
 * severity that also sets the class (NC, MCI, AD in turn) and the score "mmse". */
enum {
    REGIONS = 8,
    FIRST_PET = REGIONS,
    ALL_FEATURES = 2 * REGIONS
};

/* Indices into a prediction's probabilities, which go by name. */
enum {
    AD,
    MCI,
    NC
};

/* `signal` is the fall from one class to the next, in standard deviations. */
struct table cohort_new(uint64_t seed, size_t people, size_t visits, double signal);

void withhold(struct visit *visit, size_t from, size_t to);

struct model *fitted(const struct table *cohort);
struct model *fitted_by(const struct table *cohort, const struct method *method);

struct prediction asked(const struct model *model, const struct table *subjects, size_t row,
                        enum engine engine);

/* The distance between two answers' probabilities and scores; NaN counts as infinite. */
double answer_gap(struct prediction first, struct prediction second);

/* Of the visits' own diagnoses. Every answer must be a distribution. */
double mean_log_loss(const struct model *model, const struct table *subjects, enum engine engine);

/* False if the subject's pattern would first have to be fitted. */
bool answers_at_once(const struct model *model, const struct table *subjects, size_t row);

#endif
