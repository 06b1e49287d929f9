#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/batch.h"
#include "api/build.h"
#include "api/cohort.h"
#include "api/explanation.h"
#include "api/formats/table_writer.h"
#include "api/method.h"
#include "api/prediction.h"
#include "api/question.h"
#include "api/render.h"
#include "api/sources.h"
#include "server/commands/commands.h"
#include "server/commands/files.h"
#include "server/commands/flags.h"
#include "server/commands/options.h"
#include "server/cores.h"

static const char help[] =
    "Usage: neurodx predict --train COHORT.csv [OPTION...] TEST.csv...\n"
    "\n"
    "Fits a model to the cohort and prints a prediction for each visit in the test file: one\n"
    "a line, as JSON, in the file's order. Each side may be whatever 'neurodx convert' reads\n"
    "and joins; - is standard input. The test file's diagnoses and scores are not read.\n"
    "\n"
    "  --train FILE         the cohort to learn from; repeat it to join several files\n"
    "  --engine NAME        fused (default), hypergraph, mbk or linear\n"
    "  --transduction MODE  single (default), or joint: the test visits enter the graph\n"
    "                       together, so each answer depends on the others\n"
    "  --explain            add the regions that moved each answer, norms and similar subjects\n"
    "  --csv                print one table for a spreadsheet, with the inputs and the answers\n"
    "  --reference-class C  the healthy class (default NC, CN, NL, HC, control or normal)\n"
    "  --adas-cog-max N     85 (default) or 70\n"
    "  --help               show this\n";

struct order {
    const char **train_paths; /* with room for every argument */
    struct files train;
    struct files test;
    struct question question;
    json_t *replies; /* with --csv, they are gathered for one table */
    bool explain;
    bool joint;
    const char *reference_class;
    bool labelled; /* the cohort has diagnoses */
    struct method method;
    struct arena arena;
};

static enum status add_explanation(json_t **reply, const struct order *order,
                                   const struct model *model, const struct input *test, size_t row,
                                   struct error *error)
{
    struct arena scratch = {0};
    struct explanation explanation;
    enum status status =
        model_explain(&explanation, &scratch, model, &test->table, row, &order->question, error);
    if (status == STATUS_OK) {
        build_set(reply, "explanation", explanation_render(&explanation, model_summary(model)));
    }
    arena_free(&scratch);
    return status;
}

static enum status print_prediction(const struct order *order, const struct prediction *prediction,
                                    const struct model *model, const struct input *test, size_t row,
                                    struct error *error)
{
    json_t *reply =
        prediction_render(prediction, model_summary(model), &test->table, row, &test->unused);
    if (order->labelled && model_summary(model)->classes.count == 0) {
        json_array_append_new(json_object_get(reply, "warnings"), cohort_render_no_classes());
    }
    if (order->explain && add_explanation(&reply, order, model, test, row, error) != STATUS_OK) {
        json_decref(reply);
        return error->status;
    }
    if (order->replies != NULL) {
        return json_array_append_new(order->replies, reply) == 0 ? STATUS_OK : fail_memory(error);
    }
    char *line = json_dumps(reply, RENDER_FLAGS);
    json_decref(reply);
    if (line == NULL) {
        return fail_memory(error);
    }
    (void)puts(line);
    free(line);
    return STATUS_OK;
}

static enum status predict_each(struct prediction *out, struct order *order,
                                const struct model *model, const struct input *test,
                                struct error *error)
{
    const size_t *rows = batch_order(&order->arena, &test->table);
    if (rows == NULL) {
        return fail_memory(error);
    }
    for (size_t i = 0; i < test->table.count; i++) {
        size_t row = rows[i];
        if (model_predict(&out[row], model, &test->table, row, &order->question, error) !=
            STATUS_OK) {
            input_place(error, test, row, PLACE_VISIT, NULL);
            return error->status;
        }
    }
    return STATUS_OK;
}

