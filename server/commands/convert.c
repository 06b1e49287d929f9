#include <stdio.h>
#include <stdlib.h>

#include "api/formats/table_writer.h"
#include "server/commands/commands.h"
#include "server/commands/files.h"
#include "server/commands/flags.h"
#include "server/commands/options.h"

static const char help[] =
    "Usage: neurodx convert [OPTION...] FILE-OR-FOLDER...\n"
    "\n"
    "Joins its inputs by subject and visit, and prints one cohort table. It reads FreeSurfer and\n"
    "FastSurfer stats files, subject folders and a whole SUBJECTS_DIR; the tables of\n"
    "asegstats2table, aparcstats2table, ENIGMA, SynthSeg, PETSurfer, Clinica, BIDS and ADNI; "
    "cohort\n"
    "tables and JSON; and, with --mapping, any other table. - is standard input.\n"
    "\n"
    "  --dry-run      show how each column would be read, in place of the table\n"
    "  --spreadsheet  also keep ids such as 007 from becoming numbers, by an apostrophe\n"
    "  --help         show this\n";

static const char *text_of(json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text == NULL ? otherwise : text;
}

/* A folder's files mostly have the same columns, which are shown once. */
static void print_description(json_t *files)
{
    for (size_t f = 0; f < json_array_size(files); f++) {
        json_t *file = json_array_get(files, f);
        json_t *columns = json_object_get(file, "columns");
        json_t *dialects = json_object_get(file, "dialects");
        bool is_new = true;
        for (size_t earlier = 0; is_new && earlier < f; earlier++) {
            is_new =
                !json_equal(columns, json_object_get(json_array_get(files, earlier), "columns"));
        }
        if (!is_new) {
            continue;
        }
        (void)fputs(text_of(file, "name", ""), stdout);
        for (size_t d = 0; d < json_array_size(dialects); d++) {
            (void)printf("%s%s", d == 0 ? ": " : ", ",
                         json_string_value(json_array_get(dialects, d)));
        }
        (void)putchar('\n');
        for (size_t c = 0; c < json_array_size(columns); c++) {
            json_t *column = json_array_get(columns, c);
            (void)printf("  %-36s %-44s %s\n", text_of(column, "column", ""),
                         text_of(column, "read_as", "(not read)"), text_of(column, "reason", ""));
        }
    }
}

static bool has_any(const struct cells *cells)
{
    for (size_t i = 0; i < cells->count; i++) {
        if (!isnan(cells->values[i])) {
            return true;
        }
    }
    return false;
}

/* Files whose ids do not agree show here, as visits that lack one half or the other. */
static void print_counts(const struct table *table)
{
    size_t without_features = 0;
    size_t without_outcome = 0;
    for (size_t row = 0; row < table->count; row++) {
        const struct visit *visit = &table->visits[row];
        without_features += !has_any(&visit->features);
        without_outcome += visit->diagnosis == NULL && !has_any(&visit->scores);
    }
    (void)fprintf(stderr,
                  "neurodx: visits: %zu (%zu without features, %zu without a diagnosis or score); "
                  "features: %zu\n",
                  table->count, without_features, without_outcome, table->features.count);
}

static int convert(struct files *files, enum audience audience)
{
    struct input input;
    struct error error;
    enum status status = read_cohort_files(&input, files, &error);
    if (files->description != NULL) {
        print_description(files->description);
    } else if (status == STATUS_OK) {
        table_write(stdout, &input.table, audience);
    }
    if (status != STATUS_OK) {
        return report_failure(files_name(files), &error);
    }
    print_counts(&input.table);
    input_free(&input);
    return files->description != NULL && files->fault_count > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(int argc, char **argv, struct files *files)
{
    struct flags flags = {.options = {{"dry-run", no_argument, NULL, 'n'},
                                      {"spreadsheet", no_argument, NULL, 's'},
                                      {"help", no_argument, NULL, 'h'}}};
    flags_add(&flags, file_settings, files->settings);
    enum audience audience = FOR_PROGRAMS;
    int option = 0;
    while ((option = flags_next(&flags, argc, argv)) == 'n' || option == 's') {
        audience = option == 's' ? FOR_SPREADSHEETS : audience;
        if (option == 'n' && files->description == NULL) {
            files->description = json_array();
        }
    }
    if (option == 'h') {
        (void)fputs(help, stdout);
        flags_print_help("Files", file_settings);
        return EXIT_SUCCESS;
    }
    struct error error;
    if (option != -1 || files_check_settings(files->settings, &error) != STATUS_OK) {
        return report_usage(argv[0], option != -1 ? NULL : error.message);
    }
    if (optind == argc) {
        return report_usage(argv[0], "it needs a file or a folder");
    }
    files->paths = (const char *const *)argv + optind;
    files->count = (size_t)(argc - optind);
    return convert(files, audience);
}

int command_convert(int argc, char **argv)
{
    struct files files = {.settings = json_object()};
    int result = run(argc, argv, &files);
    json_decref(files.settings);
    json_decref(files.description);
    return result;
}
