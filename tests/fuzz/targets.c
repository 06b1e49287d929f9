#include "tests/fuzz/targets.h"

#include <assert.h>
#include <nifti1.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/dicom/links.h"
#include "api/dicom/volumetry.h"
#include "api/evaluation/options.h"
#include "api/formats/aliases.h"
#include "api/formats/import.h"
#include "api/formats/mapping.h"
#include "api/formats/multipart.h"
#include "api/images/image.h"
#include "api/images/label_names.h"
#include "api/json_gauge.h"
#include "api/render.h"
#include "api/reports/forms.h"
#include "api/subject.h"
#include "api/timestamp.h"
#include "server/browser.h"
#include "server/router.h"
#include "tests/input_read.h"

enum {
    MAX_FUZZED_VOXELS = 1 << 16
};

/* Releases an input. What was accepted is stored and sent on as JSON, so it must render. */
static enum status check_input(enum status status, struct input *input)
{
    assert((status == STATUS_OK) == (input->table.count > 0));
    for (size_t row = 0; row < input->table.count; row++) {
        json_t *visit = render_visit(&input->table, row);
        assert(visit != NULL);
        json_decref(visit);
    }
    input_free(input);
    return status;
}

/* First for a new cohort, and then as subjects for a model that has those names. */
static enum status read_visits(struct span bytes, struct arena *arena, struct error *error)
{
    (void)arena;
    enum input_format format = input_format_of(bytes.start, bytes.length);
    struct input cohort = {0};
    struct input subjects = {0};
    enum status status =
        input_read(&cohort, format, bytes.start, bytes.length, &(struct input_rules){0}, error);
    struct input_rules rules = {.purpose = PURPOSE_SCORE, .features = &cohort.table.features};
    (void)check_input(
        input_read(&subjects, format, bytes.start, bytes.length, &rules, &(struct error){0}),
        &subjects);
    return check_input(status, &cohort);
}

static enum status import_parts(const struct form_part *parts, size_t count,
                                const struct mapping *mapping, struct error *error)
{
    struct import_faults faults = {.are_skipped = count % 2 == 0};
    struct input_rules rules = {.options = {.mapping = mapping,
                                            .subject_id = count == 1 ? "S" : NULL,
                                            .tracer = "FDG",
                                            .reference = "pons",
                                            .faults = &faults,
                                            .description = json_array()}};
    struct input input = {0};
    struct import import;
    import_start(&import, &input, &rules, error);
    bool goes_on = true;
    for (size_t i = 0; goes_on && i < count; i++) {
        struct import_file file = {.name = parts[i].file_name,
                                   .format = INPUT_ANY,
                                   .bytes = parts[i].content.start,
                                   .size = parts[i].content.length,
                                   .charset = parts[i].charset};
        goes_on = import_add(&import, &file, i + 1 == count);
    }
    enum status status = check_input(import_finish(&import), &input);
    json_t *listed = faults_render(&faults);
    assert(listed != NULL);
    json_decref(listed);
    json_decref(rules.options.description);
    faults_free(&faults);
    return status;
}

/* The file's name on the first line, since some formats need it, and then the file. */
static enum status read_named_file(struct span bytes, struct arena *arena, struct error *error)
{
    (void)arena;
    struct span line = text_take_line(&bytes);
    char *name = strndup(line.start, line.length);
    enum status status =
        import_parts(&(struct form_part){.file_name = name, .content = bytes}, 1, NULL, error);
    free(name);
    return status;
}

static enum status read_form(struct span bytes, struct arena *arena, struct error *error)
{
    struct form_part *parts = NULL;
    size_t count = 0;
    enum status status =
        multipart_split(&parts, &count, arena, "multipart/form-data; boundary=B", bytes, error);
    return status == STATUS_OK ? import_parts(parts, count, NULL, error) : status;
}

