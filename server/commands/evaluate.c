#include <stdio.h>
#include <stdlib.h>

#include "api/evaluation/options.h"
#include "api/evaluation/report.h"
#include "api/method.h"
#include "api/render.h"
#include "server/commands/commands.h"
#include "server/commands/files.h"
#include "server/commands/flags.h"
#include "server/commands/options.h"
#include "server/commands/progress.h"
#include "server/cores.h"

static const char help[] =
    "Usage: neurodx evaluate [OPTION...] COHORT.csv...\n"
    "\n"
    "Cross-validates every engine on the cohort, split by person, and prints a report. It reads\n"
    "and joins whatever 'neurodx convert' does; - is standard input.\n"
    "\n"
    "  --json  print JSON, with the folds and each visit's predictions\n"
    "  --help  show this\n";

static enum status print_report(const struct evaluation *evaluation, bool as_json,
                                struct error *error)
{
    if (!as_json) {
        return evaluation_write(stdout, evaluation) ? STATUS_OK : fail_memory(error);
    }
    json_t *report = evaluation_render_whole(evaluation);
    bool printed = report != NULL && json_dumpf(report, stdout, RENDER_FLAGS) == 0;
    json_decref(report);
    (void)putchar('\n');
    return printed || ferror(stdout) ? STATUS_OK : fail_memory(error);
}

static int evaluate_files(struct files files, struct evaluation_options options, bool as_json)
{
    struct input cohort = {0};
    struct evaluation *evaluation = NULL;
    struct progress_bar bar = progress_start();
    options.threads = usable_cores();
    options.progress = progress_draw;
    options.context = &bar;
    struct error error;
    enum status status = read_files_to_fit(&cohort, &files, &error);
    if (status == STATUS_OK) {
        status = evaluate(&evaluation, &cohort.table, &options, &error);
    }
    progress_erase(&bar);
    if (status == STATUS_OK) {
        status = print_report(evaluation, as_json, &error);
    }
    evaluation_free(evaluation);
    input_free(&cohort);
    return status == STATUS_OK ? EXIT_SUCCESS : report_failure(files_name(&files), &error);
}

static int run(int argc, char **argv, json_t *request, json_t *reading, struct arena *arena)
{
    struct flags flags = {
        .options = {{"json", no_argument, NULL, 'j'}, {"help", no_argument, NULL, 'h'}}};
    flags_add(&flags, evaluation_settings, request);
    flags_add(&flags, method_settings, json_object_get(request, "method"));
    flags_add(&flags, file_settings, reading);
    bool as_json = false;
    int option = 0;
    while ((option = flags_next(&flags, argc, argv)) == 'j') {
        as_json = true;
    }
    if (option == 'h') {
        (void)fputs(help, stdout);
        flags_print_help("Evaluation", evaluation_settings);
        flags_print_help("Method", method_settings);
        flags_print_help("Files", file_settings);
        return EXIT_SUCCESS;
    }
    if (option != -1) {
        return report_usage(argv[0], NULL);
    }
    struct evaluation_options options = {0};
    struct error error;
    if (evaluation_read_options(&options, arena, request, &error) != STATUS_OK ||
        files_check_settings(reading, &error) != STATUS_OK) {
        return report_usage(argv[0], error.message);
    }
    if (optind == argc) {
        return report_usage(argv[0], "it needs a cohort file");
    }
    struct files files = {.paths = (const char *const *)argv + optind,
                          .count = (size_t)(argc - optind),
                          .settings = reading};
    return evaluate_files(files, options, as_json);
}

int command_evaluate(int argc, char **argv)
{
    struct arena arena = {0};
    json_t *request = json_pack("{s:{}}", "method");
    json_t *reading = json_object();
    int result = run(argc, argv, request, reading, &arena);
    json_decref(reading);
    json_decref(request);
    arena_free(&arena);
    return result;
}
