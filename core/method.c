#include "core/method.h"

#include "core/hypergraph/hypergraph.h"

const char *const engine_names[ENGINE_COUNT] = {"fused", "hypergraph", "mbk", "linear"};

static const char *const hyperparameter_names[HYPERPARAMETER_COUNT] = {"neighbours", "beta",
                                                                       "gamma", "delta", "xi"};

enum status method_check(const struct method *method, struct error *error)
{
    const struct hyperparameters *given = &method->values;
    const double values[] = {(double)given->neighbours, given->beta, given->gamma, given->delta,
                             given->xi};
    const double highest[] = {MAX_NEIGHBOURS, 1000.0, 1000.0, 1000.0, 10.0};
    for (enum hyperparameter which = 0; which < HYPERPARAMETER_COUNT; which++) {
        double lowest = which == NEIGHBOURS ? 1.0 : 0.0;
        bool in_range = values[which] >= lowest && values[which] <= highest[which];
        if ((method->fixed >> which & 1U) != 0 && !in_range) {
            return fail(error, STATUS_INVALID, "invalid_hyperparameter", "%s must be from %g to %g",
                        hyperparameter_names[which], lowest, highest[which]);
        }
    }
    return STATUS_OK;
}

enum status method_prepare(struct conversion *out, struct table *cohort,
                           const struct method *method, struct error *error)
{
    for (size_t i = 0; i < method->group_member_count; i++) {
        const struct group_member *member = &method->group_members[i];
        if (names_find(&cohort->features, member->feature) == NO_INDEX) {
            return fail(error, STATUS_INVALID, "unknown_feature",
                        "the group \"%s\" names \"%s\", which is not a feature of the cohort",
                        member->group, member->feature);
        }
    }
    return conversion_apply(out, cohort, &method->conversion, error);
}

size_t method_find_reference(const struct names *classes, const char *chosen)
{
    if (chosen != NULL) {
        return names_find(classes, chosen);
    }
    for (size_t label = 0; label < classes->count; label++) {
        if (disease_stage_of(classes->items[label]) == DISEASE_NONE) {
            return label;
        }
    }
    return NO_INDEX;
}
