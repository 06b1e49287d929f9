/* From a hospital's patient to a subject. Only a keyed hash of issuer and id is kept, and the key
 * lies beside the database, not in it: hospital numbers are few enough to try them all. */
#ifndef SERVER_PATIENTS_H
#define SERVER_PATIENTS_H

#include "api/dicom/identity.h"
#include "server/request.h"
#include "server/store/patients.h"

enum {
    PSEUDONYM_BYTES = 12
};

struct patient {
    struct digest hash;
    char pseudonym[sizeof PSEUDONYM_PREFIX + 2 * (size_t)PSEUDONYM_BYTES];
    const char *linked; /* by the cohort's crosswalk, or NULL */
};

/* Reads the key, and checks that it is the database's. */
MUST_USE enum status patient_load_key(struct digest *key, struct request *request,
                                      struct error *error);

/* A write for the start, whose context is the service. It makes the key, or checks this copy. */
MUST_USE enum status patient_prepare_key(void *context, struct db *db, struct error *error);

void patient_find(struct patient *out, struct request *request, const struct digest *key,
                  const struct identity *identity);

/* Both of those. */
MUST_USE enum status patient_resolve(struct patient *out, struct request *request,
                                     const struct identity *identity, struct error *error);

static inline const char *patient_subject_id(const struct patient *patient)
{
    return patient->linked != NULL ? patient->linked : patient->pseudonym;
}

bool patient_body_is_dicom(const struct request *request);

/* The identity that the body gives: DICOM JSON, or our own object. */
MUST_USE enum status patient_read_identity(struct identity *out, const struct request *request,
                                           struct error *error);

/* As input_from_json(), for a body that is a volumetry report. */
MUST_USE enum status patient_read_volumetry(struct input *out, struct request *request,
                                            const struct input_rules *rules, struct error *error);

#endif
