/* Times one fit, each engine's predictions and the hypergraph's part in them, on one thread, for
 * speed.py. Usage: timing COHORT.csv NEW.csv */
#include <stdlib.h>

#include "core/model/query.h"
#include "tests/bench/stopwatch.h"
#include "tests/input_read.h"

static enum status read_table(struct input *out, const char *path, enum purpose purpose,
                              struct error *error)
{
    FILE *stream = fopen(path, "rb");
    if (stream == NULL) {
        return fail(error, STATUS_FAILED, "unreadable_file", "cannot open %s", path);
    }
    char *bytes = NULL;
    size_t capacity = 0;
    ssize_t size = getdelim(&bytes, &capacity, '\0', stream); /* text has no NUL: all of it */
    (void)fclose(stream);
    struct input_rules rules = {.purpose = purpose};
    enum status status =
        input_read(out, INPUT_TABLE, bytes, size < 0 ? 0 : (size_t)size, &rules, error);
    free(bytes);
    return status;
}

/* The mean over subjects that the model meets for the first time, slow ones included. */
static enum status time_predictions(const struct model *model, const struct table *subjects,
                                    enum engine engine, struct error *error)
{
    struct moment start = now();
    for (size_t row = 0; row < subjects->count; row++) {
        struct prediction prediction;
        enum status status = model_predict(&prediction, model, subjects, row,
                                           &(struct question){.engine = engine}, error);
        if (status != STATUS_OK) {
            return status;
        }
        if (prediction.abstained || (prediction.caveats & CAVEAT_ENROLLED) != 0) {
            return fail(error, STATUS_FAILED, "not_new", "row %zu was not scored as new", row);
        }
    }
    print_since(start, engine_names[engine], subjects->count);
    return STATUS_OK;
}

/* From a new subject's place in the learned metric to the settled graph. */
static enum status time_reoptimising(const struct model *model, const struct table *subjects,
                                     struct error *error)
{
    struct arena arena = {0};
    double **points = ARENA_NEW(&arena, double *, subjects->count);
    enum status status = points == NULL ? fail_memory(error) : STATUS_OK;
    for (size_t row = 0; row < subjects->count && status == STATUS_OK; row++) {
        struct query query;
        status = query_prepare(&query, &arena, model, subjects, row,
                               &(struct question){.engine = ENGINE_HYPERGRAPH}, error);
        if (status == STATUS_OK && query.pattern != model->complete) {
            status = fail(error, STATUS_FAILED, "incomplete", "row %zu lacks something", row);
        }
        if (status == STATUS_OK) {
            query_consult(&query, model, ENGINE_HYPERGRAPH);
            points[row] = query.point;
        }
        cache_release(model, query.pattern);
    }
    struct moment start = now();
    for (size_t row = 0; row < subjects->count && status == STATUS_OK; row++) {
        struct inference inference;
        status =
            hypergraph_infer(&inference, &model->complete->fits[WHOLE].graph, points[row], error);
    }
    print_since(start, "reoptimise", subjects->count);
    arena_free(&arena);
    return status;
}

static enum status time_model(const struct table *cohort, const struct table *subjects,
                              struct error *error)
{
    struct model *model = NULL;
    struct moment start = now();
    enum status status = model_fit(&model, cohort, &(struct fit_options){0}, error);
    print_since(start, "fit", 1);
    for (size_t engine = 0; status == STATUS_OK && engine < ENGINE_COUNT; engine++) {
        status = time_predictions(model, subjects, (enum engine)engine, error);
    }
    if (status == STATUS_OK) {
        status = time_reoptimising(model, subjects, error);
    }
    model_free(model);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        (void)fputs("Usage: timing COHORT.csv NEW.csv\n", stderr);
        return EXIT_FAILURE;
    }
    struct input cohort = {0};
    struct input subjects = {0};
    struct error error;
    enum status status = model_library_init(&error);
    if (status == STATUS_OK) {
        status = read_table(&cohort, argv[1], PURPOSE_ENROL, &error);
    }
    if (status == STATUS_OK) {
        status = read_table(&subjects, argv[2], PURPOSE_SCORE, &error);
    }
    if (status == STATUS_OK) {
        status = time_model(&cohort.table, &subjects.table, &error);
    }
    input_free(&subjects);
    input_free(&cohort);
    if (status != STATUS_OK) {
        (void)fprintf(stderr, "timing: %s\n", error.message);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
