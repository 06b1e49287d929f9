#include "core/model/background.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/numeric.h"

enum {
    TOOL_KEY_SIZE = 1024
};

/* No adult's head is this many times the median, or this many times smaller. */
#define ICV_FACTOR 2.0

static bool names_a_tool(const struct source *source)
{
    return source->tool != NULL || source->version != NULL;
}

/* Returns `key`, or NULL if the source names no tool. */
static const char *tool_key(char key[TOOL_KEY_SIZE], const struct source *source)
{
    if (!names_a_tool(source)) {
        return NULL;
    }
    (void)snprintf(key, TOOL_KEY_SIZE, "%s\t%s\t%s", source->modality,
                   source->tool == NULL ? "" : source->tool,
                   source->version == NULL ? "" : source->version);
    return key;
}

/* A visit has one site, and a tool for each source. Any may be unnamed. */
static size_t batch_count(const struct visit *visit, enum batch_kind kind)
{
    return kind == BATCH_SITE ? 1 : visit->source_count;
}

static const char *batch_name(char key[TOOL_KEY_SIZE], const struct visit *visit,
                              enum batch_kind kind, size_t index)
{
    return kind == BATCH_SITE ? visit->site : tool_key(key, &visit->sources[index]);
}

/* A failure stays on the arena. */
static void list_batches(struct names *seen, struct arena *arena, enum batch_kind kind,
                         const struct visit *visit)
{
    for (size_t i = 0; i < batch_count(visit, kind); i++) {
        char key[TOOL_KEY_SIZE];
        const char *name = batch_name(key, visit, kind, i);
        if (name != NULL) {
            (void)names_add(seen, arena, name);
        }
    }
}

/* `last_person` holds, for each name, the person who was last counted under it. */
static void count_person(struct roster *roster, const char **last_person, enum batch_kind kind,
                         const struct visit *visit)
{
    for (size_t i = 0; i < batch_count(visit, kind); i++) {
        char key[TOOL_KEY_SIZE];
        const char *name = batch_name(key, visit, kind, i);
        if (name != NULL) {
            size_t index = names_find(&roster->names, name);
            const char *last = last_person[index];
            roster->people[index] += last == NULL || strcmp(last, visit->subject_id) != 0;
            last_person[index] = visit->subject_id;
        }
    }
}

static bool build_roster(struct roster *roster, struct arena *arena, enum batch_kind kind,
                         const struct table *cohort, const size_t *rows, size_t count)
{
    struct arena scratch = {0};
    struct names seen = {0};
    for (size_t row = 0; row < count; row++) {
        list_batches(&seen, &scratch, kind, &cohort->visits[rows[row]]);
    }
    names_add_sorted(&roster->names, arena, seen.items, seen.count);
    roster->people = ARENA_NEW(arena, size_t, roster->names.count);
    roster->batch = ARENA_NEW(arena, uint16_t, roster->names.count);
    const char **last_person = ARENA_NEW(&scratch, const char *, roster->names.count);
    bool succeeded = !scratch.failed && !arena->failed;
    for (size_t row = 0; row < count && succeeded; row++) {
        count_person(roster, last_person, kind, &cohort->visits[rows[row]]);
    }
    for (size_t i = 0; i < roster->names.count && succeeded; i++) {
        if (roster->people[i] >= MIN_BATCH_PEOPLE && roster->batches < MAX_BATCHES) {
            roster->batches++;
            roster->batch[i] = (uint16_t)roster->batches;
        }
    }
    arena_free(&scratch);
    return succeeded;
}

/* The ages at which the model has been told the answer. Young volunteers without a diagnosis do not
 * widen it: what was learned of the old would be extrapolated to them. */
static void measure_ages(struct background *out, const struct table *cohort, const size_t *rows,
                         size_t count)
{
    size_t best = 0;
    for (size_t row = 0; row < count; row++) {
        const struct visit *visit = &cohort->visits[rows[row]];
        size_t standing = visit->diagnosis != NULL ? 2 : 0;
        for (size_t score = 0; score < cohort->scores.count && standing == 0; score++) {
            standing = !isnan(cells_get(&visit->scores, score));
        }
        if (!isnan(visit->age) && standing >= best) {
            out->age_low = fmin(standing > best ? NAN : out->age_low, visit->age);
            out->age_high = fmax(standing > best ? NAN : out->age_high, visit->age);
            best = standing;
        }
    }
}