/* [a mapping, a table] */
static enum status read_mapped_table(json_t *json, struct arena *arena, struct error *error)
{
    (void)arena;
    struct mapping mapping = {0};
    const char *table = json_string_value(json_array_get(json, 1));
    enum status status = mapping_read(&mapping, json_array_get(json, 0), error);
    if (status == STATUS_OK && table != NULL) {
        status = import_parts(&(struct form_part){.content = text_span(table)}, 1, &mapping, error);
    }
    mapping_free(&mapping);
    return status;
}

/* [a stored visit, a patch] */
static enum status read_correction(json_t *json, struct arena *arena, struct error *error)
{
    (void)arena;
    json_t *visit = json_array_get(json, 0);
    json_t *patch = json_array_get(json, 1);
    bool usable = json_is_object(visit) && json_is_object(patch);
    return usable ? subject_correct(visit, patch, error) : STATUS_OK;
}

static enum status read_cohort_settings(json_t *json, struct arena *arena, struct error *error)
{
    struct cohort cohort = {.name = "c", .adas_cog_max = ADAS_COG_13_MAXIMUM};
    struct names classes = {0};
    return json_is_object(json) ? cohort_read_settings(&cohort, &classes, arena, json, error)
                                : STATUS_OK;
}

static enum status read_evaluation(json_t *json, struct arena *arena, struct error *error)
{
    struct evaluation_options options = {0};
    return json_is_object(json) ? evaluation_read_options(&options, arena, json, error) : STATUS_OK;
}

static enum status read_token(json_t *json, struct arena *arena, struct error *error)
{
    struct token token;
    return token_read(&token, arena, json, 1, error);
}

static enum status read_dicom(json_t *json, struct arena *arena, struct error *error)
{
    (void)arena;
    struct identity identity;
    if (identity_read(&identity, json, error) != STATUS_OK) {
        return error->status;
    }
    struct volumetry report = {.json = json, .identity = &identity, .subject_id = "S"};
    struct input input = {0};
    return check_input(volumetry_read(&input, &report, &(struct input_rules){0}, error), &input);
}

static enum status take_link(void *context, const struct identity *identity, const char *subject_id,
                             struct error *error)
{
    (void)context;
    assert(subject_id != NULL);
    return links_check_patient(identity, error);
}

static enum status read_crosswalk(struct span bytes, struct arena *arena, struct error *error)
{
    (void)arena;
    return links_read(input_format_of(bytes.start, bytes.length), bytes, take_link, NULL, error);
}

static enum status read_label_names(struct span bytes, struct arena *arena, struct error *error)
{
    struct label_names names = {0};
    return label_names_parse(&names, arena, bytes, error);
}

static enum status measure(struct image *image, struct error *error)
{
    struct regions *regions = NULL;
    enum status status = regions_new(&regions, image_grid(image), error);
    if (status == STATUS_OK) {
        status = image_read(image, regions_add_labels, regions, error);
    }
    regions_free(regions);
    return status;
}

static enum status read_image(struct span bytes, struct arena *arena, struct error *error)
{
    (void)arena;
    int file = memfd_create("image", MFD_CLOEXEC);
    ssize_t written = write(file, bytes.start, bytes.length);
    assert(written == (ssize_t)bytes.length);
    char path[32];
    (void)snprintf(path, sizeof path, "/dev/fd/%d", file);
    struct image *image = NULL;
    enum status status = image_open(&image, path, error);
    if (status == STATUS_OK && grid_voxels(image_grid(image)) <= MAX_FUZZED_VOXELS) {
        status = measure(image, error);
    }
    image_close(image);
    (void)close(file);
    return status;
}

static void write_image(FILE *out)
{
    struct nifti_1_header header = {.sizeof_hdr = sizeof header,
                                    .dim = {3, 2, 2, 2, 1, 1, 1, 1},
                                    .datatype = DT_INT16,
                                    .bitpix = 16,
                                    .pixdim = {1, 1, 1, 1},
                                    .vox_offset = sizeof header + 4,
                                    .qform_code = NIFTI_XFORM_SCANNER_ANAT,
                                    .magic = "n+1"};
    static const int16_t rest[] = {0, 0, 1, 1, 2, 2, 0, 3, 3, 3};
    (void)fwrite(&header, sizeof header, 1, out);
    (void)fwrite(rest, sizeof rest, 1, out);
}

