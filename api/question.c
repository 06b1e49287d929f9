#include "api/question.h"

#include <string.h>

#include "api/input.h"
#include "core/numeric.h"

/* Shares that were rounded for a table need not sum to exactly 1. */
#define SHARES_TOLERANCE 0.021

const struct setting question_settings[] = {
    {"level", SETTING_NUMBER, offsetof(struct question, level), "X",
     "of plausible sets and intervals (default 0.9)", 0.5, 0.99},
    {"prevalence", SETTING_OBJECT, offsetof(struct question, prevalence), "JSON",
     "the clinic's class frequencies: {\"NC\": 0.7, \"AD\": 0.3}", 0, 0},
    {0},
};

static enum status read_prevalence(struct question *question, struct arena *arena, json_t *shares,
                                   struct error *error)
{
    size_t count = json_object_size(shares);
    struct class_share *prevalence =
        ARENA_NEW(arena, struct class_share, smaller_size(count, MAX_CLASSES));
    bool valid = count > 0 && count <= MAX_CLASSES;
    double total = 0.0;
    void *member = json_object_iter(shares);
    for (size_t i = 0; i < count && valid && prevalence != NULL; i++) {
        prevalence[i].name = arena_text(arena, json_object_iter_key(member));
        prevalence[i].share = json_number_value(json_object_iter_value(member));
        valid = prevalence[i].share > 0.0;
        total += prevalence[i].share;
        member = json_object_iter_next(shares, member);
    }
    if (arena->failed) {
        return fail_memory(error);
    }
    if (!json_is_null(shares) && !(valid && fabs(total - 1.0) < SHARES_TOLERANCE)) {
        return fail(
            error, STATUS_INVALID, "invalid_setting",
            "prevalence must give each class a share above 0, and the shares must sum to 1");
    }
    question->prevalence = prevalence;
    question->prevalence_count = count;
    return STATUS_OK;
}

enum status question_read(struct question *question, struct arena *arena, const char *name,
                          json_t *value, struct error *error)
{
    const struct setting *setting = setting_find(question_settings, name, error);
    if (setting == NULL) {
        return error->status;
    }
    return setting->type == SETTING_OBJECT ? read_prevalence(question, arena, value, error)
                                           : setting_read(question, arena, setting, value, error);
}

enum status question_check_prevalence(const struct question *question, const struct names *classes,
                                      struct error *error)
{
    bool listed[MAX_CLASSES] = {0};
    bool split =
        names_find(classes, "MCI-C") != NO_INDEX && names_find(classes, "MCI-NC") != NO_INDEX;
    size_t either = split ? names_find(classes, "MCI") : NO_INDEX;
    for (size_t i = 0; i < question->prevalence_count; i++) {
        size_t label = names_find(classes, question->prevalence[i].name);
        if (label == NO_INDEX || label == either) {
            return fail(error, STATUS_INVALID, "invalid_setting",
                        "prevalence names \"%.100s\", which is not one of the classes",
                        question->prevalence[i].name);
        }
        listed[label] = true;
    }
    for (size_t label = 0; label < classes->count && question->prevalence_count > 0; label++) {
        if (!listed[label] && label != either) {
            return fail(error, STATUS_INVALID, "invalid_setting",
                        "prevalence lacks the class \"%s\"", classes->items[label]);
        }
    }
    return STATUS_OK;
}

/* A maximum of 70 is chosen, but 85 is the default and does not say which version was given. */
void question_set_scales(struct question *question, int adas_cog_maximum)
{
    static const struct score_scale scales[] = {
        {"adas_cog", "ADAS-Cog 11", 0.0, ADAS_COG_11_MAXIMUM},
        {"mmse", "MMSE", 0.0, MMSE_MAXIMUM},
        {"adas_cog_11", "ADAS-Cog 11", 0.0, ADAS_COG_11_MAXIMUM},
        {"adas_cog_13", "ADAS-Cog 13", 0.0, ADAS_COG_13_MAXIMUM},
        {"adas_cog", "ADAS-Cog", 0.0, ADAS_COG_13_MAXIMUM},
    };
    question->scales = adas_cog_maximum == ADAS_COG_11_MAXIMUM ? scales : scales + 1;
    question->scale_count = sizeof scales / sizeof *scales - 1;
}
