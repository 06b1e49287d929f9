/* Each person has a latent severity, drawn around their class's mean. A feature is
 *
 *     healthy mean * exp(spread * z),
 *     z = person's own anatomy + site + sex - ageing - vulnerability * severity + scan noise,
 *
 * times head size for a volume. The anatomy is a sum of factors for the whole brain, the lobe, the
 * pair of regions and the side, which is what makes regions correlated.
 *
 * The population comes from a fixed stream, and each person from a stream of their own. So
 * asking for more visits or for missing scans changes no other value. */
#include "core/simulate.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "core/numeric.h"
#include "core/random.h"
#include "core/simulate_atlas.h"

enum {
    CLASSES = 4,
    SITES = 4,
    MAX_MEASURES = 4,
    MAX_COLUMNS = MAX_MEASURES * MAX_ATLAS_REGIONS * 2,
    POPULATION_SEED = 2019,
    FIRST_DAY = 14610, /* 2010-01-01 */
    SECONDS_A_DAY = 86400
};

static const double TYPICAL_AGE = 75;
static const double TYPICAL_ICV = 1.5e6; /* mm3 */

const char *const shape_names[SHAPE_COUNT] = {"zhu", "liu"};

static const char *const site_names[SITES] = {"SIM-A", "SIM-B", "SIM-C", "SIM-D"};

static const struct stage {
    const char *name;
    double severity;    /* mean, at baseline */
    double progression; /* of severity, a year */
    bool converts;      /* to the last stage, between half a year and three years on */
} stages[CLASSES] = {
    {"NC", 0.0, 0.03, false},
    {"MCI-NC", 1.0, 0.08, false},
    {"MCI-C", 2.0, 0.40, true},
    {"AD", 3.0, 0.50, false},
};

enum scan {
    SCAN_MRI,
    SCAN_PET,
    SCAN_COUNT
};

struct measure {
    const char *modality;
    enum scan scan;
    double mean;   /* in health; 0 for the region's volume */
    double spread; /* between healthy people, as a share of the mean */
    double effect; /* of one unit of severity on the most vulnerable region, in spreads */
};

static const struct design {
    const struct atlas *atlas;
    size_t people[CLASSES];
    size_t measure_count;
    struct measure measures[MAX_MEASURES];
} designs[SHAPE_COUNT] = {
    {&atlas_aal,
     {101, 63, 55, 93},
     2,
     {{"mri", SCAN_MRI, 0, 0.10, 0.60}, {"pet", SCAN_PET, 1.25, 0.07, 0.60}}},
    {&atlas_hammers,
     {77, 102, 67, 85},
     4,
     {{"pet", SCAN_PET, 1.25, 0.07, 0.70},
      {"mri_volume", SCAN_MRI, 0, 0.10, 0.70},
      {"mri_solidity", SCAN_MRI, 0.60, 0.04, 0.40},
      {"mri_convexity", SCAN_MRI, 0.70, 0.03, 0.30}}},
};

/* One feature of the population. Effects are in spreads. */
struct column {
    size_t measure;
    size_t region;
    double mean;
    double disease; /* of one unit of severity */
    double ageing;  /* of a decade */
    double male;
    double sites[SITES];
};

struct population {
    const struct design *design;
    struct column columns[MAX_COLUMNS];
    size_t column_count;
    size_t mmse;
    size_t adas_cog;
};

struct person {
    const struct stage *stage;
    struct visit baseline; /* the id and the covariates */
    size_t site;
    size_t first_day;
    double severity[SCAN_COUNT]; /* as each scan shows it */
    double impairment;           /* severity as cognitive tests show it */
    double progression;
    double conversion_years;
    double anatomy[MAX_COLUMNS];
};

static double round_to(double value, double steps_in_one)
{
    return round(value * steps_in_one) / steps_in_one;
}

static double normal(struct random *random, double mean, double deviation)
{
    return mean + deviation * random_normal(random);
}

static enum status add_measure(struct population *population, struct table *table, size_t which,
                               struct random *random, struct error *error)
{
    const struct atlas *atlas = population->design->atlas;
    const struct measure *measure = &population->design->measures[which];
    double scanners[SITES];
    for (size_t site = 0; site < SITES; site++) {
        scanners[site] = normal(random, 0, 0.3);
    }
    for (size_t r = 0; r < atlas->count; r++) {
        const struct region *region = &atlas->regions[r];
        double mean = measure->mean > 0 ? measure->mean * normal(random, 1, 0.06) : region->volume;
        double weakness = measure->scan == SCAN_PET ? region->hypometabolism : region->atrophy;
        for (size_t side = 0; side < (region->midline ? 1U : 2U); side++) {
            char name[64];
            const char *suffix = side == 0 ? "_L" : "_R";
            (void)snprintf(name, sizeof name, "%s:%s%s", measure->modality, region->name,
                           region->midline ? "" : suffix);
            size_t index = 0;
            enum status status = table_add_feature(&index, table, name, error);
            if (status != STATUS_OK) {
                return status;
            }
            struct column *column = &population->columns[index];
            *column = (struct column){.measure = which, .region = r};
            column->mean = mean * normal(random, 1, 0.02);
            column->disease = -measure->effect * weakness;
            column->ageing = copysign(normal(random, 0.3, 0.08), column->disease);
            column->male = normal(random, -0.1, 0.1);
            for (size_t site = 0; site < SITES; site++) {
                column->sites[site] = normal(random, scanners[site], 0.15);
            }
            population->column_count++;
        }
    }
    return STATUS_OK;
}

