/* A prediction in words, the same for every form of report. */
#ifndef API_REPORTS_REPORT_H
#define API_REPORTS_REPORT_H

#include "api/dicom/identity.h"
#include "api/text.h"
#include "core/table.h"

#define REPORT_TITLE "Diagnostic estimate from imaging"
#define REPORT_DISCLAIMER "For research and decision support. Not a cleared medical device."
#define REPORT_NOT_A_TEST "Estimated from imaging; no test was administered"

enum {
    MAX_REPORT_REGIONS = 8,
    MAX_REPORT_WARNINGS = 32
};

struct report_class {
    const char *name;
    double percent;
    bool is_plausible;
};

/* A bound that is not known is NaN. */
struct report_score {
    const char *name;  /* "mmse" */
    const char *title; /* "Estimated MMSE" */
    double estimate;
    double low;
    double high;
    double minimum;
    double maximum;
};

struct report_region {
    const char *title;
    const char *modality;
    const char *unit; /* or "" */
    double value;
    double z;
    double centile;
};

/* What a report is made from. The report borrows all of it. */
struct report_source {
    const char *version; /* of this program */
    const char *cohort;
    const char *subject_id;          /* or NULL */
    const struct identity *identity; /* all absent, if none was given */
    json_t *prediction;
    json_t *input;           /* the subject that was scored; its features are not needed */
    json_t *explanation;     /* or NULL */
    const char *unexplained; /* why, if one was sought */
};

/* Text that does not apply is NULL. */
struct report {
    struct report_source source;
    const char *id;
    const char *created_at;
    const char *visit;
    const char *date;
    const char *demographics; /* "74, F" */
    const char *model;        /* "cohort clinic, model 3, engine fused" */
    bool abstained;
    double level; /* of the intervals, in percent; or NaN */

    const char *headline;
    const char *plausible;
    const char *totals; /* of classes that are split */
    const char *assumptions;
    const char *coverage;    /* how much of the model's input was supplied */
    const char *replaced_id; /* of the earlier prediction */
    const char *replacement;

    struct report_class classes[MAX_CLASSES]; /* by falling probability */
    size_t class_count;
    struct report_score scores[MAX_SCORES];
    size_t score_count;
    struct report_region regions[MAX_REPORT_REGIONS]; /* by falling effect on the result */
    size_t region_count;
    const char *reference_class;
    const char *warnings[MAX_REPORT_WARNINGS];
    size_t warning_count;
};

/* New text goes to `arena`. */
MUST_USE enum status report_compose(struct report *out, struct arena *arena,
                                    const struct report_source *source, struct error *error);

/* A whole percentage that never claims certainty: "<1%", "46%" or ">99%". */
const char *report_percent(struct arena *arena, double percent);

/* To one decimal: "−1.8", "+0.2", or "0.0", which has no sign. */
const char *report_signed(struct arena *arena, double value);

/* Formats into `arena`. If memory runs out, which the arena remembers, it gives "". */
const char *report_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
