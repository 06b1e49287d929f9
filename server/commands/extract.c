#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/fields.h"
#include "api/images/extract.h"
#include "api/render.h"
#include "api/text.h"
#include "server/commands/commands.h"
#include "server/commands/options.h"
#include "server/cores.h"

static const char help[] =
    "Usage: neurodx extract --labels FILE --atlas NAME [OPTION...] > SUBJECT.json\n"
    "\n"
    "Measures each region of a label image, and prints a subject that is ready to post. Images\n"
    "are .nii or .nii.gz files, already registered and on one grid.\n"
    "\n"
    "Regions:\n"
    "  --labels FILE          each voxel's region, as a whole number\n"
    "  --atlas NAME           whose regions they are, such as AAL\n"
    "  --names FILE           each label's name; without it, the number is the name\n"
    "  --skip-unnamed         leave out the labels that the list does not name\n"
    "MRI:\n"
    "  --grey FILE            grey-matter probability, 0 to 1\n"
    "  --own-labels           instead: the labels are this person's own segmentation\n"
    "  --measures LIST        some of volume,fraction,solidity,convexity (default all)\n"
    "PET:\n"
    "  --pet FILE             one volume of uptake\n"
    "  --tracer NAME          such as FDG\n"
    "  --reference LIST       for SUVR: region names or patterns, as in 'Cerebelum_*,Vermis_*'\n"
    "  --reference-mask FILE  the reference's voxels; --reference then only names it\n"
    "  --pet-unit UNIT        for plain means instead of SUVR: the image's unit\n"
    "  --pet-modality NAME    in place of pet or pet_mean, as for a second tracer\n"
    "Subject, each followed by its value; an id is needed only to enrol:\n"
    "  --subject-id --visit --date --site --age --sex --education --icv\n"
    "  --diagnosis --mmse --adas-cog\n"
    "\n"
    "  --help                 show this\n";

/* An option's code is its place among the values. The subject's fields come first. */
enum {
    OPTION_IMAGES = FIELD_SCORES,
    OPTION_ATLAS = OPTION_IMAGES + IMAGE_ROLES,
    OPTION_TRACER,
    OPTION_REFERENCE,
    OPTION_PET_UNIT,
    OPTION_PET_MODALITY,
    OPTION_NAMES,
    OPTION_MEASURES,
    OPTION_SKIP_UNNAMED,
    OPTION_OWN_LABELS,
    OPTION_COUNT
};