static enum status draw_population(struct population *population, struct table *table,
                                   struct error *error)
{
    struct random random = {POPULATION_SEED};
    enum status status = table_add_score(&population->mmse, table, "mmse", error);
    if (status == STATUS_OK) {
        status = table_add_score(&population->adas_cog, table, "adas_cog", error);
    }
    for (size_t m = 0; status == STATUS_OK && m < population->design->measure_count; m++) {
        status = add_measure(population, table, m, &random, error);
    }
    return status;
}

/* With the scan noise, the variances of the four factors add up to about one. */
static void draw_anatomy(struct person *person, const struct population *population,
                         struct random *random)
{
    const struct atlas *atlas = population->design->atlas;
    double shared[MAX_MEASURES][MAX_ATLAS_REGIONS] = {0};
    for (size_t m = 0; m < population->design->measure_count; m++) {
        double brain = normal(random, 0, 0.45);
        double lobes[LOBE_COUNT];
        for (size_t lobe = 0; lobe < LOBE_COUNT; lobe++) {
            lobes[lobe] = normal(random, brain, 0.4);
        }
        for (size_t r = 0; r < atlas->count; r++) {
            shared[m][r] = normal(random, lobes[atlas->regions[r].lobe], 0.55);
        }
    }
    for (size_t c = 0; c < population->column_count; c++) {
        const struct column *column = &population->columns[c];
        person->anatomy[c] = normal(random, shared[column->measure][column->region], 0.5);
    }
}

static void draw_person(struct person *person, const struct population *population,
                        struct random *random)
{
    const struct stage *stage = person->stage;
    struct visit *baseline = &person->baseline;
    person->site = random_below(random, SITES);
    person->first_day = FIRST_DAY + random_below(random, 1826);
    baseline->site = site_names[person->site];
    baseline->sex = random_below(random, 2) == 0 ? SEX_FEMALE : SEX_MALE;
    baseline->age = clamp(normal(random, TYPICAL_AGE, 6.5), 55, 92);
    baseline->education = round(clamp(normal(random, 15.5, 3), 6, 20));
    double head = baseline->sex == SEX_MALE ? 1.06 : 0.94;
    baseline->icv = round(TYPICAL_ICV * normal(random, head, 0.07));

    double severity = normal(random, stage->severity, 0.4);
    for (size_t scan = 0; scan < SCAN_COUNT; scan++) {
        person->severity[scan] = normal(random, severity, 0.35);
    }
    person->impairment = normal(random, severity, 0.3) - 0.03 * (baseline->education - 15.5);
    person->progression = stage->progression * exp(normal(random, 0, 0.3));
    person->conversion_years = 0.5 + 2.5 * random_uniform(random);
    draw_anatomy(person, population, random);
}

static enum status draw_features(struct table *table, struct visit *visit,
                                 const struct population *population, const struct person *person,
                                 double decline, double missing, struct random *random,
                                 struct error *error)
{
    enum scan absent = random_uniform(random) < 0.75 ? SCAN_PET : SCAN_MRI;
    bool incomplete = random_uniform(random) < missing;
    enum status status = STATUS_OK;
    for (size_t c = 0; status == STATUS_OK && c < population->column_count; c++) {
        const struct column *column = &population->columns[c];
        const struct measure *measure = &population->design->measures[column->measure];
        double z = normal(random, person->anatomy[c], 0.25) + column->sites[person->site] +
                   (visit->sex == SEX_MALE ? column->male : 0) +
                   column->ageing * (visit->age - TYPICAL_AGE) / 10 +
                   column->disease * (person->severity[measure->scan] + decline);
        double value = column->mean * exp(measure->spread * z);
        if (measure->mean == 0) {
            value *= pow(visit->icv / TYPICAL_ICV, 0.7);
        }
        if (!incomplete || measure->scan != absent) {
            status = table_set_feature(table, visit, c, round_to(value, 1e4), error);
        }
    }
    return status;
}

