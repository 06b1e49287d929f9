#include "api/warnings.h"

#include <math.h>
#include <string.h>

#include "api/build.h"
#include "api/input.h"

_Static_assert(MIN_BATCH_PEOPLE == 10, "the messages state it");

/* The reasons for abstaining come first. */
static const struct {
    enum caveat caveat;
    const char *code;
    const char *message;
} caveats[] = {
    {CAVEAT_NO_FEATURES, "no_features", "None of the model's features has a value."},
    {CAVEAT_NOTHING_USABLE, "nothing_usable", "Every value that was given had to be set aside."},
    {CAVEAT_TOO_LITTLE, "too_little_input",
     "These features alone do no better than the class frequencies. Send more of the model's."},
    {CAVEAT_MISTAKEN_IDENTITY, "mistaken_identity",
     "These features are those of another enrolled person. Check the subject id."},
    {CAVEAT_ENROLLED, "subject_enrolled",
     "This person is enrolled, so the answer comes from a fit that left out all their visits."},
    {CAVEAT_NOT_CONVERGED, "not_converged",
     "The hypergraph had not settled when it reached its limit of sweeps."},
    {CAVEAT_UNSEEN_SITE, "unseen_site",
     "The model does not know this site well enough to allow for its scanners. Check the site's "
     "spelling, or enrol at least 10 people from it; they need no diagnosis."},
    {CAVEAT_AGE_OUTSIDE, "age_outside_cohort",
     "The subject is younger or older than anyone whom the model learned from, and was compared "
     "as if at the nearest of their ages."},
    {CAVEAT_ICV_IMPLAUSIBLE, "implausible_icv",
     "The head size is under half or over twice the cohort's median, and was left out. Check its "
     "unit."},
};

static void sample_add(struct name_sample *sample, const char *name)
{
    if (sample->count < MAX_WARNING_NAMES) {
        sample->names[sample->count] = name;
    }
    sample->count++;
}

static struct name_sample sample_of_bits(const struct names *names, uint64_t bits)
{
    struct name_sample sample = {0};
    for (size_t i = 0; i < names->count; i++) {
        if ((bits >> i & 1U) != 0) {
            sample_add(&sample, names->items[i]);
        }
    }
    return sample;
}

size_t count_values(const struct cells *cells)
{
    size_t count = 0;
    for (size_t i = 0; i < cells->count; i++) {
        count += !isnan(cells->values[i]);
    }
    return count;
}

struct name_sample unknown_features(const struct table *subjects, size_t row,
                                    const struct names *known)
{
    struct name_sample sample = {0};
    for (size_t i = 0; i < subjects->features.count; i++) {
        const char *name = subjects->features.items[i];
        if (!isnan(cells_get(&subjects->visits[row].features, i)) &&
            names_find(known, name) == NO_INDEX) {
            sample_add(&sample, name);
        }
    }
    return sample;
}

/* Only those of modalities that were given: a whole modality has its own warning. */
static struct name_sample missing_features(const struct prediction *prediction,
                                           const struct model_summary *summary,
                                           const struct table *subjects, size_t row)
{
    struct name_sample sample = {0};
    const char *const *name = summary->features.items;
    for (size_t modality = 0; modality < summary->modalities.count; modality++) {
        bool given = (prediction->missing_modalities >> modality & 1U) == 0;
        for (size_t i = 0; i < summary->modality_features[modality]; i++, name++) {
            if (given && isnan(cells_get(&subjects->visits[row].features,
                                         names_find(&subjects->features, *name)))) {
                sample_add(&sample, *name);
            }
        }
    }
    return sample;
}

static json_t *new_warning(const char *code, const char *message)
{
    json_t *warning = json_object();
    build_set(&warning, "code", json_string(code));
    build_set(&warning, "message", json_string(message));
    return warning;
}

static json_t *naming_warning(const char *code, const char *message,
                              const struct name_sample *sample)
{
    json_t *names = json_array();
    for (size_t i = 0; i < sample->count && i < MAX_WARNING_NAMES; i++) {
        build_append(&names, json_string(sample->names[i]));
    }
    json_t *warning = new_warning(code, message);
    build_set(&warning, "count", build_count(sample->count));
    build_set(&warning, "names", names);
    return warning;
}

static void warn_of_names(json_t **warnings, const char *code, const char *message,
                          struct name_sample sample)
{
    if (sample.count > 0) {
        build_append(warnings, naming_warning(code, message, &sample));
    }
}