static enum status print_predictions(struct order *order, const struct model *model,
                                     const struct input *test, struct error *error)
{
    struct prediction *batch = ARENA_NEW(&order->arena, struct prediction, test->table.count);
    if (batch == NULL) {
        return fail_memory(error);
    }
    enum status status = prediction_check_input(test, model_summary(model), error);
    if (status == STATUS_OK) {
        status = order->joint
                     ? model_predict_jointly(batch, model, &test->table, &order->question, error)
                     : predict_each(batch, order, model, test, error);
    }
    for (size_t row = 0; status == STATUS_OK && row < test->table.count && !ferror(stdout); row++) {
        status = print_prediction(order, &batch[row], model, test, row, error);
    }
    if (status == STATUS_OK && order->replies != NULL &&
        !table_write_predictions(stdout, &test->table, order->replies)) {
        return fail_memory(error);
    }
    return status;
}

static bool has_diagnoses(const struct table *cohort)
{
    size_t row = 0;
    while (row < cohort->count && cohort->visits[row].diagnosis == NULL) {
        row++;
    }
    return row < cohort->count;
}

/* The options that name classes can be checked only once the classes are known. */
static enum status check_classes(const struct order *order, const struct names *classes,
                                 struct error *error)
{
    if (order->reference_class != NULL && names_find(classes, order->reference_class) == NO_INDEX) {
        return fail(error, STATUS_INVALID, "invalid_setting",
                    "the reference class must be one of the cohort's classes");
    }
    return question_check_prevalence(&order->question, classes, error);
}

static enum status fit(struct model **out, struct table *cohort, const struct method *method,
                       struct error *error)
{
    struct conversion conversion;
    if (method_prepare(&conversion, cohort, method, error) != STATUS_OK) {
        return error->status;
    }
    if (conversion.applied) {
        (void)fprintf(stderr,
                      "neurodx: by %zu months of follow-up, MCI visits are %zu MCI-C, %zu MCI-NC "
                      "and %zu undecided\n",
                      conversion.horizon_months, conversion.converting, conversion.stable,
                      conversion.undecided);
    }
    return model_fit(out, cohort, &(struct fit_options){*method, usable_cores(), NULL, NULL},
                     error);
}

/* Both files are read before the fit, so that a fault in either shows at once. */
static int predict(struct order *order)
{
    struct input train = {0};
    struct input test = {0};
    struct model *model = NULL;
    struct error error;
    const struct files *at_fault = &order->train;
    enum status status = read_files_to_fit(&train, &order->train, &error);
    struct sources sources = {0};
    if (status == STATUS_OK) {
        order->labelled = has_diagnoses(&train.table);
        status = sources_adopt(&sources, &train, &error);
    }
    if (status == STATUS_OK) {
        at_fault = &order->test;
        struct input_rules rules = {.purpose = PURPOSE_SCORE, .features = &train.table.features};
        status = read_files(&test, &order->test, rules, &error);
    }
    if (status == STATUS_OK) {
        status = sources_check(&sources, "cohort", &test, &error);
    }
    if (status == STATUS_OK) {
        at_fault = &order->train;
        status = fit(&model, &train.table, &order->method, &error);
    }
    if (status == STATUS_OK) {
        status = check_classes(order, &model_summary(model)->classes, &error);
    }
    if (status == STATUS_OK) {
        at_fault = &order->test;
        status = print_predictions(order, model, &test, &error);
    }
    model_free(model);
    input_free(&test);
    input_free(&train);
    return status == STATUS_OK ? EXIT_SUCCESS : report_failure(files_name(at_fault), &error);
}

