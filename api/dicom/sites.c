#include "api/dicom/sites.h"

#include <string.h>

#include "api/dicom/attributes.h"
#include "api/text.h"

#define TRACKING_IDENTIFIER "112039"
#define FINDING "121071"
#define FINDING_SITE "363698007 G-C0E3"
#define LATERALITY "272741003 G-C171"
#define TOPOGRAPHICAL_MODIFIER "106233006 G-A1F8"
#define LEFT "7771000 G-A101"
#define RIGHT "24028007 G-A100"
#define BILATERAL "51440002 G-A102"
#define INTRACRANIAL "1101003 T-D1400 128319008 T-A0190"
/* As a Finding, these say only that the site itself was measured: anatomical or body structure,
 * tissue, organ, brain. */
#define PLAIN_ANATOMY                                                                              \
    "91723000 T-D0005 123037004 T-D000A 85756007 T-D0050 113343008 T-D0060 12738006 T-A0100"

#define INTRACRANIAL_NAMES                                                                         \
    "icv tiv etiv intracranial intracranialvol intracranialvolume totalintracranial "              \
    "totalintracranialvolume estimatedtotalintracranialvol"

static bool is_standard(json_t *code)
{
    return text_has_word("SCT SRT SNM3 DCM", dicom_text(code, CODING_SCHEME));
}

bool code_is(json_t *code, const char *values)
{
    return is_standard(code) && text_has_word(values, dicom_text(code, CODE_VALUE));
}

static json_t *find_child(json_t *item, const char *concepts)
{
    json_t *children = dicom_values(item, CONTENT);
    for (size_t i = 0; i < json_array_size(children); i++) {
        if (code_is(dicom_first(json_array_get(children, i), CONCEPT_NAME), concepts)) {
            return json_array_get(children, i);
        }
    }
    return NULL;
}

json_t *item_code(json_t *item, const char *concepts)
{
    return dicom_first(find_child(item, concepts), CONCEPT_CODE);
}

/* SIDE_COUNT if a modifier is no side, so that only a part of the structure was measured, or if two
 * disagree. Writers put the side under the site, beside it, under the finding or under the
 * measurement, and some as a topographical modifier. */
static enum side read_side(json_t *site, json_t *group, json_t *measurement)
{
    json_t *const modifiers[] = {item_code(group, LATERALITY),
                                 item_code(find_child(group, FINDING), LATERALITY),
                                 item_code(measurement, LATERALITY), item_code(site, LATERALITY),
                                 item_code(site, TOPOGRAPHICAL_MODIFIER)};
    enum side side = SIDE_NONE;
    for (size_t i = 0; i < sizeof modifiers / sizeof(json_t *); i++) {
        if (modifiers[i] == NULL || code_is(modifiers[i], BILATERAL)) {
            continue;
        }
        enum side stated = code_is(modifiers[i], LEFT) ? SIDE_LEFT : SIDE_RIGHT;
        if (!code_is(modifiers[i], LEFT " " RIGHT) || (side != SIDE_NONE && side != stated)) {
            return SIDE_COUNT;
        }
        side = stated;
    }
    return side;
}

/* A code that the table lacks, such as a private one, counts if its meaning is a region's name. */
static const struct anatomy *region_of(json_t *code)
{
    const struct anatomy *region =
        is_standard(code) ? alias_find_code(dicom_text(code, CODE_VALUE), SIDE_NONE) : NULL;
    return region != NULL ? region : alias_find(dicom_text(code, CODE_MEANING));
}

static bool is_same_structure(const struct anatomy *first, const struct anatomy *second)
{
    return alias_on_side(first, SIDE_NONE) == alias_on_side(second, SIDE_NONE);
}

static bool is_on_other_side(const struct anatomy *region, enum side side)
{
    return region != NULL && region->side != SIDE_NONE && side != SIDE_NONE && region->side != side;
}

/* A name may add the side, or say which part of the cortex or white matter is meant. */
static enum status reconcile(struct site *out, const struct anatomy *coded,
                             const struct anatomy *named, enum side side, struct error *error)
{
    side = side == SIDE_NONE && coded != NULL ? coded->side : side;
    bool sides_differ = is_on_other_side(coded, side) || is_on_other_side(named, side);
    if (side != SIDE_NONE) {
        coded = alias_on_side(coded, side);
        named = alias_on_side(named, side);
    }
    if (sides_differ || (coded != NULL && named != NULL && strcmp(coded->lobe, "whole") != 0 &&
                         !is_same_structure(coded, named))) {
        return fail(error, STATUS_INVALID, "ambiguous_region",
                    "the Finding Site and the Tracking Identifier name different regions or sides");
    }
    out->region = named != NULL ? named : coded;
    return STATUS_OK;
}

enum status site_find(struct site *out, json_t *group, json_t *measurement, struct error *error)
{
    json_t *parent = find_child(measurement, FINDING_SITE) != NULL ? measurement : group;
    json_t *site = find_child(parent, FINDING_SITE);
    json_t *code = dicom_first(site, CONCEPT_CODE);
    const char *name = dicom_text(find_child(group, TRACKING_IDENTIFIER), TEXT_VALUE);
    *out = (struct site){.label = *name != '\0' ? name : dicom_text(code, CODE_MEANING)};
    name = parent == group ? name : "";

    json_t *finding = item_code(group, FINDING);
    if (region_of(finding) != NULL || code_is(finding, INTRACRANIAL)) {
        code = parent == group ? finding : code;
    } else if (finding != NULL && !code_is(finding, PLAIN_ANATOMY)) {
        return STATUS_OK; /* such as a lesion that lies at the site */
    }
    enum side side = read_side(site, parent, measurement);
    if (side == SIDE_COUNT) {
        /* A part counts only if it has a name of its own, as a ventricle's temporal horn has. */
        const struct anatomy *part = alias_find(name);
        bool is_nameless = item_code(site, TOPOGRAPHICAL_MODIFIER) != NULL &&
                           is_same_structure(part, region_of(code));
        out->region = is_nameless ? NULL : part;
        return STATUS_OK;
    }
    enum status status = reconcile(out, region_of(code), alias_find(name), side, error);
    char key[sizeof INTRACRANIAL_NAMES];
    text_key(key, sizeof key, name);
    out->is_intracranial = out->region == NULL && side == SIDE_NONE &&
                           (code_is(code, INTRACRANIAL) || text_has_word(INTRACRANIAL_NAMES, key));
    return status;
}
