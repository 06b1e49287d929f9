#include "api/method.h"

#include <string.h>

#include "api/build.h"
#include "api/input.h"
#include "api/problem.h"
#include "core/hypergraph/hypergraph.h"

#define AT(member) offsetof(struct method, member)

/* The hyperparameters come first, in the order of their bits in `fixed`. */
const struct setting method_settings[] = {
    {"neighbours", SETTING_WHOLE, AT(values.neighbours), "K",
     "fix the graph's k, which is otherwise searched", 1, MAX_NEIGHBOURS},
    {"beta", SETTING_NUMBER, AT(values.beta), "X", "fix the weight of the labels", 0, 1000},
    {"gamma", SETTING_NUMBER, AT(values.gamma), "X", "fix the weight of the hyperedges", 0, 1000},
    {"delta", SETTING_NUMBER, AT(values.delta), "X", "fix the weight of the scores", 0, 1000},
    {"xi", SETTING_NUMBER, AT(values.xi), "X", "fix the threshold of a hyperedge", 0, 10},
    {"grid", SETTING_SWITCH, AT(paper_grid), "short|paper", "the values that are searched", 0, 0},
    {"graph", SETTING_CHOICE, AT(graph), "dynamic|static|simple", "the kind of graph", 0, 0},
    {"metric", SETTING_SWITCH, AT(without_metric), "on|off", "the graph's learned metric", 0, 0},
    {"learning", SETTING_CHOICE, AT(learning), "joint|labels|scores", "what is learned", 0, 0},
    {"mbk", SETTING_SWITCH, AT(mbk_as_printed), "repaired|printed", "MBK's B- and M-steps", 0, 0},
    {"grouping", SETTING_CHOICE, AT(grouping), "feature|modality|region",
     "what MBK takes for one biomarker", 0, 0},
    {"groups", SETTING_OBJECT, AT(group_members), "JSON",
     "named biomarkers: {\"name\": [\"mri:a\", \"pet:b\"]}", 0, 0},
    {"covariates", SETTING_CHOICE, AT(covariates), "use|adjust|ignore",
     "age, sex and head size: adjust for them and weigh them as risks", 0, 0},
    {"harmonise", SETTING_SWITCH, AT(without_harmonising), "on|off",
     "remove the effects of sites and tools' versions", 0, 0},
    {"conversion", SETTING_CHOICE, AT(conversion.mode), "auto|on|off",
     "derive MCI-C and MCI-NC from later visits", 0, 0},
    {"horizon_months", SETTING_WHOLE, AT(conversion.horizon_months), "N",
     "within which MCI-C converts (default 36)", 1, 600},
    {0},
};

static enum status malformed_groups(struct error *error)
{
    return fail(error, STATUS_INVALID, "invalid_setting",
                "groups must be an object of arrays of features, as in {\"name\": [\"mri:a\"]}");
}

static enum status read_group(struct group_member *members, struct names *seen, struct arena *arena,
                              const char *name, json_t *features, struct error *error)
{
    const char *group = arena_text(arena, name);
    enum status status = json_array_size(features) == 0 ? malformed_groups(error)
                                                        : input_check_name(name, "a group", error);
    for (size_t i = 0; status == STATUS_OK && i < json_array_size(features); i++) {
        const char *feature = json_string_value(json_array_get(features, i));
        if (feature == NULL) {
            return malformed_groups(error);
        }
        if (input_check_name(feature, "a feature", error) != STATUS_OK) {
            return error->status;
        }
        if (names_find(seen, feature) != NO_INDEX) {
            return fail(error, STATUS_INVALID, "invalid_setting", "groups has \"%s\" twice",
                        feature);
        }
        size_t index = names_add(seen, arena, feature);
        if (arena->failed) {
            return fail_memory(error);
        }
        members[index] = (struct group_member){seen->items[index], group};
    }
    return status;
}

static enum status read_groups(struct method *method, struct arena *arena, json_t *groups,
                               struct error *error)
{
    const char *name = NULL;
    json_t *features = NULL;
    size_t count = 0;
    json_object_foreach (groups, name, features) {
        count += json_array_size(features);
    }
    if ((!json_is_object(groups) && !json_is_null(groups)) || count > MAX_FEATURES) {
        return malformed_groups(error);
    }
    struct group_member *members = ARENA_NEW(arena, struct group_member, count);
    struct names seen = {0};
    json_object_foreach (groups, name, features) {
        if (read_group(members, &seen, arena, name, features, error) != STATUS_OK) {
            return error->status;
        }
    }
    method->group_members = members;
    method->group_member_count = count;
    return STATUS_OK;
}

enum status method_read(struct method *method, struct arena *arena, json_t *patch,
                        struct error *error)
{
    if (json_is_null(patch)) {
        *method = (struct method){0};
    } else if (!json_is_object(patch)) {
        return fail(error, STATUS_INVALID, "invalid_setting",
                    "method must be an object of settings, or null for the defaults");
    }
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (patch, key, value) {
        const struct setting *setting = setting_find(method_settings, key, error);
        if (setting == NULL ||
            (setting->type == SETTING_OBJECT
                 ? read_groups(method, arena, value, error)
                 : setting_read(method, arena, setting, value, error)) != STATUS_OK) {
            return error_at_key(error, key);
        }
        if (setting - method_settings < HYPERPARAMETER_COUNT) {
            unsigned bit = 1U << (setting - method_settings);
            method->fixed = json_is_null(value) ? method->fixed & ~bit : method->fixed | bit;
        }
    }
    return STATUS_OK;
}

enum status method_load(struct method *out, struct arena *arena, const char *text,
                        struct error *error)
{
    *out = (struct method){0};
    json_t *stored = text == NULL ? json_null() : json_loads(text, 0, NULL);
    enum status status =
        stored == NULL ? fail_memory(error) : method_read(out, arena, stored, error);
    json_decref(stored);
    return status;
}

/* A group's members are adjacent. */
static json_t *render_groups(const struct method *method)
{
    const struct group_member *members = method->group_members;
    json_t *groups = json_object();
    for (size_t start = 0, end = 0; start < method->group_member_count; start = end) {
        json_t *features = json_array();
        while (end < method->group_member_count &&
               strcmp(members[end].group, members[start].group) == 0) {
            build_append(&features, json_string(members[end++].feature));
        }
        build_set(&groups, members[start].group, features);
    }
    return groups;
}

json_t *method_render(const struct method *method)
{
    struct method shown = *method;
    if (shown.conversion.horizon_months == 0) {
        shown.conversion.horizon_months = DEFAULT_HORIZON_MONTHS;
    }
    json_t *object = json_object();
    for (size_t i = 0; method_settings[i].name != NULL; i++) {
        const struct setting *setting = &method_settings[i];
        json_t *value = json_null();
        if (setting->type == SETTING_OBJECT) {
            value = render_groups(method);
        } else if (i >= HYPERPARAMETER_COUNT || (method->fixed >> i & 1U) != 0) {
            value = setting_render(&shown, setting);
        }
        build_set(&object, setting->name, value);
    }
    return object;
}

json_t *method_render_conversion(const struct conversion *conversion)
{
    return json_pack("{s:b, s:o, s:o, s:o, s:o}", "applied", conversion->applied, "horizon_months",
                     build_count(conversion->horizon_months), "converting_visits",
                     build_count(conversion->converting), "stable_visits",
                     build_count(conversion->stable), "undecided_visits",
                     build_count(conversion->undecided));
}
