#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/formats/table_writer.h"
#include "core/simulate.h"
#include "server/commands/commands.h"
#include "server/commands/options.h"

static const char help[] =
    "Usage: neurodx simulate [OPTION...] > COHORT.csv\n"
    "\n"
    "Writes a cohort table of simulated people, for trying neurodx out. Results on it say\n"
    "nothing about accuracy on patients.\n"
    "\n"
    "  --shape NAME     zhu: 312 subjects, 90 regions x MRI and PET (default)\n"
    "                   liu: 331 subjects, 83 regions x 4 measures\n"
    "  --subjects N     another number of subjects, in the same class proportions\n"
    "  --seed S         each seed draws other people from the same population (default 1)\n"
    "  --visits N       yearly visits of each subject, 1 to 10 (default 1)\n"
    "  --missing SHARE  the share of visits that lack one scan, 0 to 1 (default 0)\n"
    "  --help           show this\n";

/* What is wrong with the option's value, or NULL. */
static const char *read_option(struct simulation *simulation, int option, const char *value)
{
    uint64_t number = 0;
    char *end = NULL;
    switch (option) {
    case 'p':
        for (simulation->shape = 0; simulation->shape < SHAPE_COUNT; simulation->shape++) {
            if (strcmp(value, shape_names[simulation->shape]) == 0) {
                return NULL;
            }
        }
        return "--shape must be zhu or liu";
    case 'n':
        if (!option_whole_number(&number, value, 1, MAX_VISITS)) {
            return "--subjects must be a whole number from 1 to 1000000";
        }
        simulation->subjects = number;
        return NULL;
    case 'v':
        if (!option_whole_number(&number, value, 1, MAX_SIMULATED_VISITS)) {
            return "--visits must be a whole number from 1 to 10";
        }
        simulation->visits = number;
        return NULL;
    case 's':
        return option_whole_number(&simulation->seed, value, 0, UINT64_MAX)
                   ? NULL
                   : "--seed must be a whole number, 0 or more";
    default:
        simulation->missing = strtod(value, &end);
        return end != value && *end == '\0' && simulation->missing >= 0 && simulation->missing <= 1
                   ? NULL
                   : "--missing must be a share from 0 to 1, such as 0.2";
    }
}

int command_simulate(int argc, char **argv)
{
    static const struct option options[] = {
        {"shape", required_argument, NULL, 'p'},
        {"subjects", required_argument, NULL, 'n'},
        {"seed", required_argument, NULL, 's'},
        {"visits", required_argument, NULL, 'v'},
        {"missing", required_argument, NULL, 'm'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct simulation simulation = {.seed = 1};
    int option = 0;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
        if (option == 'h') {
            (void)fputs(help, stdout);
            return EXIT_SUCCESS;
        }
        const char *problem = option == '?' ? NULL : read_option(&simulation, option, optarg);
        if (option == '?' || problem != NULL) {
            return report_usage(argv[0], problem);
        }
    }
    if (optind < argc) {
        return report_usage(argv[0], "it takes no file: the table goes to standard output");
    }
    struct table table;
    struct error error;
    if (simulate(&table, &simulation, &error) != STATUS_OK) {
        return report_failure(NULL, &error);
    }
    (void)fputs("neurodx: these data are simulated; no row describes a real person\n", stderr);
    table_write(stdout, &table, FOR_PROGRAMS);
    table_free(&table);
    return EXIT_SUCCESS;
}