static const struct option options[] = {
    {"subject-id", required_argument, NULL, FIELD_SUBJECT_ID},
    {"visit", required_argument, NULL, FIELD_VISIT},
    {"date", required_argument, NULL, FIELD_DATE},
    {"diagnosis", required_argument, NULL, FIELD_DIAGNOSIS},
    {"age", required_argument, NULL, FIELD_AGE},
    {"sex", required_argument, NULL, FIELD_SEX},
    {"education", required_argument, NULL, FIELD_EDUCATION},
    {"icv", required_argument, NULL, FIELD_ICV},
    {"site", required_argument, NULL, FIELD_SITE},
    {"mmse", required_argument, NULL, FIELD_MMSE},
    {"adas-cog", required_argument, NULL, FIELD_ADAS_COG},
    {"labels", required_argument, NULL, OPTION_IMAGES + IMAGE_LABELS},
    {"reference-mask", required_argument, NULL, OPTION_IMAGES + IMAGE_REFERENCE_MASK},
    {"grey", required_argument, NULL, OPTION_IMAGES + IMAGE_GREY},
    {"gray", required_argument, NULL, OPTION_IMAGES + IMAGE_GREY},
    {"pet", required_argument, NULL, OPTION_IMAGES + IMAGE_PET},
    {"atlas", required_argument, NULL, OPTION_ATLAS},
    {"tracer", required_argument, NULL, OPTION_TRACER},
    {"reference", required_argument, NULL, OPTION_REFERENCE},
    {"pet-unit", required_argument, NULL, OPTION_PET_UNIT},
    {"pet-modality", required_argument, NULL, OPTION_PET_MODALITY},
    {"names", required_argument, NULL, OPTION_NAMES},
    {"measures", required_argument, NULL, OPTION_MEASURES},
    {"skip-unnamed", no_argument, NULL, OPTION_SKIP_UNNAMED},
    {"own-labels", no_argument, NULL, OPTION_OWN_LABELS},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static const char *const measure_names[MEASURE_UPTAKE] = {"volume", "fraction", "solidity",
                                                          "convexity"};

/* This and the next two give what is wrong with the command line, or NULL. */
static const char *choose_mri_measures(struct extract_request *request, const char *list)
{
    bool has_map = request->images[IMAGE_GREY] != NULL;
    if (has_map && request->labels_are_tissue) {
        return "give --grey or --own-labels, not both";
    }
    bool possible[MEASURE_UPTAKE];
    for (enum measure measure = 0; measure < MEASURE_UPTAKE; measure++) {
        possible[measure] = has_map || (request->labels_are_tissue && measure != MEASURE_FRACTION);
        request->wanted[measure] = possible[measure] && list == NULL;
    }
    while (list != NULL) {
        size_t length = strcspn(list, ",");
        enum measure measure = 0;
        while (measure < MEASURE_UPTAKE && (strlen(measure_names[measure]) != length ||
                                            strncmp(list, measure_names[measure], length) != 0)) {
            measure++;
        }
        if (measure == MEASURE_UPTAKE) {
            return "--measures takes some of volume,fraction,solidity,convexity";
        }
        if (!possible[measure]) {
            return "--measures needs --grey; or --own-labels, for all but fraction";
        }
        request->wanted[measure] = true;
        list = list[length] == ',' ? list + length + 1 : NULL;
    }
    return NULL;
}

static const char *check_pet(const struct extract_request *request)
{
    bool has_mask = request->images[IMAGE_REFERENCE_MASK] != NULL;
    if (request->images[IMAGE_PET] == NULL) {
        bool stray = has_mask || request->tracer != NULL || request->reference != NULL ||
                     request->pet_unit != NULL || request->pet_modality != NULL;
        return stray ? "the PET options need --pet FILE" : NULL;
    }
    if (request->tracer == NULL) {
        return "--pet needs --tracer NAME, such as FDG";
    }
    if (has_mask && request->reference == NULL) {
        return "--reference-mask needs --reference NAME, such as pons";
    }
    if ((request->reference == NULL) == (request->pet_unit == NULL)) {
        return "--pet needs either --reference for SUVR, or --pet-unit for plain means";
    }
    return NULL;
}

static const char *read_request(struct extract_request *request, const char *const *values)
{
    memcpy(request->images, values + OPTION_IMAGES, sizeof request->images);
    request->names = values[OPTION_NAMES];
    request->skip_unnamed = values[OPTION_SKIP_UNNAMED] != NULL;
    request->labels_are_tissue = values[OPTION_OWN_LABELS] != NULL;
    request->atlas = values[OPTION_ATLAS];
    request->tracer = values[OPTION_TRACER];
    request->reference = values[OPTION_REFERENCE];
    request->pet_unit = values[OPTION_PET_UNIT];
    request->pet_modality = values[OPTION_PET_MODALITY];
    request->wanted[MEASURE_UPTAKE] = request->images[IMAGE_PET] != NULL;
    if (request->images[IMAGE_LABELS] == NULL || request->atlas == NULL) {
        return "it needs --labels FILE and --atlas NAME";
    }
    if (request->images[IMAGE_GREY] == NULL && request->images[IMAGE_PET] == NULL &&
        !request->labels_are_tissue) {
        return "there is nothing to measure: give --grey, --own-labels or --pet";
    }
    for (enum field field = 0; field < FIELD_SCORES; field++) {
        if (field_is_outcome(field) && values[field] != NULL && values[FIELD_SUBJECT_ID] == NULL) {
            return "a diagnosis or score is for enrolment, which needs --subject-id";
        }
    }
    const char *problem = choose_mri_measures(request, values[OPTION_MEASURES]);
    return problem != NULL ? problem : check_pet(request);
}

/* The validator checks the values later, with the features. */
static enum status read_subject(json_t *subject, const char *const *values, struct error *error)
{
    for (enum field field = 0; field < FIELD_SCORES; field++) {
        const char *text = values[field];
        if (text == NULL) {
            continue;
        }
        json_t *value = NULL;
        if (field_is_number(field) || field_is_scale(field)) {
            char *end = NULL;
            double number = strtod(text, &end);
            if (text_is_missing(text_span(text))) {
                continue;
            }
            value = *end == '\0' ? json_real(number) : NULL;
        } else {
            value = json_string(text);
        }
        if (value == NULL) {
            return fail(error, STATUS_INVALID, "invalid_option",
                        "%s must be a number, with a decimal point and no unit",
                        field_names[field]);
        }
        json_t *scores = json_object_get(subject, field_names[FIELD_SCORES]);
        if (field_is_scale(field) && scores == NULL) {
            (void)json_object_set_new(subject, field_names[FIELD_SCORES], json_object());
            scores = json_object_get(subject, field_names[FIELD_SCORES]);
        }
        json_t *parent = field_is_scale(field) ? scores : subject;
        if (json_object_set_new(parent, field_names[field], value) != 0) {
            return fail_memory(error);
        }
    }
    return STATUS_OK;
}

/* Says in how many regions an image lacked values, and which lacked the largest share. */
static void report_gaps(const struct extraction *extraction, enum image_role role, const char *path)
{
    size_t count = 0;
    double least = 1;
    const char *worst = NULL;
    for (size_t i = 0; path != NULL && i < extraction->regions->count; i++) {
        const struct region *region = &extraction->regions->items[i];
        const struct total *total = role == IMAGE_PET ? &region->uptake : &region->grey;
        double share = (double)total->voxels / (double)region->voxels;
        if (extraction->names[i] != NULL && share < 1) {
            count++;
            worst = share < least ? extraction->names[i] : worst;
            least = fmin(least, share);
        }
    }
    if (count > 0) {
        (void)fprintf(stderr,
                      "neurodx: %s: voxels that are %s were left out in %zu of the regions, most "
                      "in %s (%.3g%%)\n",
                      path, role == IMAGE_PET ? "0 or not finite" : "NaN", count, worst,
                      100 * (1 - least));
    }
}

static int print_subject(const struct extract_request *request)
{
    struct extraction extraction = {0};
    struct error error;
    enum status status = extract(&extraction, request, &error);
    if (status == STATUS_OK) {
        report_gaps(&extraction, IMAGE_GREY, request->images[IMAGE_GREY]);
        report_gaps(&extraction, IMAGE_PET, request->images[IMAGE_PET]);
        json_t *subject = render_visit(&extraction.input.table, 0);
        char *line = json_dumps(subject, RENDER_FLAGS);
        if (line == NULL) {
            status = fail_memory(&error);
        } else {
            (void)puts(line);
        }
        free(line);
        json_decref(subject);
    }
    int result = status == STATUS_OK ? EXIT_SUCCESS : report_failure(extraction.at_fault, &error);
    extraction_free(&extraction);
    return result;
}

/* Text that goes into the subject must be a name, and a source's must not read as missing. */
static enum status keep_value(const char **values, const struct option *option, const char *value,
                              struct error *error)
{
    char flag[32];
    (void)snprintf(flag, sizeof flag, "--%s", option->name);
    if (values[option->val] != NULL) {
        return fail(error, STATUS_INVALID, "invalid_option", "give %s once", flag);
    }
    values[option->val] = value != NULL ? value : "";
    bool is_source = option->val >= OPTION_ATLAS && option->val <= OPTION_PET_MODALITY;
    if (is_source && text_is_missing(text_trim(text_span(values[option->val])))) {
        return fail(error, STATUS_INVALID, "invalid_option", "%s needs a name", flag);
    }
    bool is_text = is_source || (option->val < OPTION_IMAGES && *values[option->val] != '\0');
    return is_text ? input_check_name(values[option->val], flag, error) : STATUS_OK;
}

int command_extract(int argc, char **argv)
{
    const char *values[OPTION_COUNT] = {0};
    struct error error;
    int code = 0;
    int index = 0;
    while ((code = getopt_long(argc, argv, "h", options, &index)) != -1) {
        if (code == 'h') {
            (void)fputs(help, stdout);
            return EXIT_SUCCESS;
        }
        if (code == '?') {
            return report_usage(argv[0], NULL);
        }
        if (keep_value(values, &options[index], optarg, &error) != STATUS_OK) {
            return report_usage(argv[0], error.message);
        }
    }
    struct extract_request request = {.threads = usable_cores()};
    const char *problem = optind < argc ? "each file follows its option, as in --labels FILE"
                                        : read_request(&request, values);
    if (problem != NULL) {
        return report_usage(argv[0], problem);
    }
    request.subject = json_object();
    int result = read_subject(request.subject, values, &error) == STATUS_OK
                     ? print_subject(&request)
                     : report_usage(argv[0], error.message);
    json_decref(request.subject);
    return result;
}
