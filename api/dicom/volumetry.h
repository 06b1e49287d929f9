/* A volumetry report (a TID 1500 tree, as DICOM JSON) to a visit. docs/reports.md is the reference.
 */
#ifndef API_DICOM_VOLUMETRY_H
#define API_DICOM_VOLUMETRY_H

#include "api/dicom/identity.h"
#include "api/input.h"

struct volumetry {
    json_t *json;
    const struct identity *identity; /* read from `json` */
    const char *subject_id;          /* or NULL */
    /* Takes every volume, in its unit or else in mm3. Without a name, FreeSurfer's modalities do.
     */
    struct source destination;
};

/* As input_from_json(). The visit holds no name, birth date or patient id. */
MUST_USE enum status volumetry_read(struct input *out, const struct volumetry *report,
                                    const struct input_rules *rules, struct error *error);

#endif
