#include "server/auth.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "server/clock.h"
#include "server/log.h"
#include "server/routes/routes.h"
#include "server/store/tokens.h"

void auth_make_secret(char secret[SECRET_SIZE])
{
    unsigned char bytes[SECRET_SIZE / 2];
    randombytes_buf(bytes, sizeof bytes);
    sodium_bin2hex(secret, SECRET_SIZE, bytes, sizeof bytes);
}

/* A file left from another database is replaced, not reused: its mode may be wider. */
static enum status write_token(const char *path, const char *token, struct error *error)
{
    (void)unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = file >= 0 && dprintf(file, "%s\n", token) > 0 && fsync(file) == 0;
    if (file >= 0 && close(file) != 0) {
        written = false;
    }
    if (!written) {
        return fail(error, STATUS_FAILED, "token_file", "cannot write %s: %s", path,
                    strerror(errno));
    }
    return STATUS_OK;
}

static int64_t add_admin(struct db *db, const char *origin, const char *name, const char *secret)
{
    struct arena arena = {0};
    struct token token = {.name = name, .roles = ROLE_ADMIN, .created_at = clock_now()};
    if (!tokens_find(&token, db, &arena, secret)) {
        tokens_add(db, &token, origin, secret);
    } else if (token.revoked_at != 0 || token.limited || !(token.roles & ROLE_ADMIN)) {
        log_line("%s is a token that was revoked or has fewer rights; choose another", name);
    }
    arena_free(&arena);
    return token.id;
}

enum status auth_prepare(bool *written, struct db *db, const char *token_path,
                         const char *admin_token, struct error *error)
{
    db_begin(db);
    int64_t id = admin_token ? add_admin(db, "environment", "NEURODX_ADMIN_TOKEN", admin_token) : 0;
    tokens_keep_from_environment(db, id);
    *written = !tokens_have_origin(db, "file");
    enum status status = db_outcome(db, STATUS_OK, error);
    if (status == STATUS_OK && *written) {
        char secret[SECRET_SIZE];
        auth_make_secret(secret);
        (void)add_admin(db, "file", "first start", secret);
        status = write_token(token_path, secret, error);
    }
    return db_end(db, status, error);
}

static enum status identify(struct token *out, const struct request *request, struct arena *arena,
                            struct error *error)
{
    static const char scheme[] = "Bearer ";
    const char *header = request->authorization;
    if (header == NULL || strncasecmp(header, scheme, strlen(scheme)) != 0) {
        return fail(error, STATUS_UNAUTHORIZED, "missing_token",
                    "send the header Authorization: Bearer TOKEN");
    }
    const char *secret = header + strlen(scheme);
    struct token token;
    if (!tokens_find(&token, request->db, arena, secret + strspn(secret, " "))) {
        return fail(error, STATUS_UNAUTHORIZED, "invalid_token", "the token is not known");
    }
    if (token.revoked_at != 0) {
        return fail(error, STATUS_UNAUTHORIZED, "invalid_token", "the token was revoked");
    }
    if (token.expires_at != 0 && token.expires_at <= clock_now()) {
        return fail(error, STATUS_UNAUTHORIZED, "invalid_token", "the token has expired");
    }
    *out = token;
    return STATUS_OK;
}

enum status auth_require(const struct request *request, unsigned roles, const char *action,
                         struct error *error)
{
    unsigned lacking = request->token.roles & ROLE_ADMIN ? 0 : roles & ~request->token.roles;
    if (lacking != 0) {
        return fail(error, STATUS_FORBIDDEN, "missing_role", "%s needs a token with the role %s",
                    action, role_names[__builtin_ctz(lacking)]);
    }
    return STATUS_OK;
}

bool auth_covers(const struct request *request, const char *cohort)
{
    const struct token *token = &request->token;
    return !token->limited || (cohort != NULL && names_find(&token->cohorts, cohort) != NO_INDEX);
}

enum status auth_check(struct request *request, struct error *error)
{
    const struct route *route = request->route;
    if (identify(&request->token, request, &request->arena, error) != STATUS_OK ||
        auth_require(request, route->role, "this route", error) != STATUS_OK) {
        return error->status;
    }
    if (!auth_covers(request, request->cohort_name) && !(route->flags & ROUTE_SOME_COHORTS)) {
        return fail(error, STATUS_FORBIDDEN, "cohort_not_allowed", "the token is limited to %s",
                    request->cohort_name ? "other cohorts" : "the routes of its cohorts");
    }
    const char *explain = request_query(request, "explain");
    if (explain != NULL && strcasecmp(explain, "true") == 0) {
        return auth_require(request, ROLE_READ, "an explanation names enrolled people, so it",
                            error);
    }
    return STATUS_OK;
}

enum status auth_check_again(const struct request *request, struct error *error)
{
    struct arena arena = {0};
    struct token token;
    enum status status = identify(&token, request, &arena, error);
    arena_free(&arena);
    return status;
}
