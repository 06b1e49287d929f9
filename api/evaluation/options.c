#include "api/evaluation/options.h"

#include <string.h>

#include "api/build.h"
#include "api/input.h"
#include "api/method.h"
#include "api/problem.h"
#include "api/question.h"

#define AT(member) offsetof(struct evaluation_options, member)

const struct setting evaluation_settings[] = {
    {"protocol", SETTING_CHOICE, AT(protocol), "none|zhu2019|liu2013", "redo a paper's experiments",
     0, 0},
    {"tables", SETTING_LIST, AT(tables), "NAME,...", "only these of the protocol's tables", 0, 0},
    {"task", SETTING_TEXT, AT(task), "CLASSES", "choose and merge, as in NC/MCI or NC/MCI-C+AD", 0,
     0},
    {"scheme", SETTING_CHOICE, AT(scheme), "k-fold|leave-one-out|leave-one-site-out",
     "who is held out together", 0, 0},
    {"folds", SETTING_WHOLE, AT(folds), "N", "default 5, or the protocol's", 2, 100},
    {"repeats", SETTING_WHOLE, AT(repeats), "N", "default 2, or the protocol's", 1, 100},
    {"seed", SETTING_WHOLE, AT(seed), "S", "of the folds (default 0)", 0, UINT32_MAX},
    {"visits", SETTING_SWITCH, AT(baseline_only), "all|baseline", "of each person", 0, 0},
    {"transduction", SETTING_SWITCH, AT(joint), "single|joint",
     "score a test fold one by one, or as a batch", 0, 0},
    {"modalities", SETTING_LIST, AT(modalities), "NAME,...", "use only these", 0, 0},
    {"test_modalities", SETTING_LIST, AT(test_modalities), "NAME,...",
     "give test visits only these", 0, 0},
    {"training_share", SETTING_NUMBER, AT(training_share), "X",
     "of the training people who stay labelled", 0.01, 1},
    {"missing_share", SETTING_NUMBER, AT(missing_share), "X", "of the scans to discard", 0, 0.9},
    {"sweeps", SETTING_LIST, AT(sweeps), "NAME,...",
     "training, missing, modalities, withheld, adjustment, energy, b-step", 0, 0},
    {"level", SETTING_NUMBER, AT(question.level), "X",
     "of plausible sets and intervals (default 0.9)", 0.5, 0.99},
    {"reference_class", SETTING_TEXT, AT(method.reference_class), "C",
     "the healthy class (default NC, CN, NL, HC, control or normal)", 0, 0},
    {"adas_cog_max", SETTING_WHOLE, AT(adas_cog_maximum), "N", "85 (default) or 70",
     ADAS_COG_11_MAXIMUM, ADAS_COG_13_MAXIMUM},
    {0},
};

static enum status read_option(struct evaluation_options *options, struct arena *arena,
                               const char *key, json_t *value, struct error *error)
{
    if (strcmp(key, "method") == 0) {
        const char *reference_class = options->method.reference_class; /* an option of its own */
        enum status status = method_read(&options->method, arena, value, error);
        options->method.reference_class = reference_class;
        return status;
    }
    const struct setting *setting = setting_find(evaluation_settings, key, error);
    if (setting == NULL) {
        size_t length = strlen(error->message);
        (void)snprintf(error->message + length, sizeof error->message - length, " and method");
        return error->status;
    }
    return setting_read(options, arena, setting, value, error);
}

enum status evaluation_read_options(struct evaluation_options *options, struct arena *arena,
                                    json_t *request, struct error *error)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (request, key, value) {
        if (read_option(options, arena, key, value, error) != STATUS_OK) {
            return error_at_key(error, key);
        }
    }
    size_t maximum = options->adas_cog_maximum;
    if (maximum > ADAS_COG_11_MAXIMUM && maximum < ADAS_COG_13_MAXIMUM) {
        error_describe(error, STATUS_INVALID, "invalid_setting", "adas_cog_max must be 70 or 85");
        return error_at_key(error, "adas_cog_max");
    }
    question_set_scales(&options->question, (int)maximum);
    return evaluation_check(options, error);
}

json_t *evaluation_render_options(const struct evaluation_options *options)
{
    struct evaluation_options shown = *options;
    shown.training_share = shown.training_share == 0.0 ? 1.0 : shown.training_share;
    shown.question.level = shown.question.level == 0.0 ? DEFAULT_LEVEL : shown.question.level;
    shown.adas_cog_maximum =
        shown.adas_cog_maximum == 0 ? ADAS_COG_13_MAXIMUM : shown.adas_cog_maximum;
    if (shown.scheme != SCHEME_K_FOLD) {
        shown.folds = 0;
        shown.repeats = 0;
    }
    json_t *object = json_object();
    for (const struct setting *setting = evaluation_settings; setting->name != NULL; setting++) {
        build_set(&object, setting->name, setting_render(&shown, setting));
    }
    build_set(&object, "method", method_render(&options->method));
    return object;
}
