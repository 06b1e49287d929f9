/* How a cohort reads tables that are not in our layout. */
#include "server/store/mappings.h"
#include "api/formats/mapping.h"
#include "server/routes/routes.h"

enum status route_get_mapping(struct request *request, struct error *error)
{
    return request_reply(request, 200, mappings_load(request->db, request->cohort.key), error);
}

enum status route_put_mapping(struct request *request, struct error *error)
{
    json_t *json = NULL;
    struct mapping mapping = {0};
    enum status status = request_json(&json, request, error);
    if (status == STATUS_OK) {
        status = mapping_read(&mapping, json, error);
    }
    if (status == STATUS_OK) {
        mappings_save(request->db, request->cohort.key, json);
    }
    mapping_free(&mapping);
    json_decref(json);
    return status == STATUS_OK ? route_get_mapping(request, error) : status;
}