static enum status read_option(struct order *order, int option, struct error *error)
{
    if (option == 'e') {
        return prediction_engine(&order->question.engine, optarg, error);
    }
    if (option == 'j') {
        return prediction_transduction(&order->joint, optarg, error);
    }
    if (option == 'c') {
        order->replies = order->replies == NULL ? json_array() : order->replies;
        return order->replies == NULL ? fail_memory(error) : STATUS_OK;
    }
    if (option == 'x') {
        order->explain = true;
        return STATUS_OK;
    }
    if (option == 'r') {
        order->reference_class = optarg;
        return STATUS_OK;
    }
    if (option == 'a') {
        bool short_form = strcmp(optarg, "70") == 0;
        question_set_scales(&order->question,
                            short_form ? ADAS_COG_11_MAXIMUM : ADAS_COG_13_MAXIMUM);
        return short_form || strcmp(optarg, "85") == 0
                   ? STATUS_OK
                   : fail(error, STATUS_INVALID, "invalid_setting",
                          "adas-cog-max must be 70 or 85");
    }
    order->train_paths[order->train.count++] = optarg;
    return STATUS_OK;
}

static enum status read_settings(struct order *order, json_t *method, json_t *question,
                                 struct error *error)
{
    enum status status = method_read(&order->method, &order->arena, method, error);
    order->method.reference_class = order->reference_class;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (question, name, value) {
        if (status == STATUS_OK) {
            status = question_read(&order->question, &order->arena, name, value, error);
        }
    }
    if (status == STATUS_OK && order->explain && order->replies != NULL) {
        return fail(error, STATUS_INVALID, "invalid_parameter",
                    "a table has no room for --explain");
    }
    if (status == STATUS_OK && order->explain && order->joint) {
        return fail(error, STATUS_INVALID, "invalid_parameter",
                    "a joint transduction cannot be explained one subject at a time");
    }
    return status;
}

static int run(int argc, char **argv, struct order *order, json_t *method, json_t *question)
{
    struct flags flags = {.options = {{"train", required_argument, NULL, 't'},
                                      {"engine", required_argument, NULL, 'e'},
                                      {"transduction", required_argument, NULL, 'j'},
                                      {"csv", no_argument, NULL, 'c'},
                                      {"explain", no_argument, NULL, 'x'},
                                      {"reference-class", required_argument, NULL, 'r'},
                                      {"adas-cog-max", required_argument, NULL, 'a'},
                                      {"help", no_argument, NULL, 'h'}}};
    flags_add(&flags, question_settings, question);
    flags_add(&flags, method_settings, method);
    flags_add(&flags, file_settings, order->test.settings);
    struct error error;
    int option = 0;
    while ((option = flags_next(&flags, argc, argv)) != -1) {
        if (option == 'h') {
            (void)fputs(help, stdout);
            flags_print_help("Answers", question_settings);
            flags_print_help("Method", method_settings);
            flags_print_help("Files", file_settings);
            return EXIT_SUCCESS;
        }
        if (option == '?' || read_option(order, option, &error) != STATUS_OK) {
            return report_usage(argv[0], option == '?' ? NULL : error.message);
        }
    }
    if (read_settings(order, method, question, &error) != STATUS_OK ||
        files_check_settings(order->test.settings, &error) != STATUS_OK) {
        return report_usage(argv[0], error.message);
    }
    if (order->train.count == 0 || optind == argc) {
        return report_usage(argv[0], "it needs --train COHORT.csv and a test file");
    }
    order->test.paths = (const char *const *)argv + optind;
    order->test.count = (size_t)(argc - optind);
    if (files_use_standard_input(&order->train) && files_use_standard_input(&order->test)) {
        return report_usage(argv[0], "only one of the files can be standard input");
    }
    return predict(order);
}

int command_predict(int argc, char **argv)
{
    struct order order = {0};
    question_set_scales(&order.question, ADAS_COG_13_MAXIMUM);
    json_t *method = json_object();
    json_t *question = json_object();
    order.train_paths = ARENA_NEW(&order.arena, const char *, (size_t)argc);
    order.test.settings = json_object();
    order.train = (struct files){
        .paths = order.train_paths, .settings = order.test.settings, .is_to_learn = true};
    int result =
        order.train_paths == NULL ? EXIT_FAILURE : run(argc, argv, &order, method, question);
    json_decref(order.test.settings);
    json_decref(order.replies);
    json_decref(method);
    json_decref(question);
    arena_free(&order.arena);
    return result;
}