static void warn_of_values(json_t **warnings, const char *code, const char *message,
                           const struct faults *faults, const struct names *features)
{
    if (faults->count == 0) {
        return;
    }
    struct name_sample sample = {.count = faults->count};
    json_t *ranges = json_array();
    _Static_assert((int)MAX_NAMED_FAULTS == (int)MAX_WARNING_NAMES, "each name has its range");
    for (size_t i = 0; i < faults->count && i < MAX_NAMED_FAULTS; i++) {
        const struct fault *fault = &faults->named[i];
        sample.names[i] = features->items[fault->feature];
        build_append(&ranges, json_pack("{s:s, s:o, s:o}", "name", sample.names[i], "expected_low",
                                        build_number(fault->low), "expected_high",
                                        build_number(fault->high)));
    }
    json_t *warning = naming_warning(code, message, &sample);
    build_set(&warning, "features", ranges);
    build_append(warnings, warning);
}

void warnings_add_faults(json_t **warnings, const struct findings *findings,
                         const struct names *features, const struct names *modalities)
{
    warn_of_names(warnings, "faulty_modalities",
                  "These modalities were set aside, as their values are unlike any in the cohort. "
                  "Check for another unit, swapped modalities or a failed segmentation.",
                  sample_of_bits(modalities, findings->faulty_modalities));
    warn_of_values(warnings, "implausible_values",
                   "These values are too far outside the cohort's range to be measurements, and "
                   "were set aside.",
                   &findings->set_aside, features);
}

static void warn_of_skill(json_t **warnings, const struct prediction *prediction,
                          const struct model_summary *summary)
{
    struct name_sample unskilled = {0};
    for (size_t channel = 0; channel <= summary->scores.count; channel++) {
        if ((prediction->unskilled >> channel & 1U) != 0) {
            sample_add(&unskilled, channel == 0 ? "diagnosis" : summary->scores.items[channel - 1]);
        }
    }
    warn_of_names(warnings, "no_skill",
                  "For these, the model did no better on held-out people than the prior: the class "
                  "frequencies, or the mean score. Do not rely on them.",
                  unskilled);
    warn_of_names(warnings, "classes_too_small",
                  "These classes have too few people to be ruled out at this level, so they are "
                  "always plausible.",
                  sample_of_bits(&summary->classes, prediction->too_small));
}

static void warn_of_input(json_t **warnings, const struct prediction *prediction,
                          const struct model_summary *summary, const struct table *subjects,
                          size_t row)
{
    const struct names *modalities = &summary->modalities;
    warnings_add_faults(warnings, &prediction->findings, &summary->features, modalities);
    warn_of_values(
        warnings, "extreme_values",
        "These values are far outside the cohort's range. They were used, as disease can do this.",
        &prediction->findings.extreme, &summary->features);
    warn_of_names(
        warnings, "unusable_modalities",
        "These modalities were left out: some class hardly has them in the cohort, so the "
        "model could learn only who was scanned. Enrol people of every class with them.",
        sample_of_bits(modalities, prediction->confounded_modalities));
    warn_of_names(
        warnings, "unseen_tool",
        "These modalities come from a tool or version that the model cannot allow for. Use "
        "the cohort's, or enrol at least 10 people measured with this one.",
        sample_of_bits(modalities, prediction->unseen_tools));
    warn_of_names(warnings, "missing_modalities", "The model has modalities that were not given.",
                  sample_of_bits(modalities,
                                 prediction->missing_modalities & ~summary->confounded_modalities));
    if (prediction->features_given < summary->features.count) {
        warn_of_names(warnings, "missing_features",
                      "Some features of the modalities that were given have no value.",
                      missing_features(prediction, summary, subjects, row));
    }
    if (prediction->features_given < count_values(&subjects->visits[row].features)) {
        warn_of_names(warnings, "unknown_features",
                      "Features that the model does not have were left out. Check their spelling.",
                      unknown_features(subjects, row, &summary->features));
    }
}

json_t *warnings_render(const struct prediction *prediction, const struct model_summary *summary,
                        const struct table *subjects, size_t row)
{
    json_t *warnings = json_array();
    for (size_t i = 0; i < sizeof caveats / sizeof *caveats; i++) {
        if ((prediction->caveats & caveats[i].caveat) != 0) {
            build_append(&warnings, new_warning(caveats[i].code, caveats[i].message));
        }
    }
    warn_of_skill(&warnings, prediction, summary);
    warn_of_input(&warnings, prediction, summary, subjects, row);
    return warnings;
}
