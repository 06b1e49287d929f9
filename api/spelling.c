#include "api/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicase.h>

#include "api/formats/aliases.h"
#include "api/input.h"
#include "api/text.h"

enum {
    KEY_BYTES = 3 * MAX_NAME_BYTES + 1 /* folding can lengthen a name */
};

static void fold_name(char key[KEY_BYTES], const char *name)
{
    const char *colon = strchr(name, ':');
    const struct anatomy *region = colon == NULL ? NULL : alias_find(colon + 1);
    char usual[KEY_BYTES];
    if (region != NULL) {
        (void)snprintf(usual, sizeof usual, "%.*s:%s", (int)(colon - name), name, region->name);
        name = usual;
    }
    size_t length = 0;
    for (; name[length] != '\0' && length + 1 < KEY_BYTES; length++) {
        key[length] = (char)(name[length] == ' ' ? '_' : tolower((unsigned char)name[length]));
    }
    key[length] = '\0';
}

/* Labels are words in the clinic's language, so they get Unicode's case folding. A hyphen that
 * ends a label or comes before a digit may be a minus sign, and stays. */
static bool fold_label(char key[KEY_BYTES], const char *name)
{
    size_t count = 0;
    uint8_t *folded =
        u8_casefold((const uint8_t *)name, strlen(name) + 1, NULL, UNINORM_NFKC, NULL, &count);
    if (folded == NULL) {
        return false;
    }
    size_t length = 0;
    for (size_t i = 0; i + 1 < count && length + 1 < KEY_BYTES; i++) {
        size_t next = i + 1 + strspn((const char *)folded + i + 1, " ");
        bool joins = (folded[i] == '-' || folded[i] == '_') && isalpha(folded[next]);
        bool ends = folded[i] == '.' && folded[next] == '\0';
        if (folded[i] != ' ' && !joins && !ends) {
            key[length++] = (char)folded[i];
        }
    }
    key[length] = '\0';
    free(folded);
    return true;
}

bool spelling_is_label(const char *name, const char *folded)
{
    char key[KEY_BYTES];
    return strcmp(name, folded) == 0 || (fold_label(key, name) && strcmp(key, folded) == 0);
}

static const char *look_up(struct spelling *spelling, struct arena *arena, const char *name,
                           bool add)
{
    char key[KEY_BYTES];
    if (spelling->of_visits) {
        (void)snprintf(key, sizeof key, "%s", name);
        text_lower(key);
    } else if (!spelling->of_labels) {
        fold_name(key, name);
    } else if (!fold_label(key, name)) {
        arena->failed = true;
    }
    if (arena->failed) {
        return NULL;
    }
    if (spelling->of_classes && (strcmp(key, "cn") == 0 || strcmp(key, "nl") == 0)) {
        memcpy(key, "nc", sizeof "nc");
    }
    size_t index = names_find(&spelling->keys, key);
    if (index == NO_INDEX && add && names_add(&spelling->keys, arena, key) != NO_INDEX) {
        index = names_add(&spelling->spellings, arena, name);
    }
    return index == NO_INDEX ? NULL : spelling->spellings.items[index];
}

static const char *spell(struct spelling *spelling, struct arena *arena, const char *name, bool add)
{
    const struct names *known = spelling->known;
    if (known != NULL) {
        size_t index = names_find(known, name);
        if (index != NO_INDEX) {
            return known->items[index];
        }
        for (size_t i = 0; !spelling->indexed && i < known->count; i++) {
            look_up(spelling, arena, known->items[i], true);
        }
        spelling->indexed = true;
    }
    return look_up(spelling, arena, name, add);
}

const char *spelling_find(struct spelling *spelling, struct arena *arena, const char *name)
{
    return spell(spelling, arena, name, false);
}

const char *spelling_settle(struct spelling *spelling, struct arena *arena, const char *name)
{
    return spell(spelling, arena, name, true);
}
