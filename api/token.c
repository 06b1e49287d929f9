#include "api/token.h"

#include <string.h>

#include "api/build.h"
#include "api/cohort.h"
#include "api/problem.h"
#include "api/render.h"
#include "api/settings.h"
#include "api/timestamp.h"

const char *const role_names[ROLE_COUNT] = {"read", "predict", "enrol", "monitor", "admin"};

struct wish {
    const char *name;
    struct names roles;
    struct names cohorts;
    const char *expires_at;
};

static const struct setting members[] = {
    {.name = "name", .type = SETTING_TEXT, .offset = offsetof(struct wish, name)},
    {.name = "roles", .type = SETTING_LIST, .offset = offsetof(struct wish, roles)},
    {.name = "cohorts", .type = SETTING_LIST, .offset = offsetof(struct wish, cohorts)},
    {.name = "expires_at", .type = SETTING_TEXT, .offset = offsetof(struct wish, expires_at)},
    {0}};

static enum status refuse(struct error *error, const char *key, const char *rule)
{
    error_describe(error, STATUS_INVALID, "invalid_setting", "%s %s", key, rule);
    return error_at_key(error, key);
}

/* 0 if a name is not a role's. */
static unsigned roles_named(const struct names *names)
{
    unsigned roles = 0;
    size_t found = 0;
    for (unsigned i = 0; i < ROLE_COUNT; i++) {
        if (names_find(names, role_names[i]) != NO_INDEX) {
            roles |= 1U << i;
            found++;
        }
    }
    return found == names->count ? roles : 0;
}

static enum status check(struct token *token, const char *expiry, struct error *error)
{
    if (token->name == NULL) {
        return refuse(error, "name", "must say who or what will hold the token");
    }
    if (token->roles == 0) {
        return refuse(error, "roles", "must list some of read, predict, enrol, monitor and admin");
    }
    if (token->limited && token->cohorts.count == 0) {
        return refuse(error, "cohorts", "must name a cohort; for all of them, leave it out");
    }
    for (size_t i = 0; i < token->cohorts.count; i++) {
        if (cohort_check_name(token->cohorts.items[i], error) != STATUS_OK) {
            return error_at_key(error, "cohorts");
        }
    }
    if (expiry != NULL &&
        (!timestamp_parse(&token->expires_at, expiry) || token->expires_at <= token->created_at)) {
        return refuse(error, "expires_at",
                      "must be a date or time to come, such as 2040-05-01 or 2040-05-01T09:30:00Z");
    }
    return STATUS_OK;
}

enum status token_read(struct token *out, struct arena *arena, json_t *json, int64_t now,
                       struct error *error)
{
    struct wish wish = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json, key, value) {
        const struct setting *member = setting_find(members, key, error);
        if (member == NULL || setting_read(&wish, arena, member, value, error) != STATUS_OK) {
            return error_at_key(error, key);
        }
    }
    *out = (struct token){.name = wish.name,
                          .roles = roles_named(&wish.roles),
                          .limited = json_is_array(json_object_get(json, "cohorts")),
                          .cohorts = wish.cohorts,
                          .created_at = now};
    return check(out, wish.expires_at, error);
}

json_t *token_render(const struct token *token)
{
    json_t *roles = json_array();
    for (unsigned i = 0; i < ROLE_COUNT; i++) {
        if (token->roles & 1U << i) {
            build_append(&roles, json_string(role_names[i]));
        }
    }
    json_t *json = json_pack("{s:I, s:s}", "id", (json_int_t)token->id, "name", token->name);
    build_set(&json, "roles", roles);
    build_set(&json, "cohorts", token->limited ? render_names(&token->cohorts) : json_null());
    build_set(&json, "created_at", timestamp_render(token->created_at));
    build_set(&json, "expires_at", timestamp_render(token->expires_at));
    build_set(&json, "revoked_at", timestamp_render(token->revoked_at));
    return json;
}
