#include "core/preprocess/screen.h"

#include <math.h>

#include "core/numeric.h"
#include "core/preprocess/scaler.h"

#define USUAL_TAIL 0.02
#define CORE_TAIL 0.1
#define SHADING_TAIL 0.005
#define FAR_DEVIATIONS 6.0
#define ABSURD_FACTOR 50.0
#define SCATTER_FACTOR 1.75

/* A modality is at fault if a third of its cells are, and never for one cell. */
enum {
    FAULTY_ONE_IN = 3,
    MIN_FAULTY_CELLS = 2,
    MIN_SCATTER_CELLS = 12
};

/* Two are swapped if a quarter of their cells are unusual, and a quarter as many once exchanged. */
enum {
    SWAPPED_ONE_IN = 4,
    SWAPPED_FACTOR = 4
};

/* A modality is off the scale if at most a tenth of its cells are near their medians, which are
 * taken from so many evenly spaced rows. */
enum {
    NEAR_ONE_IN = 10,
    MEDIAN_ROWS = 500
};

/* How many values to pass over at each end: at least one, which may be the faulty row's. */
static size_t trimmed(size_t count, double tail)
{
    return (size_t)larger(tail * (double)count, 1.0);
}

/* A narrow positive feature, such as a volume, cannot be zero, unless the cohort shades down to it.
 */
static void set_absurd(struct fences *fences, const struct ranked *sorted, size_t count)
{
    double low = sorted[trimmed(count, CORE_TAIL)].value;
    double high = sorted[count - 1 - trimmed(count, CORE_TAIL)].value;
    double size = larger(fabs(low), fabs(high));
    if (low == high) {
        return;
    }
    /* A structure that most people lack has its usual size among those who have it. */
    size_t having = 0;
    while (having < count && sorted[count - 1 - having].value > 0.0) {
        having++;
    }
    if (low == 0.0 && 2 * having < count && having > 1) {
        size = larger(size, sorted[count - 1 - trimmed(having, CORE_TAIL)].value);
    }
    size_t vanished = 0;
    size_t halved = 0;
    bool shades_down = false;
    for (size_t i = 0; i < count; i++) {
        double value = sorted[i].value;
        vanished += fabs(value) < size / ABSURD_FACTOR / 2.0;
        shades_down |= value > low / ABSURD_FACTOR && value < low / 4.0;
        halved += value > low / ABSURD_FACTOR && value <= low / 2.0;
    }
    shades_down |= halved > trimmed(count, SHADING_TAIL);
    bool narrow = low > 0.0 && high < 4.0 * low;
    fences->vanishing = vanished <= trimmed(count, CORE_TAIL) ? size / ABSURD_FACTOR / 2.0 : 0.0;
    fences->absurd_high = ABSURD_FACTOR * size * (narrow ? 1.0 : 4.0);
    fences->absurd_low = narrow && !shades_down ? low / ABSURD_FACTOR : -fences->absurd_high;
}

/* The normal deviate that leaves `tail` above it, to 1% (Tukey's lambda approximation). */
static double deviate_beyond(double tail)
{
    return 4.91 * (pow(1.0 - tail, 0.14) - pow(tail, 0.14));
}

/* The fences stand FAR_DEVIATIONS out if the feature is normal, and further if it is skewed or the
 * cohort small. A positive feature's are also taken on a log scale. */
static void set_far(struct fences *fences, const struct ranked *sorted, size_t count)
{
    size_t skipped = trimmed(count, USUAL_TAIL);
    double low = sorted[skipped].value;
    double high = sorted[count - 1 - skipped].value;
    fences->usual_low = low;
    fences->usual_high = high;
    if (low == high) {
        return;
    }
    double deviations = deviate_beyond((double)(skipped + 1) / (double)(count + 1));
    double spans = (FAR_DEVIATIONS * (1.0 + 6.0 / (double)count) - deviations) / (2.0 * deviations);
    fences->far_low = low - spans * (high - low);
    fences->far_high = high + spans * (high - low);
    if (low > 0.0) {
        double ratio = pow(high / low, spans);
        fences->far_low = clamp(fences->far_low, low / ratio / 3.0, low / ratio);
        fences->far_high = larger(fences->far_high, high * smaller(ratio, ABSURD_FACTOR));
    }
}

