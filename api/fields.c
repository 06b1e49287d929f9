#include "api/fields.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "api/input.h"
#include "api/text.h"

enum {
    KEY_BYTES = 24
};

const char *const field_names[FIELD_COUNT] = {
    "subject_id", "visit", "date",     "diagnosis", "age",    "sex",      "education", "icv",
    "site",       "mmse",  "adas_cog", "excluded",  "scores", "features", "sources",
};

const char *const source_part_names[SOURCE_PARTS] = {"tool", "version", "atlas",
                                                     "unit", "tracer",  "reference"};

/* Refused with the name to use, unless a table's dialect or mapping reads them. */
static const struct {
    const char *key;
    enum field field;
} synonyms[] = {
    {"subject", FIELD_SUBJECT_ID},   {"participantid", FIELD_SUBJECT_ID},
    {"patientid", FIELD_SUBJECT_ID}, {"viscode", FIELD_VISIT},
    {"dx", FIELD_DIAGNOSIS},         {"label", FIELD_DIAGNOSIS},
    {"gender", FIELD_SEX},           {"mmsescore", FIELD_MMSE},
    {"mmsetotal", FIELD_MMSE},       {"adas", FIELD_ADAS_COG},
    {"adas11", FIELD_ADAS_COG},      {"adas13", FIELD_ADAS_COG},
    {"adascog11", FIELD_ADAS_COG},   {"adascog13", FIELD_ADAS_COG},
};

/* The name in lower case without spaces or punctuation, cut at a length that no field reaches. */
static void make_key(char key[KEY_BYTES], const char *name)
{
    size_t length = 0;
    for (; *name != '\0' && length + 1 < KEY_BYTES; name++) {
        unsigned char letter = (unsigned char)*name;
        if (strchr(" _-.", letter) == NULL) {
            key[length++] = (char)tolower(letter);
        }
    }
    key[length] = '\0';
}

enum field field_find(const char *name)
{
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (strcmp(name, field_names[field]) == 0) {
            return field;
        }
    }
    char key[KEY_BYTES];
    make_key(key, name);
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        char wanted[KEY_BYTES];
        make_key(wanted, field_names[field]);
        if (strcmp(key, wanted) == 0) {
            return field;
        }
    }
    return FIELD_NONE;
}

/* One letter added, dropped, changed, or swapped with the next. A change counts only in a longer
 * word, and the first letter must stand: `side` is no slip for `site`, nor `page` for `age`. */
static bool is_slip(const char *typed, const char *wanted)
{
    size_t same = 0;
    while (typed[same] != '\0' && typed[same] == wanted[same]) {
        same++;
    }
    bool is_long = strlen(wanted) > 4;
    if (same == 0) {
        return false;
    }
    typed += same;
    wanted += same;
    if (*typed == '\0' || *wanted == '\0') {
        return strlen(typed) + strlen(wanted) == 1;
    }
    bool swapped = typed[0] == wanted[1] && typed[1] == wanted[0];
    return strcmp(typed + 1, wanted) == 0 || strcmp(typed, wanted + 1) == 0 ||
           (is_long && strcmp(typed + 1, wanted + 1) == 0) ||
           (swapped && strcmp(typed + 2, wanted + 2) == 0);
}

static enum field find_synonym(const char *key)
{
    for (size_t i = 0; i < sizeof synonyms / sizeof *synonyms; i++) {
        if (strcmp(key, synonyms[i].key) == 0) {
            return synonyms[i].field;
        }
    }
    return FIELD_NONE;
}

bool field_is_misspelt(const char *name, const char *wanted)
{
    char key[KEY_BYTES] = {0};
    char wanted_key[KEY_BYTES] = {0};
    make_key(key, name);
    make_key(wanted_key, wanted);
    return is_slip(key, wanted_key);
}

enum field field_resembled(const char *name)
{
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (field_is_misspelt(name, field_names[field])) {
            return field;
        }
    }
    char key[KEY_BYTES];
    make_key(key, name);
    return find_synonym(key);
}

bool field_is_number(enum field field)
{
    return field == FIELD_AGE || field == FIELD_EDUCATION || field == FIELD_ICV;
}

bool field_is_scale(enum field field)
{
    return field == FIELD_MMSE || field == FIELD_ADAS_COG;
}

bool field_is_outcome(enum field field)
{
    return field == FIELD_DIAGNOSIS || field_is_scale(field) || field == FIELD_SCORES;
}

const char *field_text(const struct visit *visit, enum field field)
{
    static const char *const sexes[] = {[SEX_UNKNOWN] = NULL, [SEX_FEMALE] = "F", [SEX_MALE] = "M"};
    switch (field) {
    case FIELD_SUBJECT_ID:
        return visit->subject_id;
    case FIELD_VISIT:
        return visit->name;
    case FIELD_DATE:
        return visit->date;
    case FIELD_DIAGNOSIS:
        return visit->diagnosis;
    case FIELD_SEX:
        return sexes[visit->sex];
    case FIELD_SITE:
        return visit->site;
    default:
        return NULL;
    }
}

double field_number(const struct visit *visit, enum field field)
{
    switch (field) {
    case FIELD_AGE:
        return visit->age;
    case FIELD_EDUCATION:
        return visit->education;
    case FIELD_ICV:
        return visit->icv;
    default:
        return NAN;
    }
}

const char *field_score_name(const char *score)
{
    char key[KEY_BYTES];
    make_key(key, score);
    if (text_has_word("adas11 adascog11", key)) {
        return "adas_cog_11";
    }
    return text_has_word("adas13 adascog13", key) ? "adas_cog_13" : score;
}

int field_score_maximum(const char *score, int adas_cog_maximum)
{
    if (strcmp(score, field_names[FIELD_MMSE]) == 0) {
        return MMSE_MAXIMUM;
    }
    if (strcmp(score, field_names[FIELD_ADAS_COG]) == 0) {
        return adas_cog_maximum > 0 ? adas_cog_maximum : ADAS_COG_13_MAXIMUM;
    }
    if (strcmp(score, "adas_cog_11") == 0) {
        return ADAS_COG_11_MAXIMUM;
    }
    return strcmp(score, "adas_cog_13") == 0 ? ADAS_COG_13_MAXIMUM : 0;
}

const char **source_part(struct source *source, size_t part)
{
    const char **parts[SOURCE_PARTS] = {&source->tool, &source->version, &source->atlas,
                                        &source->unit, &source->tracer,  &source->reference};
    return parts[part];
}
