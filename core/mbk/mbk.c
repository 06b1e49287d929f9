/* Building the kernels of every biomarker, pooling them, and storing them. */
#include <math.h>
#include <string.h>

#include "core/mbk/kernel.h"

_Static_assert(sizeof(struct kernel) == 24, "kernels are stored as they lie in memory");

enum {
    POOLED_RUN = 32 /* biomarkers whose opinions are fetched together */
};

/* What a kernel holds until all are built and can be laid end to end. */
struct draft {
    double *centres;
    double *opinions;
};

struct workshop {
    struct arena arena;
    struct draft *drafts;
    struct kernel_merit *merits;
    uint16_t *codewords;
};

static void list_features(struct mbk *mbk, const struct mbk_input *input)
{
    for (size_t feature = 0; feature < input->features; feature++) {
        mbk->kernels[input->biomarker_of[feature]].dimension++;
    }
    uint32_t filled = 0;
    for (size_t i = 0; i < mbk->biomarkers; i++) {
        mbk->kernels[i].first_feature = filled;
        filled += mbk->kernels[i].dimension;
        mbk->kernels[i].dimension = 0;
    }
    for (uint32_t feature = 0; feature < input->features; feature++) {
        struct kernel *kernel = &mbk->kernels[input->biomarker_of[feature]];
        mbk->features[kernel->first_feature + kernel->dimension] = feature;
        kernel->dimension++;
    }
}

static void encode_sample(struct sample *sample, double *centres, uint16_t *codewords, size_t rows)
{
    size_t dimension = sample->dimension;
    for (size_t i = 0; i < sample->exemplars; i++) {
        memcpy(centres + i * dimension, sample->positions + sample->chosen[i] * dimension,
               dimension * sizeof *centres);
    }
    for (size_t site = 0; site < sample->sites; site++) {
        uint16_t codeword = nearest_centre(centres, sample->exemplars,
                                           sample->positions + site * dimension, NULL, dimension);
        sample->codeword[site] = codeword == ABSENT ? 0 : codeword;
    }
    for (size_t row = 0; row < rows; row++) {
        uint32_t site = sample->site_of[row];
        codewords[row] = site == UINT32_MAX ? ABSENT : sample->codeword[site];
    }
}

static enum status build_kernel(struct mbk *mbk, struct workshop *workshop, size_t index,
                                const struct mbk_input *input, struct error *error)
{
    struct arena scratch = {0};
    struct kernel *kernel = &mbk->kernels[index];
    struct draft *draft = &workshop->drafts[index];
    struct sample sample = {.dimension = kernel->dimension,
                            .features = mbk->features + kernel->first_feature};
    enum status status = sample_quantise(&sample, &mbk->converged, &scratch, input, error);
    if (status != STATUS_OK) {
        goto done;
    }
    size_t rows = input->targets->count;
    draft->centres = ARENA_NEW(&workshop->arena, double, sample.exemplars *sample.dimension);
    draft->opinions =
        ARENA_NEW(&workshop->arena, double, targets_width(input->targets) * sample.exemplars);
    if (workshop->arena.failed) {
        status = fail_memory(error);
        goto done;
    }
    encode_sample(&sample, draft->centres, workshop->codewords + index * rows, rows);
    if (!sample_opinions(draft->opinions, &workshop->merits[index], &scratch, &sample, input)) {
        status = fail_memory(error);
        goto done;
    }
    kernel->exemplars = (uint32_t)sample.exemplars;
    kernel->first_exemplar = (uint32_t)mbk->exemplar_count;
    kernel->first_centre = mbk->centre_count;
    mbk->exemplar_count += sample.exemplars;
    mbk->centre_count += sample.exemplars * sample.dimension;
done:
    arena_free(&scratch);
    return status;
}

static bool join_drafts(struct mbk *mbk, struct arena *arena, const struct draft *drafts)
{
    size_t width = mbk->classes + mbk->scores;
    mbk->centres = ARENA_NEW(arena, double, mbk->centre_count);
    mbk->opinions = ARENA_NEW(arena, double, width * mbk->exemplar_count);
    if (arena->failed) {
        return false;
    }
    for (size_t i = 0; i < mbk->biomarkers; i++) {
        const struct kernel *kernel = &mbk->kernels[i];
        memcpy(mbk->centres + kernel->first_centre, drafts[i].centres,
               sizeof(double) * kernel->exemplars * kernel->dimension);
        memcpy(mbk->opinions + kernel->first_exemplar * width, drafts[i].opinions,
               sizeof(double) * kernel->exemplars * width);
    }
    return true;
}