/* Both scales change faster as the disease advances. ADAS-Cog fits either of its maxima. */
static enum status draw_scores(struct table *table, struct visit *visit,
                               const struct population *population, double impairment,
                               struct random *random, struct error *error)
{
    double loss = impairment + 0.25 * impairment * fmax(impairment, 0);
    double mmse = round(clamp(normal(random, 29 - 1.1 * loss, 1.1), 0, 30));
    double adas_cog = round_to(clamp(normal(random, 6.5 + 2.4 * loss, 2.4), 0, 70), 10);
    enum status status = table_set_score(table, visit, population->mmse, mmse, error);
    if (status != STATUS_OK) {
        return status;
    }
    return table_set_score(table, visit, population->adas_cog, adas_cog, error);
}

static enum status add_visit(struct table *table, const struct population *population,
                             const struct person *person, size_t year, double missing,
                             struct random *random, struct error *error)
{
    struct visit *visit = NULL;
    enum status status = table_add_visit(&visit, table, error);
    if (status != STATUS_OK) {
        return status;
    }
    *visit = person->baseline;
    size_t days = year == 0 ? 0 : 365 * year - 20 + random_below(random, 41);
    double years = (double)days / 365.25;
    visit->age = round_to(visit->age + years, 10);
    bool converted = person->stage->converts && (double)year >= person->conversion_years;
    visit->diagnosis = converted ? stages[CLASSES - 1].name : person->stage->name;

    char text[32];
    (void)snprintf(text, sizeof text, "m%zu", 12 * year);
    visit->name = year == 0 ? "bl" : arena_text(&table->arena, text);
    time_t moment = (time_t)(person->first_day + days) * SECONDS_A_DAY;
    struct tm calendar;
    (void)strftime(text, sizeof text, "%Y-%m-%d", gmtime_r(&moment, &calendar));
    visit->date = arena_text(&table->arena, text);

    double decline = person->progression * years;
    status = draw_scores(table, visit, population, person->impairment + decline, random, error);
    if (status != STATUS_OK) {
        return status;
    }
    return draw_features(table, visit, population, person, decline, missing, random, error);
}

static size_t paper_size(const struct design *design)
{
    size_t people = 0;
    for (size_t k = 0; k < CLASSES; k++) {
        people += design->people[k];
    }
    return people;
}

/* The class at the same share of the paper's cohort as `rank` is of `subjects`. */
static const struct stage *stage_at(const struct design *design, size_t rank, size_t subjects)
{
    size_t position = (2 * rank + 1) * paper_size(design) / (2 * subjects);
    size_t k = 0;
    while (k + 1 < CLASSES && position >= design->people[k]) {
        position -= design->people[k];
        k++;
    }
    return &stages[k];
}

static enum status add_people(struct table *table, const struct population *population,
                              const struct simulation *simulation, struct error *error)
{
    size_t *ranks = ARENA_NEW(&table->arena, size_t, simulation->subjects);
    if (ranks == NULL) {
        return fail_memory(error);
    }
    for (size_t i = 0; i < simulation->subjects; i++) {
        ranks[i] = i;
    }
    struct random cohort = {simulation->seed};
    cohort.state = random_next(&cohort);
    random_shuffle(&cohort, ranks, simulation->subjects);

    enum status status = STATUS_OK;
    for (size_t i = 0; status == STATUS_OK && i < simulation->subjects; i++) {
        char id[48];
        (void)snprintf(id, sizeof id, "SIM-%" PRIu64 "-%04zu", simulation->seed, i + 1);
        struct person person = {
            .stage = stage_at(population->design, ranks[i], simulation->subjects),
            .baseline.subject_id = arena_text(&table->arena, id),
        };
        struct random random = {random_next(&cohort)};
        draw_person(&person, population, &random);
        for (size_t year = 0; status == STATUS_OK && year < simulation->visits; year++) {
            status =
                add_visit(table, population, &person, year, simulation->missing, &random, error);
        }
    }
    return table->arena.failed ? fail_memory(error) : status;
}

enum status simulate(struct table *out, const struct simulation *simulation, struct error *error)
{
    *out = (struct table){0};
    struct population population = {.design = &designs[simulation->shape]};
    struct simulation settings = *simulation;
    settings.subjects = settings.subjects > 0 ? settings.subjects : paper_size(population.design);
    settings.visits = settings.visits > 0 ? settings.visits : 1;
    if (settings.visits > MAX_SIMULATED_VISITS ||
        settings.subjects > MAX_VISITS / settings.visits) {
        return fail(error, STATUS_TOO_LARGE, "too_many_visits",
                    "at most %d visits a subject, and %d in all", MAX_SIMULATED_VISITS, MAX_VISITS);
    }
    if (!(settings.missing >= 0 && settings.missing <= 1)) {
        return fail(error, STATUS_INVALID, "out_of_range",
                    "the share of visits with a missing scan must be from 0 to 1");
    }
    enum status status = draw_population(&population, out, error);
    if (status == STATUS_OK) {
        status = add_people(out, &population, &settings, error);
    }
    if (status != STATUS_OK) {
        table_free(out);
    }
    return status;
}
