/* A reader for each format. They feed the validator, and give each failure its place. */
#ifndef API_FORMATS_READERS_H
#define API_FORMATS_READERS_H

#include "api/validator.h"

MUST_USE enum status json_reader_read(struct validator *validator, json_t *subjects);
MUST_USE enum status table_reader_read(struct validator *validator, struct span text);

/* Each says whether a text looks like its format, or reads it as one visit. */
bool freesurfer_recognise(struct span text);
MUST_USE enum status freesurfer_read(struct validator *validator, struct span text);
bool petsurfer_recognise(struct span text);
MUST_USE enum status petsurfer_read(struct validator *validator, struct span text);
bool clinica_recognise(struct span text);
MUST_USE enum status clinica_read(struct validator *validator, struct span text);

/* The length of the first of some stats files that were put end to end. */
size_t freesurfer_first_length(struct span text);

#endif