static void fit_fences(struct fences *fences, const struct ranked *sorted, size_t count)
{
    *fences = (struct fences){NAN, NAN, -INFINITY, INFINITY, -INFINITY, INFINITY, 0.0};
    if (count < MIN_SCREENED) {
        return;
    }
    set_absurd(fences, sorted, count);
    size_t first = 0;
    while (sorted[first].value < fences->absurd_low) {
        first++;
    }
    while (sorted[count - 1].value > fences->absurd_high) {
        count--;
    }
    set_far(fences, sorted + first, count - first);
}

static double standardised(const struct fences *fences, double value)
{
    double half = 0.5 * (fences->usual_high - fences->usual_low);
    return half > 0.0 ? clamp((value - fences->usual_low) / half - 1.0, -2.5, 2.5) : NAN;
}

/* How unevenly a modality's cells sit in their ranges. Disease and head size move many regions
 * together, while another modality's values land anywhere. NaN for too few cells. */
static double scatter(const struct screen *screen, size_t modality, const double *values)
{
    double sum = 0.0;
    double squares = 0.0;
    double count = 0.0;
    for (size_t i = screen->modality_start[modality]; i < screen->modality_start[modality + 1];
         i++) {
        double place = isnan(values[i]) ? NAN : standardised(&screen->fences[i], values[i]);
        if (!isnan(place)) {
            sum += place;
            squares += place * place;
            count += 1.0;
        }
    }
    return count < MIN_SCATTER_CELLS ? NAN : sqrt(larger(squares - sum * sum / count, 0.0) / count);
}

/* Whether every value is zero in all but name, even where one alone often is. */
static bool is_blank(const struct screen *screen, size_t modality, const double *values)
{
    size_t given = 0;
    for (size_t i = screen->modality_start[modality]; i < screen->modality_start[modality + 1];
         i++) {
        double size = fmax(fabs(screen->fences[i].usual_low), fabs(screen->fences[i].usual_high));
        if (fabs(values[i]) > size / ABSURD_FACTOR) {
            return false;
        }
        given += !isnan(values[i]) && size > 0.0;
    }
    return given >= MIN_SCATTER_CELLS;
}

/* Whether nearly all of a modality's values are zero, or in another unit, beside the medians. */
static bool is_off_scale(const struct screen *screen, size_t modality, const double *medians,
                         const double *values)
{
    size_t judged = 0;
    size_t near = 0;
    for (size_t i = screen->modality_start[modality]; i < screen->modality_start[modality + 1];
         i++) {
        double ratio = fabs(values[i] / medians[i]);
        judged += isfinite(ratio);
        near += ratio > 1.0 / ABSURD_FACTOR && ratio < ABSURD_FACTOR;
    }
    return judged >= MIN_SCATTER_CELLS && NEAR_ONE_IN * near <= judged;
}

/* A whole batch of faulty scans would move the quantiles, and pass for usual. Medians hold while
 * most visits are sound. Returns `values`, or a copy without those scans. */
