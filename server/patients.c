#include "server/patients.h"

#include <sodium.h>
#include <string.h>

#include "api/dicom/attributes.h"
#include "api/dicom/volumetry.h"
#include "server/key_file.h"
#include "server/log.h"
#include "server/store/sources.h"

static bool read_or_make_key(struct digest *key, const char *secrets)
{
    if (key_file_read(key, secrets)) {
        return true;
    }
    randombytes_buf(key->bytes, sizeof key->bytes);
    return key_file_write(key, secrets);
}

enum status patient_prepare_key(void *context, struct db *db, struct error *error)
{
    const char *secrets = ((const struct service *)context)->secrets;
    struct digest key;
    if (key_file_read_for(&key, secrets, db)) {
        return STATUS_OK;
    }
    /* Nothing may depend on the old key, and no other replica may be holding it. */
    bool is_free = db_is_shared(db) ? !patients_have_key(db) : !patients_exist(db);
    if (db_outcome(db, STATUS_OK, error) != STATUS_OK) {
        return error->status;
    }
    if (is_free && read_or_make_key(&key, secrets)) {
        patients_set_key(db, &key);
    } else if (is_free) {
        log_line("%s" KEY_SUFFIX " cannot be read or made; if it is damaged, remove it and restart",
                 secrets);
    } else {
        log_line("%s" KEY_SUFFIX " is not this database's key; until that is copied there, "
                 "requests that name a hospital's patient are refused",
                 secrets);
    }
    return db_outcome(db, STATUS_OK, error);
}

enum status patient_load_key(struct digest *key, struct request *request, struct error *error)
{
    if (key_file_read_for(key, request->service->secrets, request->db)) {
        return STATUS_OK;
    }
    return db_outcome(request->db, fail(error, STATUS_FAILED, "missing_key", MISSING_KEY), error);
}

void patient_find(struct patient *out, struct request *request, const struct digest *key,
                  const struct identity *identity)
{
    const char *issuer = identity->parts[IDENTITY_ISSUER];
    const char *id = identity->parts[IDENTITY_PATIENT_ID];
    out->hash = digest_extend(digest_extend(*key, issuer, strlen(issuer)), id, strlen(id));
    sodium_bin2hex(stpcpy(out->pseudonym, PSEUDONYM_PREFIX), 2 * PSEUDONYM_BYTES + 1,
                   out->hash.bytes, PSEUDONYM_BYTES);
    out->linked = patients_find(request->db, &request->arena, request->cohort.key, &out->hash);
}

enum status patient_resolve(struct patient *out, struct request *request,
                            const struct identity *identity, struct error *error)
{
    struct digest key;
    enum status status = patient_load_key(&key, request, error);
    if (status == STATUS_OK) {
        patient_find(out, request, &key, identity);
    }
    return status;
}

bool patient_body_is_dicom(const struct request *request)
{
    return request_has_type(request, "application/dicom+json") ||
           (request_has_type(request, "application/json") &&
            dicom_begins(request->body, request->body_size));
}

static enum status parse_body(json_t **json, struct identity *identity,
                              const struct request *request, struct error *error)
{
    if (!patient_body_is_dicom(request)) {
        enum status status = request_json(json, request, error);
        return status == STATUS_OK ? identity_read(identity, *json, error) : status;
    }
    enum status status = input_parse_json(json, request->body, request->body_size, error);
    if (status == STATUS_OK && !dicom_is_json(*json)) {
        return fail(error, STATUS_INVALID, "not_dicom_json",
                    "DICOM JSON has keys such as \"0020000D\", as dcm2json and DICOMweb write it");
    }
    return status == STATUS_OK ? identity_read(identity, *json, error) : status;
}

enum status patient_read_identity(struct identity *out, const struct request *request,
                                  struct error *error)
{
    json_t *json = NULL;
    enum status status = parse_body(&json, out, request, error);
    json_decref(json);
    return status;
}

static struct source find_destination(struct request *request)
{
    struct source destination = {.modality = request_query(request, "modality")};
    if (destination.modality != NULL) {
        struct sources known;
        sources_load(&known, request->db, &request->arena, request->cohort.key, 0);
        for (size_t i = 0; i < known.count; i++) {
            if (strcasecmp(known.items[i].modality, destination.modality) == 0) {
                destination.unit = known.items[i].unit;
            }
        }
    }
    return destination;
}

enum status patient_read_volumetry(struct input *out, struct request *request,
                                   const struct input_rules *rules, struct error *error)
{
    struct identity identity;
    struct patient patient;
    struct volumetry report = {.identity = &identity, .destination = find_destination(request)};
    enum status status = parse_body(&report.json, &identity, request, error);
    if (status == STATUS_OK && *identity.parts[IDENTITY_PATIENT_ID] != '\0') {
        status = patient_resolve(&patient, request, &identity, error);
        report.subject_id = status == STATUS_OK ? patient_subject_id(&patient) : NULL;
    }
    if (status == STATUS_OK) {
        status = volumetry_read(out, &report, rules, error);
    }
    json_decref(report.json);
    return status;
}