enum status mbk_fit(struct mbk *out, struct arena *arena, const struct mbk_input *input,
                    struct error *error)
{
    const struct targets *targets = input->targets;
    struct mbk mbk = {.classes = targets->classes,
                      .scores = targets->scores,
                      .biomarkers = input->biomarkers,
                      .feature_count = input->features,
                      .converged = true};
    memcpy(mbk.prior, targets->prior, sizeof mbk.prior);
    mbk.kernels = ARENA_NEW(arena, struct kernel, mbk.biomarkers);
    mbk.features = ARENA_NEW(arena, uint32_t, mbk.feature_count);
    mbk.weights = ARENA_NEW(arena, double, (1 + mbk.scores) * mbk.biomarkers);
    struct workshop workshop = {0};
    workshop.drafts = ARENA_NEW(&workshop.arena, struct draft, mbk.biomarkers);
    workshop.merits = ARENA_NEW(&workshop.arena, struct kernel_merit, mbk.biomarkers);
    workshop.codewords = ARENA_NEW(&workshop.arena, uint16_t, mbk.biomarkers * targets->count);
    enum status status = STATUS_OK;
    if (arena->failed || workshop.arena.failed) {
        status = fail_memory(error);
        goto done;
    }
    list_features(&mbk, input);
    for (size_t i = 0; i < mbk.biomarkers; i++) {
        status = crew_check(input->crew, error);
        if (status == STATUS_OK) {
            status = build_kernel(&mbk, &workshop, i, input, error);
        }
        if (status != STATUS_OK) {
            goto done;
        }
    }
    if (!join_drafts(&mbk, arena, workshop.drafts) ||
        !mbk_weigh(&mbk, &workshop.arena, workshop.merits, workshop.codewords, input)) {
        status = fail_memory(error);
        goto done;
    }
    *out = mbk;
done:
    arena_free(&workshop.arena);
    return status;
}

/* NULL if the subject lacks the biomarker. */
static const double *find_opinion(const struct mbk *mbk, size_t biomarker, const double *values)
{
    const struct kernel *kernel = &mbk->kernels[biomarker];
    uint16_t codeword =
        nearest_centre(mbk->centres + kernel->first_centre, kernel->exemplars, values,
                       mbk->features + kernel->first_feature, kernel->dimension);
    size_t width = mbk->classes + mbk->scores;
    return codeword == ABSENT ? NULL : mbk->opinions + (kernel->first_exemplar + codeword) * width;
}

/* Adds the weighted opinions of a run of biomarkers. All are found before any is read, so that they
 * come from memory together. */
static void pool_run(double *restrict sums, double *restrict totals, const struct mbk *mbk,
                     const double *values, size_t first, size_t count)
{
    const double *opinions[POOLED_RUN];
    for (size_t i = 0; i < count; i++) {
        opinions[i] = find_opinion(mbk, first + i, values);
        __builtin_prefetch(opinions[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const double *opinion = opinions[i];
        if (opinion == NULL) {
            continue;
        }
        const double *weights = mbk->weights + (first + i) * (1 + mbk->scores);
        for (size_t label = 0; label < mbk->classes; label++) {
            sums[label] += weights[0] * opinion[label];
        }
        totals[0] += weights[0];
        for (size_t score = 0; score < mbk->scores; score++) {
            sums[mbk->classes + score] += weights[1 + score] * opinion[mbk->classes + score];
            totals[1 + score] += weights[1 + score];
        }
    }
}

void mbk_pool(double *out, const struct mbk *mbk, const double *values)
{
    size_t width = mbk->classes + mbk->scores;
    double sums[MAX_TARGETS] = {0};
    double totals[1 + MAX_SCORES] = {0};
    for (size_t first = 0; first < mbk->biomarkers; first += POOLED_RUN) {
        pool_run(sums, totals, mbk, values, first,
                 smaller_size(POOLED_RUN, mbk->biomarkers - first));
    }
    for (size_t target = 0; target < width; target++) {
        double total = totals[target < mbk->classes ? 0 : 1 + target - mbk->classes];
        out[target] = mbk->prior[target] + (total > 0.0 ? sums[target] / total : 0.0);
    }
}

void mbk_archive(struct archive *archive, struct mbk *mbk)
{
    ARCHIVE_VALUE(archive, "mbk.classes", mbk->classes);
    ARCHIVE_VALUE(archive, "mbk.scores", mbk->scores);
    ARCHIVE_VALUE(archive, "mbk.biomarkers", mbk->biomarkers);
    ARCHIVE_VALUE(archive, "mbk.feature_count", mbk->feature_count);
    ARCHIVE_VALUE(archive, "mbk.exemplar_count", mbk->exemplar_count);
    ARCHIVE_VALUE(archive, "mbk.centre_count", mbk->centre_count);
    ARCHIVE_VALUE(archive, "mbk.prior", mbk->prior);
    ARCHIVE_VALUE(archive, "mbk.converged", mbk->converged);
    ARCHIVE_VALUE(archive, "mbk.step_count", mbk->step_count);
    ARCHIVE_VALUE(archive, "mbk.steps", mbk->steps);
    ARCHIVE_ARRAY(archive, "mbk.kernels", mbk->kernels, mbk->biomarkers);
    ARCHIVE_ARRAY(archive, "mbk.features", mbk->features, mbk->feature_count);
    ARCHIVE_ARRAY(archive, "mbk.centres", mbk->centres, mbk->centre_count);
    ARCHIVE_ARRAY(archive, "mbk.opinions", mbk->opinions,
                  mbk->exemplar_count * (mbk->classes + mbk->scores));
    ARCHIVE_ARRAY(archive, "mbk.weights", mbk->weights, mbk->biomarkers * (1 + mbk->scores));
}