static struct matrix without_off_scale(struct arena *scratch, const struct screen *screen,
                                       struct matrix values, struct ranked *sorted)
{
    const size_t *start = screen->modality_start;
    double *medians = ARENA_NEW(scratch, double, values.columns);
    size_t step = 1 + values.rows / MEDIAN_ROWS;
    struct matrix spaced = {values.values, values.rows / step, values.columns * step};
    for (size_t feature = 0; feature < values.columns && !scratch->failed; feature++) {
        size_t count = sort_feature(sorted, spaced, feature);
        medians[feature] = count < MIN_SCREENED ? NAN : sorted[count / 2].value;
    }
    struct matrix sound = values;
    for (size_t row = 0; row < values.rows; row++) {
        for (size_t modality = 0; modality < screen->modalities && !scratch->failed; modality++) {
            if (!is_off_scale(screen, modality, medians, matrix_row(values, row))) {
                continue;
            }
            if (sound.values == values.values) {
                sound.values = arena_copy(scratch, values.values, values.rows,
                                          values.columns * sizeof(double));
            }
            for (size_t i = start[modality]; i < start[modality + 1] && !scratch->failed; i++) {
                matrix_row(sound, row)[i] = NAN;
            }
        }
    }
    return sound;
}

bool screen_fit(struct screen *screen, struct arena *arena, struct matrix values)
{
    struct arena scratch = {0};
    struct ranked *sorted = ARENA_NEW(&scratch, struct ranked, 2 * values.rows);
    screen->fences = ARENA_NEW(arena, struct fences, values.columns);
    values = without_off_scale(&scratch, screen, values, sorted);
    bool succeeded = !scratch.failed && screen->fences != NULL;
    for (size_t feature = 0; feature < values.columns && succeeded; feature++) {
        fit_fences(&screen->fences[feature], sorted, sort_feature(sorted, values, feature));
    }
    for (size_t modality = 0; modality < screen->modalities && succeeded; modality++) {
        size_t count = 0;
        size_t blanks = 0;
        for (size_t row = 0; row < values.rows; row++) {
            blanks += is_blank(screen, modality, matrix_row(values, row));
            sorted[count].value = scatter(screen, modality, matrix_row(values, row));
            count += !isnan(sorted[count].value);
        }
        sort_ranked(sorted, sorted + values.rows, count);
        screen->scatter_limit[modality] = INFINITY;
        if (count >= (size_t)4 * MIN_SCREENED) {
            double usual = sorted[count - 1 - trimmed(count, USUAL_TAIL)].value;
            screen->scatter_limit[modality] = SCATTER_FACTOR * usual;
            screen->never_blank |= (uint64_t)(blanks <= trimmed(count, USUAL_TAIL)) << modality;
        }
    }
    arena_free(&scratch);
    return succeeded;
}

/* Each of these is false for a missing value. */
static bool is_absurd(const struct fences *fences, double value)
{
    return value < fences->absurd_low || value > fences->absurd_high;
}

static bool is_far(const struct fences *fences, double value)
{
    return value < fences->far_low || value > fences->far_high || is_absurd(fences, value);
}

static bool is_suspect(const struct fences *fences, double value)
{
    return is_far(fences, value) || fabs(value) < fences->vanishing;
}

static bool is_unusual(const struct fences *fences, double value)
{
    return value < fences->usual_low || value > fences->usual_high;
}

static void name_fault(struct faults *faults, const struct screen *screen, size_t feature)
{
    if (faults->count < MAX_NAMED_FAULTS) {
        const struct fences *fences = &screen->fences[feature];
        faults->named[faults->count] =
            (struct fault){feature, fences->usual_low, fences->usual_high};
    }
    faults->count++;
}

struct tally {
    size_t given;
    size_t suspect;
    size_t absurd;
};

static struct tally count_cells(const struct screen *screen, size_t from, size_t to,
                                const double *values)
{
    struct tally tally = {0};
    for (size_t i = from; i < to; i++) {
        tally.given += !isnan(values[i]);
        tally.suspect += is_suspect(&screen->fences[i], values[i]);
        tally.absurd += is_absurd(&screen->fences[i], values[i]);
    }
    return tally;
}

static bool is_widespread(struct tally tally)
{
    return tally.suspect >= MIN_FAULTY_CELLS && FAULTY_ONE_IN * tally.suspect >= tally.given;
}