bool background_build(struct background *out, struct arena *arena, const struct table *cohort,
                      const size_t *rows, size_t count, const struct names *modalities)
{
    struct arena scratch = {0};
    struct ranked *sizes = ARENA_NEW(&scratch, struct ranked, 2 * count);
    *out = (struct background){.age_low = NAN, .age_high = NAN, .typical_icv = NAN};
    measure_ages(out, cohort, rows, count);
    size_t measured = 0;
    for (size_t row = 0; row < count && sizes != NULL; row++) {
        const struct visit *visit = &cohort->visits[rows[row]];
        sizes[measured].value = visit->icv;
        measured += !isnan(visit->icv);
        for (const struct source *source = visit->sources;
             source < visit->sources + visit->source_count; source++) {
            size_t modality = names_find(modalities, source->modality);
            if (modality != NO_INDEX && names_a_tool(source)) {
                out->stated_tools |= UINT64_C(1) << modality;
            }
        }
    }
    if (measured > 0) {
        sort_ranked(sizes, sizes + count, measured);
        out->typical_icv = sizes[measured / 2].value;
    }
    bool succeeded = !scratch.failed;
    arena_free(&scratch);
    for (enum batch_kind kind = 0; kind < BATCH_KINDS && succeeded; kind++) {
        succeeded = build_roster(&out->rosters[kind], arena, kind, cohort, rows, count);
    }
    return succeeded;
}

/* A name that is the cohort's only one is familiar however few have it. */
static bool find_batch(uint16_t *batch, const struct roster *roster, const char *name)
{
    size_t index = names_find(&roster->names, name);
    *batch = index == NO_INDEX ? 0 : roster->batch[index];
    return *batch > 0 || (index != NO_INDEX && roster->names.count == 1);
}

static void read_batches(struct circumstances *out, struct prediction *notes,
                         const struct background *background, const struct visit *visit,
                         const struct names *modalities)
{
    const struct roster *sites = &background->rosters[BATCH_SITE];
    if (visit->site != NULL && !find_batch(&out->site, sites, visit->site) &&
        sites->names.count > 0) {
        notes->caveats |= CAVEAT_UNSEEN_SITE;
    }
    for (size_t i = 0; i < visit->source_count && background->stated_tools != 0; i++) {
        char key[TOOL_KEY_SIZE];
        size_t modality = names_find(modalities, visit->sources[i].modality);
        if (modality != NO_INDEX && tool_key(key, &visit->sources[i]) != NULL &&
            !find_batch(&out->tools[modality], &background->rosters[BATCH_TOOL], key)) {
            notes->unseen_tools |= background->stated_tools & (UINT64_C(1) << modality);
        }
    }
}

void background_read(struct circumstances *out, struct prediction *notes,
                     const struct background *background, const struct visit *visit,
                     const struct names *modalities)
{
    *out = (struct circumstances){
        .covariates = {[COVARIATE_AGE] = visit->age,
                       [COVARIATE_SEX] =
                           visit->sex == SEX_UNKNOWN ? NAN : (double)(visit->sex == SEX_MALE),
                       [COVARIATE_ICV] = visit->icv,
                       [COVARIATE_EDUCATION] = visit->education}};
    if (visit->age < background->age_low || visit->age > background->age_high) {
        out->covariates[COVARIATE_AGE] =
            clamp(visit->age, background->age_low, background->age_high);
        notes->caveats |= CAVEAT_AGE_OUTSIDE;
    }
    if (visit->icv < background->typical_icv / ICV_FACTOR ||
        visit->icv > background->typical_icv * ICV_FACTOR) {
        out->covariates[COVARIATE_ICV] = NAN;
        notes->caveats |= CAVEAT_ICV_IMPLAUSIBLE;
    }
    read_batches(out, notes, background, visit, modalities);
}

void background_archive(struct archive *archive, struct background *background)
{
    for (struct roster *roster = background->rosters; roster < background->rosters + BATCH_KINDS;
         roster++) {
        archive_names(archive, "roster.names", &roster->names);
        ARCHIVE_ARRAY(archive, "roster.people", roster->people, roster->names.count);
        ARCHIVE_ARRAY(archive, "roster.batch", roster->batch, roster->names.count);
        ARCHIVE_VALUE(archive, "roster.batches", roster->batches);
    }
    ARCHIVE_VALUE(archive, "background.stated_tools", background->stated_tools);
    ARCHIVE_VALUE(archive, "background.age_low", background->age_low);
    ARCHIVE_VALUE(archive, "background.age_high", background->age_high);
    ARCHIVE_VALUE(archive, "background.typical_icv", background->typical_icv);
}
