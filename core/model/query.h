/* One subject on the way to an answer. */
#ifndef CORE_MODEL_QUERY_H
#define CORE_MODEL_QUERY_H

#include "core/model/parts.h"

struct query {
    struct prediction prediction; /* the caveats so far */
    double *values;               /* by the model's features, without those set aside */
    struct circumstances circumstances;
    struct outline outline;
    struct pattern *pattern; /* NULL if there is nothing to read */
    size_t fit;
    struct reading reading;
    double *projection;
    double *opinions;
    double *point;
};

/* Matches and screens the features, finds the fit that may answer, and takes the reading. Whatever
 * it returns, release the query's pattern. */
MUST_USE enum status query_prepare(struct query *query, struct arena *arena,
                                   const struct model *model, const struct table *subjects,
                                   size_t row, const struct question *question,
                                   struct error *error);

/* From the reading: the opinions that `engine` needs but for the graph's, and the vertex's point.
 */
void query_consult(struct query *query, const struct model *model, enum engine engine);

/* The graph that `engine` must hear from, or NULL. */
const struct hypergraph *query_graph(const struct query *query, enum engine engine);
void query_hear_graph(struct query *query, const struct inference *inference);

/* Consults, and re-optimises the graph for this subject alone. */
MUST_USE enum status query_gather(struct query *query, const struct model *model,
                                  enum engine engine, struct error *error);

/* verdict.c: from the opinions to the prediction. */
void query_conclude(struct prediction *out, const struct query *query, const struct model *model,
                    const struct question *question);

#endif
