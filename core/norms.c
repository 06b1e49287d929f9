#include "core/norms.h"

#include <math.h>
#include <string.h>

#include "core/numeric.h"

#define MIN_NORM_PEOPLE 5.0

/* `spreads` is working room. */
static void measure(struct moments *moments, struct spread *spreads, struct matrix values,
                    const double *weights)
{
    memset(spreads, 0, values.columns * sizeof *spreads);
    for (size_t row = 0; row < values.rows; row++) {
        const double *cells = matrix_row(values, row);
        for (size_t i = 0; i < values.columns && weights[row] > 0.0; i++) {
            if (!isnan(cells[i])) {
                spread_add(&spreads[i], cells[i], weights[row]);
            }
        }
    }
    for (size_t i = 0; i < values.columns; i++) {
        struct spread spread = spreads[i];
        bool known = spread.mass >= MIN_NORM_PEOPLE - 1e-9 && spread.squares > 0.0;
        moments[i].mean = spread.mean;
        moments[i].deviation = known ? sqrt(spread.squares / (spread.mass - 1.0)) : NAN;
    }
}

static void standardise(double *values, const struct moments *moments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        values[i] = (values[i] - moments[i].mean) / moments[i].deviation;
    }
}

static size_t feature_count(const struct norms *norms)
{
    return norms->adjuster.modality_start[norms->adjuster.modalities];
}

enum status norms_fit(struct norms *norms, struct arena *arena, struct matrix values,
                      const struct adjuster_input *input, struct error *error)
{
    struct arena scratch = {0};
    struct spread *spreads = ARENA_NEW(&scratch, struct spread, values.columns);
    double *weights = ARENA_NEW(&scratch, double, values.rows);
    norms->cohort = ARENA_NEW(arena, struct moments, values.columns);
    norms->reference = ARENA_NEW(arena, struct moments, values.columns);
    if (scratch.failed || arena->failed) {
        arena_free(&scratch);
        return fail_memory(error);
    }
    measure(norms->cohort, spreads, values, input->targets->weights);
    for (size_t row = 0; row < values.rows; row++) {
        standardise(matrix_row(values, row), norms->cohort, values.columns);
    }
    enum status status = adjuster_fit(&norms->adjuster, arena, values, input, error);
    norms->of_reference = reference_weights(weights, input->targets, input->reference);
    measure(norms->reference, spreads, values, weights);
    arena_free(&scratch);
    return status;
}

void norms_apply(const struct norms *norms, double *values,
                 const struct circumstances *circumstances)
{
    standardise(values, norms->cohort, feature_count(norms));
    adjuster_apply(&norms->adjuster, values, circumstances);
    standardise(values, norms->reference, feature_count(norms));
}

void norms_archive(struct archive *archive, struct norms *norms)
{
    ARCHIVE_VALUE(archive, "norms.of_reference", norms->of_reference);
    adjuster_archive(archive, &norms->adjuster);
    ARCHIVE_ARRAY(archive, "norms.cohort", norms->cohort, feature_count(norms));
    ARCHIVE_ARRAY(archive, "norms.reference", norms->reference, feature_count(norms));
}