/* Of the cells of one modality, those outside the usual ranges of another of the same size. */
static size_t count_unusual(const struct screen *screen, size_t modality, size_t judge,
                            const double *values)
{
    const size_t *start = screen->modality_start;
    size_t unusual = 0;
    for (size_t i = 0; i < start[modality + 1] - start[modality]; i++) {
        unusual += is_unusual(&screen->fences[start[judge] + i], values[start[modality] + i]);
    }
    return unusual;
}

static size_t size_of(const struct screen *screen, size_t modality)
{
    return screen->modality_start[modality + 1] - screen->modality_start[modality];
}

/* Two modalities on like scales can be swapped without any value being far out. It shows in that
 * they would fit much better exchanged, which disease does not bring about. A modality without a
 * limit on its scatter is too small, or too rare, to tell. */
static uint64_t find_swapped(const struct screen *screen, const double *values)
{
    size_t own[MAX_MODALITIES];
    uint64_t swapped = 0;
    for (size_t first = 0; first < screen->modalities; first++) {
        size_t size = size_of(screen, first);
        own[first] = count_unusual(screen, first, first, values);
        for (size_t second = 0; second < first && isfinite(screen->scatter_limit[first]);
             second++) {
            size_t misfits = own[first] + own[second];
            if (size != size_of(screen, second) || isinf(screen->scatter_limit[second]) ||
                own[first] == 0 || own[second] == 0 || SWAPPED_ONE_IN * misfits < 2 * size) {
                continue;
            }
            size_t exchanged = count_unusual(screen, first, second, values) +
                               count_unusual(screen, second, first, values);
            if (SWAPPED_FACTOR * (exchanged + 1) <= misfits) {
                swapped |= (uint64_t)1 << first | (uint64_t)1 << second;
            }
        }
    }
    return swapped;
}

/* An extreme value loses the benefit of the doubt in bad company: among several absurd ones, or in
 * a visit that is suspect throughout. */
void screen_apply(struct findings *out, const struct screen *screen, double *values)
{
    const size_t *start = screen->modality_start;
    *out = (struct findings){0};
    uint64_t swapped = find_swapped(screen, values);
    struct tally visit = count_cells(screen, 0, start[screen->modalities], values);
    for (size_t modality = 0; modality < screen->modalities; modality++) {
        struct tally tally = {0};
        if (visit.suspect > 0) {
            tally = count_cells(screen, start[modality], start[modality + 1], values);
        }
        bool widespread = is_widespread(tally);
        bool blank =
            (screen->never_blank >> modality & 1U) != 0 && is_blank(screen, modality, values);
        bool faulty = blank || widespread || (swapped >> modality & 1U) != 0 ||
                      scatter(screen, modality, values) > screen->scatter_limit[modality];
        bool bad_company = tally.absurd > MIN_FAULTY_CELLS || is_widespread(visit);
        out->faulty_modalities |= (uint64_t)faulty << modality;
        for (size_t i = start[modality]; i < start[modality + 1] && (faulty || tally.suspect > 0);
             i++) {
            const struct fences *fences = &screen->fences[i];
            bool at_fault = is_absurd(fences, values[i]) ||
                            ((faulty || bad_company) && is_suspect(fences, values[i])) ||
                            (faulty && !widespread && is_unusual(fences, values[i]));
            if (at_fault || is_far(fences, values[i])) {
                name_fault(at_fault ? &out->set_aside : &out->extreme, screen, i);
            }
            values[i] = faulty || at_fault ? NAN : values[i];
        }
    }
}

void screen_archive(struct archive *archive, struct screen *screen)
{
    archive_count(archive, "screen.modalities", &screen->modalities, MAX_MODALITIES);
    ARCHIVE_VALUE(archive, "screen.modality_start", screen->modality_start);
    ARCHIVE_VALUE(archive, "screen.scatter_limit", screen->scatter_limit);
    ARCHIVE_VALUE(archive, "screen.never_blank", screen->never_blank);
    ARCHIVE_ARRAY(archive, "screen.fences", screen->fences,
                  screen->modality_start[screen->modalities]);
}
