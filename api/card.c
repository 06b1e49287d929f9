#include "api/card.h"

#include "api/build.h"
#include "api/render.h"

static json_t *render_result(const struct model_summary *summary,
                             const struct internal_result *result)
{
    json_t *object = json_object();
    build_set(&object, "log_loss", build_number(result->log_loss));
    build_set(&object, "rmse", build_numbers(&summary->scores, result->rmse));
    return object;
}

static json_t *render_hyperparameters(const struct hyperparameters *chosen)
{
    json_t *object = json_object();
    build_set(&object, "neighbours", build_count(chosen->neighbours));
    build_set(&object, "beta", build_number(chosen->beta));
    build_set(&object, "gamma", build_number(chosen->gamma));
    build_set(&object, "delta", build_number(chosen->delta));
    build_set(&object, "xi", build_number(chosen->xi));
    return object;
}

static json_t *render_chosen(const char *const *names, size_t count, uint64_t bits)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++) {
        if ((bits >> i & 1U) != 0) {
            build_append(&array, json_string(names[i]));
        }
    }
    return array;
}

/* By modality: the share of visits without it, and of empty cells in those with it. */
static json_t *render_missingness(const struct model_summary *summary)
{
    json_t *object = json_object();
    for (size_t modality = 0; modality < summary->modalities.count; modality++) {
        double visits = (double)summary->modality_visits[modality];
        double cells = visits * (double)summary->modality_features[modality];
        build_set(&object, summary->modalities.items[modality],
                  json_pack("{s:o, s:o}", "visits",
                            build_number(1.0 - visits / (double)summary->visits), "cells",
                            build_number(1.0 - (double)summary->modality_cells[modality] / cells)));
    }
    return object;
}

static json_t *render_adjustment(const struct model_summary *summary)
{
    static const char *const covariates[COVARIATE_COUNT] = {"age", "sex", "icv", "education"};
    json_t *object = json_object();
    build_set(&object, "reference_class",
              build_text(summary->reference == NO_INDEX
                             ? NULL
                             : summary->classes.items[summary->reference]));
    build_set(&object, "adjusted_for",
              render_chosen(covariates, COVARIATE_COUNT, summary->adjusted_for));
    build_set(&object, "risk_factors",
              render_chosen(covariates, COVARIATE_COUNT, summary->risk_factors));
    build_set(&object, "harmonised_sites", build_count(summary->harmonised_sites));
    build_set(&object, "harmonised_tools", build_count(summary->harmonised_tools));
    build_set(&object, "youngest", build_number(summary->age_low));
    build_set(&object, "oldest", build_number(summary->age_high));
    return object;
}

static json_t *render_unskilled(const struct model_summary *summary)
{
    const char *channels[1 + MAX_SCORES] = {"diagnosis"};
    for (size_t score = 0; score < summary->scores.count; score++) {
        channels[1 + score] = summary->scores.items[score];
    }
    return render_chosen(channels, 1 + summary->scores.count, summary->unskilled[ENGINE_FUSED]);
}

json_t *card_render(const struct model_summary *summary)
{
    json_t *internal = json_object();
    for (enum engine engine = 0; engine < ENGINE_COUNT; engine++) {
        build_set(&internal, engine_names[engine],
                  render_result(summary, &summary->internal[engine]));
    }
    build_set(&internal, "prior", render_result(summary, &summary->internal_prior));

    json_t *model = json_object();
    build_set(&model, "classes", render_names(&summary->classes));
    build_set(&model, "scores", render_names(&summary->scores));
    build_set(&model, "modalities", render_names(&summary->modalities));
    build_set(&model, "feature_count", build_count(summary->features.count));
    build_set(&model, "people", build_count(summary->people));
    build_set(&model, "visits", build_count(summary->visits));
    build_set(&model, "unlabelled_visits", build_count(summary->unlabelled_visits));
    build_set(&model, "class_people", build_counts(&summary->classes, summary->class_people));
    build_set(&model, "site_people", build_counts(&summary->sites, summary->site_people));
    build_set(&model, "missingness", render_missingness(summary));
    build_set(&model, "faulty_visits", build_count(summary->faulty_visits));
    build_set(&model, "unusable_modalities",
              render_chosen(summary->modalities.items, summary->modalities.count,
                            summary->confounded_modalities));
    build_set(&model, "adjustment", render_adjustment(summary));
    build_set(&model, "prior", build_numbers(&summary->classes, summary->prior));
    build_set(&model, "hyperparameters", render_hyperparameters(&summary->hyperparameters));
    build_set(&model, "modality_weights",
              build_numbers(&summary->modalities, summary->modality_weights));
    build_set(&model, "biomarker_weights",
              build_numbers(&summary->features, summary->feature_weights));
    build_set(&model, "no_skill", render_unskilled(summary));
    build_set(&model, "converged", json_boolean(summary->converged));
    build_set(&model, "internal", internal);
    return model;
}
