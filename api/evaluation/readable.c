/* The report as text: what was evaluated, then the tables, then how to read them. */
#include <stdlib.h>

#include "api/evaluation/options.h"
#include "api/evaluation/report.h"
#include "api/evaluation/views.h"
#include "api/method.h"
#include "api/render.h"

static void write_count(FILE *stream, const char *heading, size_t count, const char *what)
{
    if (count > 0) {
        (void)fprintf(stream, "%-12s%zu %s\n", heading, count, what);
    }
}

static void write_cohort(FILE *stream, const struct evaluation *evaluation)
{
    const struct sample *sample = evaluation->trials[0]->sample;
    const struct conversion *conversion = &evaluation->conversion;
    (void)fprintf(stream, "\nCohort      %zu people, %zu visits\n", sample->people, sample->count);
    for (size_t label = 0; label < sample->classes.count; label++) {
        (void)fprintf(stream, "%s%s %zu%s", label == 0 ? "Classes     " : ", ",
                      sample->classes.items[label], sample->class_people[label],
                      label + 1 == sample->classes.count ? " (people)\n" : "");
    }
    if (conversion->applied || conversion->converting + conversion->stable > 0) {
        (void)fprintf(stream,
                      "Conversion  %sin %zu months, MCI visits are %zu MCI-C, %zu MCI-NC and %zu "
                      "undecided\n",
                      conversion->applied ? "" : "not applied; ", conversion->horizon_months,
                      conversion->converting, conversion->stable, conversion->undecided);
    }
    write_count(stream, "Either", sample->either_visits,
                "visits are MCI of unknown subtype, and count in no class's metrics");
    write_count(stream, "Left out", sample->without_features, "visits without features");
    write_count(stream, "Left out", sample->after_baseline, "visits after the baseline");
    write_count(stream, "Left out", sample->outside_task, "visits of other classes");
}

/* The settings that are not at their defaults. */
static bool write_changes(FILE *stream, json_t *settings, json_t *defaults, size_t *written)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, key, value) {
        if (json_equal(value, json_object_get(defaults, key))) {
            continue;
        }
        char *text = json_dumps(value, RENDER_FLAGS | JSON_ENCODE_ANY);
        if (text == NULL) {
            return false;
        }
        (void)fprintf(stream, "%s%s %s", (*written)++ == 0 ? "Settings    " : ", ", key,
                      json_is_string(value) ? json_string_value(value) : text);
        free(text);
    }
    return settings != NULL && defaults != NULL;
}

static bool write_design(FILE *stream, const struct evaluation *evaluation)
{
    const struct trial *trial = evaluation->trials[0];
    (void)fprintf(stream, "Design      %zu x %zu folds, split by %s, tuned inside each\n",
                  trial->repeats, trial->folds,
                  trial->condition.scheme == SCHEME_SITE ? "site" : "person");
    struct evaluation_options plain = {.folds = trial->folds, .repeats = trial->repeats};
    struct evaluation_options given = evaluation->options;
    if (given.scheme != SCHEME_K_FOLD) {
        plain = (struct evaluation_options){0};
    }
    json_t *all[] = {evaluation_render_options(&given), evaluation_render_options(&plain),
                     method_render(&evaluation->options.method), method_render(&plain.method)};
    json_object_del(all[0], "method");
    size_t written = 0;
    bool complete = write_changes(stream, all[0], all[1], &written) &&
                    write_changes(stream, all[2], all[3], &written);
    (void)fputs(written > 0 ? "\n" : "", stream);
    for (size_t i = 0; i < sizeof all / sizeof(json_t *); i++) {
        json_decref(all[i]);
    }
    return complete;
}

static void write_skill(FILE *stream, const struct trial *trial, size_t arm)
{
    (void)fprintf(stream, "\nDoes the %s engine beat the prior, person by person, at p < 0.05?\n",
                  arm_name(arm));
    for (size_t channel = trial->classes == 0; channel <= trial->scores; channel++) {
        (void)fprintf(stream, "  %s: %s\n",
                      channel == 0 ? "diagnosis" : trial->sample->scores.items[channel - 1],
                      result_shows_skill(trial, arm, channel) ? "yes" : "no skill was shown");
    }
}

static void write_main_trial(struct printout *page, const struct trial *trial)
{
    struct line lines[ARM_COUNT];
    const char *group = "";
    for (size_t arm = 0; arm < ARM_COUNT; arm++) {
        lines[arm] = (struct line){group, arm_name(arm), trial, arm};
    }
    struct exhibit engines = {"", "Engines", VIEW_UNCERTAINTY, lines, ARM_COUNT};
    view_exhibit(page, &engines);
    if (trial->classes > 0) {
        view_exhibit(page,
                     &(struct exhibit){"", "Each class against the rest", VIEW_CLASSES, lines, 1});
        view_exhibit(page, &(struct exhibit){"", "Confusion, in % of each true class",
                                             VIEW_CONFUSION, lines, 1});
        view_calibration(page, lines);
    }
    view_pairs(page, &engines);
}

static void write_key(FILE *stream, const struct trial *trial)
{
    (void)fputs("\nBrackets hold 95% intervals over people. p is Nadeau and Bengio's corrected "
                "paired test,\nagainst the first row of its group. linear is the baseline; prior "
                "answers with the\ntraining fold's class shares and mean scores.\n",
                stream);
    (void)fputs("Coverage, set size and width are over the answers that were given.\n", stream);
    if (trial->classes == 2) {
        (void)fprintf(stream, "SEN and SPEC take %s as positive.\n",
                      trial->sample->classes.items[1]);
    } else if (trial->classes > 2) {
        (void)fputs(
            "SEN, SPEC and AUC are means over the classes; of two, the second is positive.\n",
            stream);
    }
}

bool evaluation_write(FILE *stream, const struct evaluation *evaluation)
{
    const struct trial *trial = evaluation->trials[0];
    struct printout page = {.stream = stream};
    (void)fputs(EVALUATION_NOTICE "\n", stream);
    if (evaluation->simulated) {
        (void)fputs("SIMULATED DATA: these results say nothing about accuracy on patients.\n",
                    stream);
    }
    write_cohort(stream, evaluation);
    bool complete = write_design(stream, evaluation);
    for (size_t i = 0; i < evaluation->notes.count; i++) {
        (void)fprintf(stream, "Note        %s\n", evaluation->notes.items[i]);
    }
    write_skill(stream, trial, evaluation->headline);
    if (evaluation->options.protocol == PROTOCOL_NONE) {
        write_main_trial(&page, trial);
    }
    for (size_t i = 0; i < evaluation->exhibit_count; i++) {
        view_exhibit(&page, &evaluation->exhibits[i]);
    }
    write_key(stream, trial);
    return complete && !page.table.failed;
}