static enum status read_model(struct span bytes, struct arena *arena, struct error *error)
{
    (void)arena;
    struct model *model = NULL;
    enum status status =
        model_decode(&model, (const unsigned char *)bytes.start, bytes.length, error);
    model_free(model);
    return status;
}

static void write_model(FILE *out)
{
    static const char table[] = "subject_id,diagnosis,mri:a\nA,NC,1\nB,NC,2\nC,NC,3\nD,NC,4\n"
                                "E,AD,5\nF,AD,6\nG,AD,7\nH,AD,8\n";
    struct input input = {0};
    struct model *model = NULL;
    unsigned char *bytes = NULL;
    size_t size = 0;
    struct error error;
    if (input_read(&input, INPUT_TABLE, table, strlen(table), &(struct input_rules){0}, &error) !=
            STATUS_OK ||
        model_fit(&model, &input.table, &(struct fit_options){0}, &error) != STATUS_OK ||
        model_encode(&bytes, &size, model, &error) != STATUS_OK) {
        abort();
    }
    (void)fwrite(bytes, 1, size, out);
    free(bytes);
    model_free(model);
    input_free(&input);
}

/* METHOD PATH NAME VALUE NAME VALUE ... */
static enum status read_url(const char *text, struct arena *arena, struct error *error)
{
    char *rest = (char *)arena_text(arena, text);
    struct request request = {.method = strsep(&rest, " ")};
    request.path = rest == NULL ? "" : strsep(&rest, " ");
    while (rest != NULL && request.query_count < MAX_PARAMETERS) {
        struct parameter *parameter = &request.query[request.query_count++];
        parameter->name = strsep(&rest, " ");
        parameter->value = rest == NULL ? "" : strsep(&rest, " ");
    }
    struct page page;
    enum status status = router_match(&request, error);
    if (status == STATUS_OK) {
        status = request_page(&page, &request, error);
    }
    arena_free(&request.arena);
    return status;
}

/* The parsers of one header, name or time. */
static enum status read_phrase(const char *text, struct arena *arena, struct error *error)
{
    int64_t time = 0;
    (void)timestamp_parse(&time, text);
    (void)form_accepted(text);
    (void)multipart_parameter(arena, text, "charset");
    (void)alias_find(text);
    (void)browser_is_origin(text);
    return cohort_check_name(text, error);
}

static enum status read_gauge(struct span bytes, struct arena *arena, struct error *error)
{
    (void)arena;
    return json_gauge_read(&(struct json_gauge){0}, bytes.start, bytes.length, error);
}

const struct target fuzz_targets[] = {
    {"table", .read_bytes = read_visits},
    {"subject", .read_bytes = read_visits},
    {"dialects", .read_bytes = read_visits},
    {"freesurfer", .read_bytes = read_named_file},
    {"uptake", .read_bytes = read_named_file},
    {"multipart", .read_bytes = read_form},
    {"mapping", .read_json = read_mapped_table},
    {"correction", .read_json = read_correction},
    {"cohort-settings", .read_json = read_cohort_settings},
    {"evaluation", .read_json = read_evaluation},
    {"token", .read_json = read_token},
    {"dicom", .read_json = read_dicom},
    {"crosswalk", .read_bytes = read_crosswalk},
    {"label-names", .read_bytes = read_label_names},
    {"image", .read_bytes = read_image, .write_seed = write_image},
    {"model", .read_bytes = read_model, .write_seed = write_model},
    {"url", .read_text = read_url},
    {"phrase", .read_text = read_phrase},
    {"json-gauge", .read_bytes = read_gauge},
    {0}};
