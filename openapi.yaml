openapi: 3.1.0
info:
  title: neurodx
  version: 0.1.0
  description: |
    Enrol a cohort's regional MRI and PET features, post a new subject, and get class
    probabilities with estimates of cognitive scores. For research and decision support; not a
    cleared medical device.

    HEAD is served wherever GET is. A query parameter that is not listed is refused. Path
    parameters are percent-encoded, slashes included. Any request may get 503 with `Retry-After`.
    Every reply has an `X-Request-Id`. A token that lacks a role or the cohort gets 403.
    A GET's 200 has an `ETag`, events aside; sent back as `If-None-Match`, it gets 304 if nothing
    changed.
  license: {name: MIT, identifier: MIT}
servers:
  - url: /
security:
  - token: []
tags:
  - {name: service, description: The daemon itself.}
  - {name: access, description: Tokens and the audit trail.}
  - {name: cohorts, description: Named sets of subjects with their settings.}
  - {name: subjects, description: Enrolled people and their visits.}
  - {name: models, description: Numbered fits of a cohort.}
  - {name: evaluations, description: Cross-validations of a cohort.}
  - {name: jobs, description: Work that outlasts a request.}
  - {name: predictions, description: Stored answers.}
  - {name: pacs, description: Reports and the patients that they are about.}
  - {name: dashboards, description: 'The dashboard, events and counts.'}

paths:
  /healthz:
    get:
      operationId: getHealth
      tags: [service]
      summary: Whether the process answers
      security: []
      responses:
        '200': {$ref: '#/components/responses/Status'}
        4XX: {$ref: '#/components/responses/Problem'}
  /readyz:
    get:
      operationId: getReadiness
      tags: [service]
      summary: Whether it has a free worker and can read its database
      security: []
      responses:
        '200': {$ref: '#/components/responses/Status'}
        4XX: {$ref: '#/components/responses/Problem'}
        '503': {$ref: '#/components/responses/Problem'}
  /:
    get:
      operationId: getDashboard
      tags: [dashboards]
      summary: The dashboard's page
      security: []
      responses:
        '200':
          description: The page, which asks for a token.
          content:
            text/html: {schema: {type: string}}
        4XX: {$ref: '#/components/responses/Problem'}
  /app/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    get:
      operationId: getDashboardFile
      tags: [dashboards]
      summary: A file that the dashboard loads
      security: []
      responses:
        '200':
          description: The file.
          content:
            text/javascript: {schema: {type: string}}
            text/css: {schema: {type: string}}
            image/svg+xml: {schema: {type: string}}
        4XX: {$ref: '#/components/responses/Problem'}
  /openapi.yaml:
    get:
      operationId: getOpenApi
      tags: [service]
      summary: This document
      security: []
      responses:
        '200':
          description: The specification.
          content:
            application/yaml: {schema: {type: string}}
        4XX: {$ref: '#/components/responses/Problem'}
  /metrics:
    get:
      operationId: getMetrics
      tags: [service]
      summary: Latency, load, abstentions and input drift, for Prometheus
      responses:
        '200':
          description: The text exposition format.
          content:
            text/plain: {schema: {type: string}}
        4XX: {$ref: '#/components/responses/Problem'}

  /v1/tokens:
    get:
      operationId: listTokens
      tags: [access]
      summary: List tokens, newest first, without their secrets
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of tokens.
          content:
            application/json:
              schema:
                type: object
                required: [tokens, next_cursor]
                properties:
                  tokens: {type: array, items: {$ref: '#/components/schemas/Token'}}
                  next_cursor: {$ref: '#/components/schemas/Cursor'}
        4XX: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createToken
      tags: [access]
      summary: Make a token
      description: Only this reply holds the secret, so an `Idempotency-Key` has no effect.
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Token'}}
      responses:
        '201': {$ref: '#/components/responses/Token'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/tokens/{id}:
    parameters:
      - $ref: '#/components/parameters/Number'
    get:
      operationId: getToken
      tags: [access]
      summary: A token, without its secret
      responses:
        '200': {$ref: '#/components/responses/Token'}
        4XX: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: revokeToken
      tags: [access]
      summary: Revoke a token for good
      responses:
        '204': {description: Revoked.}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/audit:
    get:
      operationId: listAudit
      tags: [access]
      summary: Who read or changed what, newest first
      parameters:
        - $ref: '#/components/parameters/cohort'
        - $ref: '#/components/parameters/subject_id'
        - $ref: '#/components/parameters/token'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of entries.
          content:
            application/json:
              schema:
                type: object
                required: [entries, next_cursor]
                properties:
                  entries: {type: array, items: {$ref: '#/components/schemas/AuditEntry'}}
                  next_cursor: {$ref: '#/components/schemas/Cursor'}
        4XX: {$ref: '#/components/responses/Problem'}

  /v1/cohorts:
    get:
      operationId: listCohorts
      tags: [cohorts]
      summary: List cohorts by name
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of cohorts.
          content:
            application/json:
              schema:
                type: object
                required: [cohorts, next_cursor]
                properties:
                  cohorts: {type: array, items: {$ref: '#/components/schemas/CohortBrief'}}
                  next_cursor: {$ref: '#/components/schemas/Cursor'}
        4XX: {$ref: '#/components/responses/Problem'}
    post:
      operationId: createCohort
      tags: [cohorts]
      summary: Create an empty cohort with settings
      description: An admin who enrols into a new name creates a cohort too. A name in use is 409.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/Settings', required: [name]}
      responses:
        '201': {$ref: '#/components/responses/Cohort'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: getCohort
      tags: [cohorts]
      summary: A cohort's settings and counts
      responses:
        '200': {$ref: '#/components/responses/Cohort'}
        4XX: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: changeCohort
      tags: [cohorts]
      summary: Change settings, declare classes or pin a model
      description: A setting that contradicts what is stored is 409.
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Settings'}}
      responses:
        '200': {$ref: '#/components/responses/Cohort'}
        4XX: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteCohort
      tags: [cohorts]
      summary: Delete a cohort with everything in it
      responses:
        '204': {description: Deleted.}
        4XX: {$ref: '#/components/responses/Problem'}

  /v1/regions:
    get:
      operationId: listRegions
      tags: [cohorts]
      summary: The brain regions that are known by name
      responses:
        '200':
          description: Every region.
          content:
            application/json:
              schema:
                type: object
                required: [regions]
                properties:
                  regions:
                    type: array
                    items: {$ref: '#/components/schemas/Region'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/features:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: listFeatures
      tags: [cohorts]
      summary: The cohort's features, and where in the brain each lies
      responses:
        '200':
          description: Every feature.
          content:
            application/json:
              schema:
                type: object
                required: [features]
                properties:
                  features:
                    type: array
                    items:
                      type: object
                      required: [name, modality, region]
                      properties:
                        name: {type: string}
                        modality: {type: string}
                        region: {$ref: '#/components/schemas/Region'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/mapping:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: getMapping
      tags: [cohorts]
      summary: How the cohort reads tables that are not in our layout
      responses:
        '200': {$ref: '#/components/responses/Mapping'}
        4XX: {$ref: '#/components/responses/Problem'}
    put:
      operationId: replaceMapping
      tags: [cohorts]
      summary: Replace the mapping
      description: An empty object forgets it. Stored visits do not change.
      requestBody:
        required: true
        content:
          application/json: {schema: {$ref: '#/components/schemas/Mapping'}}
      responses:
        '200': {$ref: '#/components/responses/Mapping'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/subjects.csv:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: exportSubjects
      tags: [subjects]
      summary: Every enrolled visit, as a cohort table
      responses:
        '200': {$ref: '#/components/responses/Table'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/predictions.csv:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: exportPredictions
      tags: [predictions]
      summary: Predictions with their inputs, oldest first
      description: >
        The answers are in columns that begin with `predicted:`, which are not read if the table
        is posted again. More than 50,000 is 413.
      parameters:
        - $ref: '#/components/parameters/subject_id'
        - $ref: '#/components/parameters/search'
        - $ref: '#/components/parameters/diagnosis'
        - $ref: '#/components/parameters/site'
        - $ref: '#/components/parameters/status'
        - $ref: '#/components/parameters/has_warnings'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
      responses:
        '200': {$ref: '#/components/responses/Table'}
        4XX: {$ref: '#/components/responses/Problem'}

  /v1/cohorts/{cohort}/subjects:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: listSubjects
      tags: [subjects]
      summary: List enrolled subjects by id
      description: Their visits come without features, scores or sources.
      parameters:
        - $ref: '#/components/parameters/diagnosis'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of subjects.
          content:
            application/json:
              schema:
                type: object
                required: [subjects, next_cursor]
                properties:
                  subjects: {type: array, items: {$ref: '#/components/schemas/EnrolledSubject'}}
                  next_cursor: {$ref: '#/components/schemas/Cursor'}
        4XX: {$ref: '#/components/responses/Problem'}
    post:
      operationId: enrol
      tags: [subjects]
      summary: Enrol visits, by default all or none
      description: >
        Creates the cohort if it is new. A visit that is posted again gains what it lacked; a
        missing value erases nothing, and a different value is 409 `value_conflict`. An atlas,
        unit, tracer or reference other than the cohort's is 409 `source_mismatch`.
      parameters:
        - $ref: '#/components/parameters/on_conflict'
        - $ref: '#/components/parameters/modality'
        - $ref: '#/components/parameters/dry_run'
        - $ref: '#/components/parameters/on_error'
        - $ref: '#/components/parameters/subject_id'
        - $ref: '#/components/parameters/visit'
        - $ref: '#/components/parameters/date'
        - $ref: '#/components/parameters/tracer'
        - $ref: '#/components/parameters/reference'
        - $ref: '#/components/parameters/filename'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody: {$ref: '#/components/requestBodies/Subjects'}
      responses:
        '200': {$ref: '#/components/responses/DryRun'}
        '201': {$ref: '#/components/responses/Enrolment'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/subjects/{id}:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/SubjectId'
    get:
      operationId: getSubject
      tags: [subjects]
      summary: An enrolled subject with every visit
      responses:
        '200':
          description: The subject.
          content:
            application/json: {schema: {$ref: '#/components/schemas/EnrolledSubject'}}
        4XX: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: eraseSubject
      tags: [subjects]
      summary: Erase a person, enrolled or only scored
      description: >
        Removes their visits, predictions and idempotency records, and every model built on them,
        even a pinned one. Predictions then wait for the refit.
      responses:
        '204': {description: Erased.}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/subjects/{id}/trajectory:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/SubjectId'
    get:
      operationId: getTrajectory
      tags: [predictions]
      summary: A person's predictions over their visits
      parameters:
        - $ref: '#/components/parameters/engine'
        - $ref: '#/components/parameters/level'
      responses:
        '200':
          description: >
            Each visit, enrolled or only scored, in time order, answered by the model that now
            serves. Nothing is stored.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Trajectory'}}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/subjects/{id}/visits/{visit}:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/SubjectId'
      - $ref: '#/components/parameters/Visit'
    get:
      operationId: getVisit
      tags: [subjects]
      summary: One visit
      responses:
        '200': {$ref: '#/components/responses/Visit'}
        4XX: {$ref: '#/components/responses/Problem'}
    patch:
      operationId: correctVisit
      tags: [subjects]
      summary: Correct a visit, or exclude it from fits
      description: A JSON merge patch, so a value overwrites and null clears.
      requestBody:
        required: true
        content:
          application/merge-patch+json: {schema: {$ref: '#/components/schemas/Subject'}}
          application/json: {schema: {$ref: '#/components/schemas/Subject'}}
      responses:
        '200': {$ref: '#/components/responses/Visit'}
        4XX: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteVisit
      tags: [subjects]
      summary: Delete a visit
      description: This is not erasure. Stored models and the person's predictions stay.
      responses:
        '204': {description: Deleted.}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/subjects/{id}/visits/{visit}/predictions:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/SubjectId'
      - $ref: '#/components/parameters/Visit'
    post:
      operationId: scoreVisit
      tags: [predictions]
      summary: Score a stored visit
      description: None of the person's own visits informs the answer.
      parameters:
        - $ref: '#/components/parameters/engine'
        - $ref: '#/components/parameters/level'
        - $ref: '#/components/parameters/explain'
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '201': {$ref: '#/components/responses/Prediction'}
        4XX: {$ref: '#/components/responses/Problem'}

  /v1/cohorts/{cohort}/crosswalk:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    post:
      operationId: linkPatients
      tags: [pacs]
      summary: Link a hospital's patients to enrolled subjects, all or none
      description: >
        Only a keyed hash of issuer and patient id is stored. Predictions that were made under the
        patient's pseudonym pass to the subject.
      parameters:
        - $ref: '#/components/parameters/on_conflict'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - $ref: '#/components/schemas/Link'
                - {type: array, maxItems: 100000, items: {$ref: '#/components/schemas/Link'}}
          text/csv: {schema: {type: string, description: A column for each key of a link.}}
      responses:
        '201':
          description: How many patients were linked.
          content:
            application/json:
              schema:
                type: object
                required: [linked]
                properties:
                  linked: {$ref: '#/components/schemas/Count'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/crosswalk/lookup:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    post:
      operationId: lookUpPatient
      tags: [pacs]
      summary: A patient's subject id
      description: It is a POST so that the patient id stays out of URLs and their logs.
      requestBody: {$ref: '#/components/requestBodies/Identity'}
      responses:
        '200':
          description: The linked subject, or else the patient's pseudonym.
          content:
            application/json:
              schema:
                type: object
                required: [subject_id, known]
                properties:
                  subject_id: {type: string}
                  known: {type: boolean, description: The cohort has enrolled or scored them.}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/models:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: listModels
      tags: [models]
      summary: List models, newest first
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of models.
          content:
            application/json:
              schema:
                type: object
                required: [models, next_cursor]
                properties:
                  models: {type: array, items: {$ref: '#/components/schemas/Model'}}
                  next_cursor: {$ref: '#/components/schemas/Cursor'}
        4XX: {$ref: '#/components/responses/Problem'}
    post:
      operationId: fitModel
      tags: [models]
      summary: Fit the cohort as it stands
      description: Joins a fit of the same visits if one is queued or running.
      parameters:
        - $ref: '#/components/parameters/wait'
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '201': {$ref: '#/components/responses/Model'}
        '202': {$ref: '#/components/responses/Job'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/models/{id}/map:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/Number'
    get:
      operationId: getMap
      tags: [models]
      summary: The cohort in the model's learned space
      responses:
        '200':
          description: >
            At most 2,000 visits, on the two principal axes of their held-out projections.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Map'}}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/models/{id}:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/Number'
    get:
      operationId: getModel
      tags: [models]
      summary: One model's card, by version
      description: While `held_out` is pending, reading the card starts the job that measures it.
      responses:
        '200': {$ref: '#/components/responses/Model'}
        4XX: {$ref: '#/components/responses/Problem'}

  /v1/cohorts/{cohort}/evaluations:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: listEvaluations
      tags: [evaluations]
      summary: List finished evaluations, newest first
      description: Those that are queued or running are among the jobs.
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of evaluations.
          content:
            application/json:
              schema:
                type: object
                required: [evaluations, next_cursor]
                properties:
                  evaluations: {type: array, items: {$ref: '#/components/schemas/EvaluationBrief'}}
                  next_cursor: {$ref: '#/components/schemas/Cursor'}
        4XX: {$ref: '#/components/responses/Problem'}
    post:
      operationId: evaluate
      tags: [evaluations]
      summary: Cross-validate the cohort, split by person
      description: The evaluation will have its job's id. Its method starts as the cohort's.
      parameters:
        - $ref: '#/components/parameters/wait'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        content:
          application/json: {schema: {$ref: '#/components/schemas/EvaluationOptions'}}
      responses:
        '201': {$ref: '#/components/responses/Evaluation'}
        '202': {$ref: '#/components/responses/Job'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/evaluations/{id}:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/Number'
    get:
      operationId: getEvaluation
      tags: [evaluations]
      summary: An evaluation's report, which names no person
      responses:
        '200': {$ref: '#/components/responses/Evaluation'}
        4XX: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteEvaluation
      tags: [evaluations]
      summary: Delete an evaluation with its predictions
      responses:
        '204': {description: Deleted.}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/evaluations/{id}/predictions:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/Number'
    get:
      operationId: listHeldOutPredictions
      tags: [evaluations]
      summary: Each visit's held-out answers, by repeat and then by subject
      description: Those of an erased person are gone.
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of answers.
          content:
            application/json:
              schema:
                type: object
                required: [predictions, next_cursor]
                properties:
                  predictions: {type: array, items: {$ref: '#/components/schemas/HeldOut'}}
                  next_cursor: {$ref: '#/components/schemas/Cursor'}
        4XX: {$ref: '#/components/responses/Problem'}

  /v1/cohorts/{cohort}/jobs:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: listJobs
      tags: [jobs]
      summary: List jobs, newest first
      parameters:
        - $ref: '#/components/parameters/kind'
        - $ref: '#/components/parameters/state'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of jobs.
          content:
            application/json:
              schema:
                type: object
                required: [jobs, next_cursor]
                properties:
                  jobs: {type: array, items: {$ref: '#/components/schemas/Job'}}
                  next_cursor: {$ref: '#/components/schemas/Cursor'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/jobs/{id}:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/Number'
    get:
      operationId: getJob
      tags: [jobs]
      summary: One job
      responses:
        '200': {$ref: '#/components/responses/Job'}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/jobs/{id}/cancel:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/Number'
    post:
      operationId: cancelJob
      tags: [jobs]
      summary: Cancel a job
      description: One that has already succeeded or failed is 409.
      parameters:
        - $ref: '#/components/parameters/IdempotencyKey'
      responses:
        '200': {$ref: '#/components/responses/Job'}
        4XX: {$ref: '#/components/responses/Problem'}

  /v1/cohorts/{cohort}/predictions:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: listPredictions
      tags: [predictions]
      summary: List predictions, newest first
      description: Each comes without its explanation, and with its input's `site` if it had one.
      parameters:
        - $ref: '#/components/parameters/subject_id'
        - $ref: '#/components/parameters/search'
        - $ref: '#/components/parameters/diagnosis'
        - $ref: '#/components/parameters/site'
        - $ref: '#/components/parameters/status'
        - $ref: '#/components/parameters/has_warnings'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of predictions.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Predictions'
                required: [next_cursor]
                properties:
                  next_cursor: {$ref: '#/components/schemas/Cursor'}
        4XX: {$ref: '#/components/responses/Problem'}
    post:
      operationId: predict
      tags: [predictions]
      summary: Score one subject or a batch
      description: >
        Stores the answers and enrols no one. A diagnosis or score in the request is never an
        input. If the cohort has no model, the request waits for one, or gets the fit's error.
        `Accept` chooses the form of one prediction, as for `renderReport`; the DICOM forms need a
        DICOM body. Here and elsewhere, `Prefer: problems-as-200` sends a problem document with
        status 200, for a client that cannot read the body of a failure.
      parameters:
        - $ref: '#/components/parameters/engine'
        - $ref: '#/components/parameters/level'
        - $ref: '#/components/parameters/explain'
        - $ref: '#/components/parameters/transduction'
        - $ref: '#/components/parameters/modality'
        - $ref: '#/components/parameters/dry_run'
        - $ref: '#/components/parameters/on_error'
        - $ref: '#/components/parameters/subject_id'
        - $ref: '#/components/parameters/visit'
        - $ref: '#/components/parameters/date'
        - $ref: '#/components/parameters/tracer'
        - $ref: '#/components/parameters/reference'
        - $ref: '#/components/parameters/filename'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody: {$ref: '#/components/requestBodies/Subjects'}
      responses:
        '200': {$ref: '#/components/responses/DryRun'}
        '201':
          description: A prediction; for a table or an array, one for each row, in order.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: '#/components/schemas/Prediction'
                  - $ref: '#/components/schemas/Predictions'
            application/fhir+json: {schema: {$ref: '#/components/schemas/Bundle'}}
            application/pdf: {}
            application/dicom: {}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/predictions/{id}:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/PredictionId'
    get:
      operationId: getPrediction
      tags: [predictions]
      summary: A prediction, as first answered
      responses:
        '200': {$ref: '#/components/responses/Prediction'}
        4XX: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: erasePrediction
      tags: [predictions]
      summary: Erase one prediction with its input
      responses:
        '204': {description: Erased.}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/predictions/{id}/explanation:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/PredictionId'
    get:
      operationId: getExplanation
      tags: [predictions]
      summary: Why a stored prediction came out as it did
      responses:
        '200':
          description: >
            The stored explanation, or a new one from the model that answered. It is 404 for an
            abstention, a joint batch, or a model that is no longer kept.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Explanation'}}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/predictions/{id}/input:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/PredictionId'
    get:
      operationId: getPredictionInput
      tags: [predictions]
      summary: The subject that was scored
      responses:
        '200':
          description: What was read from the request.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Subject'}}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/predictions/{id}/report:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/PredictionId'
    post:
      operationId: renderReport
      tags: [pacs]
      summary: A stored prediction as a report about a patient
      description: >
        Nothing is scored again. `Accept` chooses the form: `application/dicom` (a Structured
        Report, and the default), `application/dicom; document=pdf` (an Encapsulated PDF),
        `application/pdf` or `application/fhir+json`. The DICOM forms need `patient_id` and
        `study_uid`. A patient who is known to be someone else is 409 `subject_mismatch`.
      requestBody: {$ref: '#/components/requestBodies/Identity'}
      responses:
        '200':
          description: The report.
          content:
            application/fhir+json: {schema: {$ref: '#/components/schemas/Bundle'}}
            application/pdf: {}
            application/dicom: {}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/predictions/{id}/enrolment:
    parameters:
      - $ref: '#/components/parameters/Cohort'
      - $ref: '#/components/parameters/PredictionId'
    post:
      operationId: enrolPrediction
      tags: [predictions]
      summary: Enrol the subject that was scored
      description: >
        The body is laid over the prediction's input. It gives the confirmed diagnosis and the
        scores, and a `subject_id` if the prediction had none. What was predicted is never enrolled.
      parameters:
        - $ref: '#/components/parameters/on_conflict'
        - $ref: '#/components/parameters/IdempotencyKey'
      requestBody:
        content:
          application/json: {schema: {$ref: '#/components/schemas/Subject'}}
      responses:
        '201': {$ref: '#/components/responses/Enrolment'}
        4XX: {$ref: '#/components/responses/Problem'}

  /v1/cohorts/{cohort}/events:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: followEvents
      tags: [dashboards]
      summary: New predictions, finished jobs and erasures, as server-sent events
      description: >
        A `prediction` event's data is `{id, status, diagnosis, site, has_warnings}`, and a `job`
        event's is `{id, kind, state}`. An `erasure` event's is `{}`: read again whatever you show.
        The stream ends after about ten minutes; reconnect with the last id.
      parameters:
        - name: Last-Event-ID
          in: header
          description: Start after this event; 0 is the beginning. Without it, start from now.
          schema: {type: integer, minimum: 0}
      responses:
        '200':
          description: The stream.
          content:
            text/event-stream: {schema: {type: string}}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/summary:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: summarisePredictions
      tags: [dashboards]
      summary: Count predictions by diagnosis, site and time
      description: Days are in UTC, and `since` and `until` must be dates.
      parameters:
        - $ref: '#/components/parameters/interval'
        - $ref: '#/components/parameters/diagnosis'
        - $ref: '#/components/parameters/site'
        - $ref: '#/components/parameters/status'
        - $ref: '#/components/parameters/has_warnings'
        - $ref: '#/components/parameters/since'
        - $ref: '#/components/parameters/until'
      responses:
        '200':
          description: The counts. Sites and periods without predictions are left out.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Summary'}}
        4XX: {$ref: '#/components/responses/Problem'}
  /v1/cohorts/{cohort}/overview:
    parameters:
      - $ref: '#/components/parameters/Cohort'
    get:
      operationId: getOverview
      tags: [dashboards]
      summary: Count enrolled visits by class and site, and what they lack
      responses:
        '200':
          description: The counts, without excluded visits.
          content:
            application/json: {schema: {$ref: '#/components/schemas/Overview'}}
        4XX: {$ref: '#/components/responses/Problem'}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    Cohort:
      {name: cohort, in: path, required: true, schema: {$ref: '#/components/schemas/CohortName'}}
    SubjectId:
      {name: id, in: path, required: true, schema: {$ref: '#/components/schemas/Name'}}
    Visit:
      {name: visit, in: path, required: true, schema: {$ref: '#/components/schemas/Name'}}
    Number:
      {name: id, in: path, required: true, schema: {type: integer, minimum: 1}}
    PredictionId:
      {name: id, in: path, required: true, schema: {type: string}}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: >
        The same request with the same key gets the first 2xx reply again and has no second
        effect. Another request with that key is 422. A retry whose reply went with an erasure is
        409. Keys are kept for 7 days.
      schema: {type: string, minLength: 1, maxLength: 255}
    limit:
      {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    cursor:
      {name: cursor, in: query, description: The last `next_cursor`., schema: {type: string}}
    cohort:
      {name: cohort, in: query, schema: {$ref: '#/components/schemas/CohortName'}}
    token:
      {name: token, in: query, description: A token's id., schema: {type: integer, minimum: 1}}
    diagnosis:
      {name: diagnosis, in: query, schema: {$ref: '#/components/schemas/Name'}}
    subject_id:
      {name: subject_id, in: query, schema: {$ref: '#/components/schemas/Name'}}
    search:
      name: search
      in: query
      description: A part of the subject id. The letters A to Z match in either case.
      schema: {$ref: '#/components/schemas/Name'}
    site:
      {name: site, in: query, schema: {$ref: '#/components/schemas/Name'}}
    status:
      {name: status, in: query, schema: {type: string, enum: [ok, abstained]}}
    has_warnings:
      {name: has_warnings, in: query, schema: {type: boolean}}
    interval:
      name: interval
      in: query
      description: Weeks begin on Monday.
      schema: {type: string, enum: [day, week, month], default: day}
    since:
      name: since
      in: query
      description: From this RFC 3339 time, or from the start of this date in UTC.
      schema: {type: string}
    until:
      {name: until, in: query, description: Before this time or date., schema: {type: string}}
    dry_run:
      name: dry_run
      in: query
      description: Say how each column would be read and what is at fault, and store nothing.
      schema: {type: boolean, default: false}
    on_error:
      name: on_error
      in: query
      description: With `skip`, the good rows go in and the rest are listed.
      schema: {type: string, enum: [refuse, skip], default: refuse}
    visit:
      {name: visit, in: query, description: For rows that name none., schema: {type: string}}
    date:
      {name: date, in: query, description: For rows that have none., schema: {type: string}}
    tracer:
      {name: tracer, in: query, description: For PET that does not say., schema: {type: string}}
    reference:
      name: reference
      in: query
      description: The region that PET uptake is relative to, where the file does not say.
      schema: {type: string}
    filename:
      name: filename
      in: query
      description: Of the body. Clinica's statistics files say what they hold only in their names.
      schema: {type: string}
    on_conflict:
      name: on_conflict
      in: query
      description: What to do with a different value for a filled cell.
      schema: {type: string, enum: [refuse, replace], default: refuse}
    engine:
      {name: engine, in: query, schema: {$ref: '#/components/schemas/Engine', default: fused}}
    explain:
      name: explain
      in: query
      description: Adds `explanation`. It needs the read role too, and at most 500 rows.
      schema: {type: boolean, default: false}
    level:
      name: level
      in: query
      description: Of the plausible set and the intervals. The cohort's by default.
      schema: {type: number, minimum: 0.5, maximum: 0.99}
    modality:
      name: modality
      in: query
      description: >
        For a DICOM body, the modality that takes its volumes, in place of `mri_aseg_volume` and
        `mri_dk_volume`. They are converted to its unit, or to mm3 if it has none.
      schema: {$ref: '#/components/schemas/Name'}
    transduction:
      name: transduction
      in: query
      description: With `joint`, a batch of up to 5,000 enters the graph together.
      schema: {type: string, enum: [single, joint], default: single}
    wait:
      name: wait
      in: query
      description: Reply with the job's result when it ends, not at once with the job.
      schema: {type: boolean, default: false}
    kind:
      {name: kind, in: query, schema: {$ref: '#/components/schemas/JobKind'}}
    state:
      {name: state, in: query, schema: {$ref: '#/components/schemas/JobState'}}

  requestBodies:
    Identity:
      content:
        application/json: {schema: {$ref: '#/components/schemas/Identity'}}
        application/dicom+json: {schema: {$ref: '#/components/schemas/Dicom'}}
    Subjects:
      required: true
      content:
        application/json:
          schema:
            oneOf:
              - $ref: '#/components/schemas/Subject'
              - {type: array, minItems: 1, items: {$ref: '#/components/schemas/Subject'}}
          example:
            subject_id: S-017
            age: 74
            sex: F
            features: {mri: {Hippocampus_L: 0.41}, pet: {Precuneus_L: 1.12, Precuneus_R: null}}
        text/csv:
          schema:
            type: string
            description: >
              A row for each visit. Columns are `subject_id`, `visit`, `date`, `diagnosis`, `mmse`,
              `adas_cog`, `score:NAME`, `source:MODALITY`, the covariates and `MODALITY:FEATURE`.
        text/tab-separated-values: {schema: {type: string}}
        text/plain:
          schema:
            type: string
            description: >
              FreeSurfer's or FastSurfer's stats files for one visit, end to end, or PETSurfer's
              gtm.stats.dat. The query gives `subject_id`.
        multipart/form-data:
          schema:
            type: object
            description: Files of any of these kinds, under any names, joined by subject and visit.
            properties:
              mapping:
                $ref: '#/components/schemas/Mapping'
                description: Laid over the cohort's, which keeps it if visits are enrolled.
              file: {type: array, items: {type: string, contentMediaType: text/plain}}
        application/dicom+json: {schema: {$ref: '#/components/schemas/Dicom'}}

  responses:
    DryRun:
      description: What the request would do. It comes even if there are faults.
      content:
        application/json: {schema: {$ref: '#/components/schemas/DryRun'}}
    Mapping:
      description: The cohort's mapping.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Mapping'}}
    Table:
      description: >
        Text that a spreadsheet would run or turn into a number follows an apostrophe, which is
        taken off if the table is posted again.
      content:
        text/csv: {schema: {type: string}}
    Problem:
      description: The request was refused, and nothing of it was stored.
      content:
        application/problem+json: {schema: {$ref: '#/components/schemas/Problem'}}
    Status:
      description: It does.
      content:
        application/json:
          schema: {type: object, required: [status], properties: {status: {type: string}}}
    Token:
      description: The token.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Token'}}
    Cohort:
      description: The cohort.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Cohort'}}
    Enrolment:
      description: What was stored.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Enrolment'}}
    Visit:
      description: The visit.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Subject'}}
    Model:
      description: The model.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Model'}}
    Evaluation:
      description: The evaluation.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Evaluation'}}
    Job:
      description: The job.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Job'}}
    Prediction:
      description: The prediction, in the form that `Accept` asks for.
      content:
        application/json: {schema: {$ref: '#/components/schemas/Prediction'}}
        application/fhir+json: {schema: {$ref: '#/components/schemas/Bundle'}}
        application/pdf: {}
        application/dicom: {}

  schemas:
    Name: {type: string, minLength: 1, maxLength: 120, description: At most 120 bytes of UTF-8.}
    Names: {type: array, items: {type: string}}
    CohortName: {type: string, pattern: '^[A-Za-z0-9_-][A-Za-z0-9._-]{0,63}$'}
    Cursor: {type: [string, 'null'], description: Null on the last page.}
    Count: {type: integer, minimum: 0}
    Time: {type: string, format: date-time}
    Numbers: {type: [object, 'null'], additionalProperties: {type: [number, 'null']}}
    Engine: {type: string, enum: [fused, hypergraph, mbk, linear]}
    JobKind: {type: string, enum: [fit, evaluation, assessment]}
    JobState: {type: string, enum: [queued, running, succeeded, failed, cancelled]}

    Problem:
      type: object
      description: RFC 9457, with a stable code and the place.
      required: [type, title, status, code, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        code: {type: string}
        detail: {type: string}
        pointer: {type: string, description: A JSON pointer into the body.}
        row: {type: integer, description: The file's line; the first is 1.}
        column: {type: string}
        file: {type: string}
        fault_count: {$ref: '#/components/schemas/Count'}
        faults: {$ref: '#/components/schemas/Faults'}
        skipped: {$ref: '#/components/schemas/Count', description: Rows left out for their faults.}

    Faults:
      type: array
      description: The first 1,000.
      items:
        type: object
        required: [code, detail]
        properties:
          code: {type: string}
          detail: {type: string}
          file: {type: string}
          pointer: {type: string}
          row: {type: integer}
          column: {type: string}

    Region:
      type: [object, 'null']
      required: [name, title, side, lobe]
      properties:
        name: {type: string}
        title: {type: string}
        side: {type: [string, 'null'], enum: [left, right, null]}
        lobe:
          type: string
          enum: [frontal, parietal, temporal, occipital, limbic, deep, cerebellum, ventricles, whole]

    Mapping:
      type: object
      additionalProperties: false
      properties:
        columns:
          type: object
          description: >
            For a header, or a pattern with `*`: the cohort table's name for it, or null to leave it
            unread.
          additionalProperties: {type: [string, 'null']}
        values:
          type: object
          description: For a text field other than `subject_id`, what its codes stand for.
          additionalProperties: {type: object, additionalProperties: {type: [string, 'null']}}
        missing: {type: array, maxItems: 64, items: {type: [number, string]}}
        sources: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}
        date_order: {type: string, enum: [dmy, mdy]}
        join_days: {type: integer, minimum: 0, maximum: 365, default: 90}

    SetAside:
      type: object
      description: The visits with values that a fit will set aside. They are stored as sent.
      required: [count, visits]
      properties:
        count: {$ref: '#/components/schemas/Count'}
        visits:
          type: array
          maxItems: 20
          items:
            type: object
            required: [subject_id, visit, warnings]
            properties:
              subject_id: {type: string}
              visit: {type: string}
              row: {type: integer}
              pointer: {type: string}
              warnings: {type: array, items: {$ref: '#/components/schemas/Warning'}}

    DryRun:
      type: object
      required: [dry_run, files, mapping, fault_count, faults, skipped]
      properties:
        dry_run: {type: boolean}
        created: {$ref: '#/components/schemas/Count', description: With `on_error=skip`.}
        updated: {$ref: '#/components/schemas/Count'}
        unchanged: {$ref: '#/components/schemas/Count'}
        set_aside: {$ref: '#/components/schemas/SetAside'}
        mapping: {$ref: '#/components/schemas/Mapping'}
        fault_count: {$ref: '#/components/schemas/Count'}
        faults: {$ref: '#/components/schemas/Faults'}
        skipped: {$ref: '#/components/schemas/Count', description: Rows left out for their faults.}
        files:
          type: array
          items:
            type: object
            required: [name, dialects, columns]
            properties:
              name: {type: [string, 'null']}
              dialects: {$ref: '#/components/schemas/Names'}
              columns:
                type: array
                items:
                  type: object
                  required: [column, read_as, reason]
                  properties:
                    column: {type: string}
                    read_as: {type: [string, 'null']}
                    reason:
                      type: string
                      enum: [name, mapping, dialect, unknown, gives_answer_away, superseded, outcome]

    Token:
      type: object
      required: [name, roles]
      properties:
        id: {type: integer, readOnly: true}
        name: {$ref: '#/components/schemas/Name', description: Who or what holds it.}
        roles:
          type: array
          minItems: 1
          items: {type: string, enum: [read, predict, enrol, monitor, admin]}
        cohorts:
          type: [array, 'null']
          description: Null for all.
          minItems: 1
          items: {$ref: '#/components/schemas/CohortName'}
        expires_at: {type: [string, 'null'], description: An RFC 3339 time or a date.}
        created_at: {$ref: '#/components/schemas/Time', readOnly: true}
        revoked_at: {type: [string, 'null'], format: date-time, readOnly: true}
        token: {type: string, readOnly: true, description: 'The secret, when the token is made.'}

    AuditEntry:
      type: object
      description: A request that changes or scores several people has an entry for each.
      required: [id, at, request_id, token, method, route, status, cohort, subject_id,
                 subject_erased, object]
      properties:
        id: {type: integer}
        at: {$ref: '#/components/schemas/Time'}
        request_id: {type: string}
        token: {type: object, properties: {id: {type: integer}, name: {type: string}}}
        method: {type: string}
        route: {type: string, description: The path as this document writes it.}
        status: {type: integer}
        cohort: {type: [string, 'null']}
        subject_id: {type: [string, 'null']}
        subject_erased: {type: boolean}
        object: {type: [string, 'null'], description: 'A prediction, model, job or token.'}

    Warning:
      type: object
      required: [code, message]
      properties:
        code: {type: string}
        message: {type: string}
        count: {$ref: '#/components/schemas/Count'}
        names: {$ref: '#/components/schemas/Names', description: The first 20.}
        features:
          type: array
          description: For those features, the range of all but 2% of the cohort at each end.
          items:
            type: object
            required: [name, expected_low, expected_high]
            properties:
              name: {type: string}
              expected_low: {type: [number, 'null']}
              expected_high: {type: [number, 'null']}

    Source:
      type: [object, 'null']
      properties:
        tool: {type: [string, 'null']}
        version: {type: [string, 'null']}
        atlas: {type: [string, 'null']}
        unit: {type: [string, 'null']}
        tracer: {type: [string, 'null']}
        reference: {type: [string, 'null'], description: The region that uptake is relative to.}

    Subject:
      type: object
      description: One visit of one person. Enrolment needs `subject_id`; all else may be missing.
      properties:
        subject_id: {type: [string, 'null']}
        visit: {type: [string, 'null'], default: bl}
        date: {type: [string, 'null'], format: date}
        diagnosis: {type: [string, 'null']}
        age: {type: [number, 'null']}
        sex: {type: [string, 'null'], examples: [F, M]}
        education: {type: [number, 'null']}
        icv: {type: [number, 'null']}
        site: {type: [string, 'null']}
        scores: {$ref: '#/components/schemas/Numbers'}
        features:
          type: [object, 'null']
          description: By modality, then by name.
          additionalProperties: {$ref: '#/components/schemas/Numbers'}
        sources:
          type: [object, 'null']
          description: By modality.
          additionalProperties: {$ref: '#/components/schemas/Source'}
        excluded: {type: boolean, description: 'Kept, but left out of fits.'}

    EnrolledSubject:
      type: object
      required: [subject_id, visits]
      properties:
        subject_id: {type: string}
        visits: {type: array, items: {$ref: '#/components/schemas/Subject'}}

    Enrolment:
      type: object
      required: [cohort, created, updated, unchanged, model, job, warnings, set_aside, unused]
      properties:
        cohort: {type: string}
        created: {$ref: '#/components/schemas/Count', description: Visits that are new.}
        updated: {$ref: '#/components/schemas/Count'}
        unchanged: {$ref: '#/components/schemas/Count'}
        model: {$ref: '#/components/schemas/Serving'}
        job: {type: [integer, 'null'], description: The refit; null if nothing changed.}
        warnings: {type: array, items: {$ref: '#/components/schemas/Warning'}}
        set_aside: {$ref: '#/components/schemas/SetAside'}
        unused: {$ref: '#/components/schemas/Names', description: Columns or keys not read.}
        fault_count: {$ref: '#/components/schemas/Count'}
        faults: {$ref: '#/components/schemas/Faults'}
        skipped: {$ref: '#/components/schemas/Count', description: Rows left out for their faults.}

    Serving:
      type: [object, 'null']
      description: The model that answers; null while there is none.
      required: [version, changes_behind]
      properties:
        version: {type: integer}
        changes_behind:
          $ref: '#/components/schemas/Count'
          description: Visits added, altered or removed, and changes of method, since its fit.

    Settings:
      type: object
      additionalProperties: false
      properties:
        name: {$ref: '#/components/schemas/CohortName'}
        classes:
          type: array
          description: Every class, those in use included. Other diagnoses are then refused.
          maxItems: 32
          items: {$ref: '#/components/schemas/Name'}
        reference_class:
          type: [string, 'null']
          description: Null means NC, CN, NL, HC, control or normal, if there is one.
        level: {type: [number, 'null'], minimum: 0.5, maximum: 0.99, default: 0.9}
        prevalence:
          $ref: '#/components/schemas/Numbers'
          description: The clinic's share of each class. Null assumes the cohort's own.
        method: {$ref: '#/components/schemas/Method', description: A change starts a refit.}
        adas_cog_max: {type: integer, enum: [70, 85], default: 85}
        pinned_version: {type: [integer, 'null'], description: Null follows the newest model.}

    CohortBrief:
      type: object
      required: [name, created_at, adas_cog_max, pinned_version, model]
      properties:
        name: {type: string}
        created_at: {$ref: '#/components/schemas/Time'}
        adas_cog_max: {type: integer}
        pinned_version: {type: [integer, 'null']}
        model: {$ref: '#/components/schemas/Serving'}

    Cohort:
      $ref: '#/components/schemas/CohortBrief'
      required: [classes, classes_closed, reference_class, scores, modalities, counts]
      properties:
        classes: {$ref: '#/components/schemas/Names'}
        classes_closed: {type: boolean, description: Whether a new class must be declared.}
        reference_class: {type: [string, 'null']}
        level: {type: number}
        prevalence: {$ref: '#/components/schemas/Numbers'}
        method: {$ref: '#/components/schemas/Method'}
        scores: {$ref: '#/components/schemas/Names'}
        modalities: {type: object, additionalProperties: {$ref: '#/components/schemas/Source'}}
        counts:
          type: object
          properties:
            subjects: {$ref: '#/components/schemas/Count'}
            visits: {$ref: '#/components/schemas/Count'}
            excluded_visits: {$ref: '#/components/schemas/Count'}
            class_visits: {$ref: '#/components/schemas/Numbers'}
            features: {$ref: '#/components/schemas/Count'}
            predictions: {$ref: '#/components/schemas/Count'}

    Model:
      type: object
      required: [version, created_at, changes_behind, serving, pinned, classes, scores, people]
      properties:
        version: {type: integer}
        created_at: {$ref: '#/components/schemas/Time'}
        changes_behind: {$ref: '#/components/schemas/Count'}
        serving: {type: boolean}
        pinned: {type: boolean}
        classes: {$ref: '#/components/schemas/Names'}
        scores: {$ref: '#/components/schemas/Names'}
        modalities: {$ref: '#/components/schemas/Names'}
        feature_count: {$ref: '#/components/schemas/Count'}
        people: {$ref: '#/components/schemas/Count'}
        visits: {$ref: '#/components/schemas/Count'}
        unlabelled_visits: {$ref: '#/components/schemas/Count'}
        class_people: {$ref: '#/components/schemas/Numbers'}
        site_people: {$ref: '#/components/schemas/Numbers'}
        missingness:
          type: object
          description: By modality, the share of visits without it and of empty cells in the rest.
          additionalProperties: {$ref: '#/components/schemas/Numbers'}
        faulty_visits: {$ref: '#/components/schemas/Count', description: With values set aside.}
        unusable_modalities: {$ref: '#/components/schemas/Names'}
        adjustment:
          type: object
          properties:
            reference_class: {type: [string, 'null']}
            adjusted_for: {$ref: '#/components/schemas/Names'}
            risk_factors: {$ref: '#/components/schemas/Names'}
            harmonised_sites: {$ref: '#/components/schemas/Count'}
            harmonised_tools: {$ref: '#/components/schemas/Count'}
            youngest: {type: [number, 'null']}
            oldest: {type: [number, 'null']}
        biomarker_weights: {$ref: '#/components/schemas/Numbers', description: MBK's.}
        no_skill:
          $ref: '#/components/schemas/Names'
          description: The scores, or `diagnosis`, in which it is no better than the prior.
        prior: {$ref: '#/components/schemas/Numbers'}
        method: {$ref: '#/components/schemas/Method'}
        conversion: {$ref: '#/components/schemas/Conversion'}
        hyperparameters: {$ref: '#/components/schemas/Numbers'}
        modality_weights: {$ref: '#/components/schemas/Numbers'}
        converged: {type: boolean}
        held_out:
          type: object
          description: The default engine's cross-validation, with the tuning inside each fold.
          required: [state]
          properties:
            state: {enum: [pending, ready, unavailable]}
            reason: {type: string, description: '`superseded`, or the code that refused it.'}
            changes_since_fit: {$ref: '#/components/schemas/Count'}
            people: {$ref: '#/components/schemas/Count'}
            folds: {type: integer}
            level: {type: number}
            notes: {$ref: '#/components/schemas/Names'}
            skill: {$ref: '#/components/schemas/Skill'}
            patterns:
              type: array
              items:
                type: object
                required: [given, result]
                properties:
                  given: {type: string, examples: [all, only mri, without pet]}
                  result: {$ref: '#/components/schemas/EngineResult'}
            prior: {$ref: '#/components/schemas/EngineResult'}
        internal:
          type: object
          description: >
            For each engine and for the prior, results on the inner folds. Tuning saw those folds,
            so they are a little optimistic.
          additionalProperties:
            type: object
            properties:
              log_loss: {type: [number, 'null']}
              rmse: {$ref: '#/components/schemas/Numbers'}

    Method:
      type: [object, 'null']
      description: Only the settings that are named change. Null restores one default, or all.
      additionalProperties: false
      properties:
        neighbours: {type: [integer, 'null'], minimum: 1, maximum: 100, description: Null is searched.}
        beta: {type: [number, 'null'], minimum: 0, maximum: 1000}
        gamma: {type: [number, 'null'], minimum: 0, maximum: 1000}
        delta: {type: [number, 'null'], minimum: 0, maximum: 1000}
        xi: {type: [number, 'null'], minimum: 0, maximum: 10}
        grid: {enum: [short, paper, null], default: short}
        graph: {enum: [dynamic, static, simple, null], default: dynamic}
        metric: {enum: ['on', 'off', null], default: 'on'}
        learning: {enum: [joint, labels, scores, null], default: joint}
        mbk: {enum: [repaired, printed, null], default: repaired}
        grouping: {enum: [feature, modality, region, null], default: feature}
        groups:
          type: [object, 'null']
          description: MBK's named biomarkers, each a list of `modality:feature`.
          additionalProperties: {$ref: '#/components/schemas/Names'}
        covariates: {enum: [use, adjust, ignore, null], default: use}
        harmonise: {enum: ['on', 'off', null], default: 'on'}
        conversion: {enum: [auto, 'on', 'off', null], default: auto}
        horizon_months: {type: [integer, 'null'], minimum: 1, maximum: 600, default: 36}

    Conversion:
      type: object
      description: What follow-up says of the visits that are labelled plain MCI.
      properties:
        applied: {type: boolean}
        horizon_months: {type: integer}
        converting_visits: {$ref: '#/components/schemas/Count'}
        stable_visits: {$ref: '#/components/schemas/Count'}
        undecided_visits: {$ref: '#/components/schemas/Count'}

    EvaluationOptions:
      type: object
      additionalProperties: false
      properties:
        protocol: {enum: [none, zhu2019, liu2013, null], default: none}
        tables: {$ref: '#/components/schemas/Names', description: Only these of the protocol's.}
        task: {type: [string, 'null'], examples: [NC/MCI, NC/MCI-C+AD]}
        scheme: {enum: [k-fold, leave-one-out, leave-one-site-out, null], default: k-fold}
        folds: {type: [integer, 'null'], minimum: 2, maximum: 100, default: 5}
        repeats: {type: [integer, 'null'], minimum: 1, maximum: 100, default: 2}
        seed: {type: [integer, 'null'], minimum: 0, default: 0}
        visits: {enum: [all, baseline, null], default: all}
        transduction: {enum: [single, joint, null], default: single}
        modalities: {$ref: '#/components/schemas/Names'}
        test_modalities: {$ref: '#/components/schemas/Names'}
        training_share: {type: [number, 'null'], minimum: 0.01, maximum: 1, default: 1}
        missing_share: {type: [number, 'null'], minimum: 0, maximum: 0.9, default: 0}
        sweeps:
          type: array
          items: {enum: [training, missing, modalities, withheld, adjustment, energy, b-step]}
        level: {type: [number, 'null'], minimum: 0.5, maximum: 0.99, description: The cohort's unless given.}
        reference_class: {type: [string, 'null'], description: The cohort's unless given.}
        adas_cog_max: {enum: [70, 85, null], description: The cohort's unless given.}
        method: {$ref: '#/components/schemas/Method'}

    Estimate:
      type: [object, 'null']
      description: A mean over the repeats with its 95% interval; null if it is undefined.
      properties: {value: {type: number}, low: {type: number}, high: {type: number}}

    Contrast:
      type: [object, 'null']
      description: The first less the second, over the folds, and the corrected paired test.
      properties: {difference: {type: number}, p: {type: [number, 'null']}}

    Comparison:
      type: [object, 'null']
      properties:
        first: {type: string}
        second: {type: string}
        accuracy: {$ref: '#/components/schemas/Contrast'}
        log_loss: {$ref: '#/components/schemas/Contrast'}
        scores:
          type: object
          description: By score, then `cc`, `rmse`, `coverage` and `width`.
          additionalProperties:
            {type: object, additionalProperties: {$ref: '#/components/schemas/Contrast'}}

    Traces:
      type: object
      description: '`energy` by sweep; `diagnostic_error`, `encoding_error` and `accuracy` by B-step.'
      additionalProperties:
        type: array
        items: {type: object, properties: {mean: {type: number}, sd: {type: [number, 'null']}}}

    EngineResult:
      type: object
      description: >
        The other keys are accuracy, balanced_accuracy, sensitivity, specificity, auc, log_loss,
        brier, calibration_error, coverage, set_size and abstention_rate.
      additionalProperties: {$ref: '#/components/schemas/Estimate'}
      properties:
        abstentions: {$ref: '#/components/schemas/Count'}
        classes:
          type: object
          additionalProperties:
            type: object
            description: The other keys are accuracy, sensitivity, specificity, auc and coverage.
            additionalProperties: {$ref: '#/components/schemas/Estimate'}
            properties:
              predicted_as:
                $ref: '#/components/schemas/Numbers'
                description: This class's row of the confusion matrix, in people.
              abstained: {type: number}
              roc:
                type: array
                description: Pairs of false positive rate and sensitivity. Not in `tables`.
                items: {type: array, items: {type: number}}
        calibration:
          type: array
          description: Bins of the highest probability, with from, to, people, confidence and accuracy.
          items: {$ref: '#/components/schemas/Numbers'}
        scores:
          type: object
          description: By score, then `cc` and `rmse`.
          additionalProperties:
            {type: object, additionalProperties: {$ref: '#/components/schemas/Estimate'}}

    EvaluationBrief:
      type: object
      required: [id, created_at, changes_behind, notice, simulated, settings, design, cohort, notes, skill]
      properties:
        id: {type: integer}
        created_at: {$ref: '#/components/schemas/Time'}
        changes_behind: {$ref: '#/components/schemas/Count'}
        notice: {type: string}
        simulated: {type: boolean}
        settings: {$ref: '#/components/schemas/EvaluationOptions'}
        design:
          type: object
          properties:
            folds: {type: integer}
            repeats: {type: integer}
            sites: {$ref: '#/components/schemas/Names', description: The site of each fold.}
        cohort:
          type: object
          properties:
            people: {$ref: '#/components/schemas/Count'}
            visits: {$ref: '#/components/schemas/Count'}
            classes: {$ref: '#/components/schemas/Names', description: Mildest first.}
            class_people: {$ref: '#/components/schemas/Numbers'}
            scores: {$ref: '#/components/schemas/Names'}
            modalities: {$ref: '#/components/schemas/Names'}
            either_visits: {$ref: '#/components/schemas/Count'}
            visits_left_out: {$ref: '#/components/schemas/Numbers'}
            conversion: {$ref: '#/components/schemas/Conversion'}
        notes: {$ref: '#/components/schemas/Names'}
        skill: {$ref: '#/components/schemas/Skill'}

    Skill:
      type: object
      description: Whether the engine beats the prior, at p < 0.05.
      properties:
        engine: {$ref: '#/components/schemas/Engine'}
        diagnosis: {type: [boolean, 'null']}
        scores: {type: object, additionalProperties: {type: boolean}}

    Evaluation:
      allOf: [{$ref: '#/components/schemas/EvaluationBrief'}]
      required: [results, comparisons, traces, tables]
      properties:
        results:
          type: object
          description: For each engine, and for `prior`.
          additionalProperties: {$ref: '#/components/schemas/EngineResult'}
        comparisons: {type: array, items: {$ref: '#/components/schemas/Comparison'}}
        traces: {$ref: '#/components/schemas/Traces'}
        tables:
          type: array
          description: One for each sweep, or for each of the protocol's experiments.
          items:
            type: object
            properties:
              name: {type: string}
              title: {type: string}
              rows:
                type: array
                items:
                  type: object
                  properties:
                    group: {type: string}
                    label: {type: string}
                    engine: {type: string}
                    folds: {type: integer}
                    repeats: {type: integer}
                    traces: {$ref: '#/components/schemas/Traces'}
                    result: {$ref: '#/components/schemas/EngineResult'}
                    comparison: {$ref: '#/components/schemas/Comparison'}

    Outcome:
      type: object
      properties:
        diagnosis: {type: [string, 'null']}
        probabilities: {$ref: '#/components/schemas/Numbers'}
        scores: {$ref: '#/components/schemas/Numbers'}
        plausible: {type: [array, 'null'], items: {type: string}}
        intervals:
          type: object
          description: By score, `low` and `high`.
          additionalProperties: {$ref: '#/components/schemas/Numbers'}

    HeldOut:
      type: object
      required: [subject_id, visit, repeat, fold, truth, engines]
      properties:
        subject_id: {type: string}
        visit: {type: string}
        repeat: {type: integer, minimum: 1}
        fold: {type: integer, minimum: 1}
        truth: {$ref: '#/components/schemas/Outcome'}
        engines: {type: object, additionalProperties: {$ref: '#/components/schemas/Outcome'}}

    Job:
      type: object
      required: [id, kind, state, progress, created_at, started_at, finished_at, result, error]
      properties:
        id: {type: integer}
        kind: {$ref: '#/components/schemas/JobKind'}
        state: {$ref: '#/components/schemas/JobState'}
        progress: {type: number, minimum: 0, maximum: 1}
        created_at: {$ref: '#/components/schemas/Time'}
        started_at: {type: [string, 'null'], format: date-time}
        finished_at: {type: [string, 'null'], format: date-time}
        result: {type: [object, 'null'], examples: [{model: {version: 3}}, {evaluation: {id: 7}}]}
        error:
          oneOf: [{$ref: '#/components/schemas/Problem'}, {type: 'null'}]

    Answer:
      type: object
      required: [subject_id, visit, status, engine, diagnosis, probabilities, plausible, scores,
                 level, assumptions, input, warnings]
      properties:
        subject_id: {type: [string, 'null']}
        visit: {type: string}
        status: {type: string, enum: [ok, abstained]}
        engine: {$ref: '#/components/schemas/Engine'}
        diagnosis:
          {type: [string, 'null'], description: 'Null on abstaining, or without classes.'}
        probabilities: {$ref: '#/components/schemas/Numbers'}
        totals: {$ref: '#/components/schemas/Numbers', description: 'MCI, where it is split.'}
        plausible:
          type: [array, 'null']
          description: The classes that cannot be ruled out at the level, the likeliest first.
          items: {type: string}
        scores:
          type: object
          additionalProperties:
            type: object
            required: [estimate, low, high]
            properties:
              estimate: {type: number}
              low: {type: [number, 'null'], description: Null with too few people and no scale.}
              high: {type: [number, 'null']}
              scale:
                type: object
                required: [name, min, max]
                properties: {name: {type: string}, min: {type: number}, max: {type: number}}
        level: {type: number}
        assumptions:
          type: [object, 'null']
          required: [frequencies, frequencies_from, note]
          properties:
            frequencies: {$ref: '#/components/schemas/Numbers'}
            frequencies_from: {enum: [cohort, clinic]}
            note: {type: string}
        input:
          type: object
          required: [features_given, features_used, features_in_model]
          properties:
            features_given: {$ref: '#/components/schemas/Count'}
            features_used: {$ref: '#/components/schemas/Count', description: Not set aside.}
            features_in_model: {$ref: '#/components/schemas/Count'}
        warnings: {type: array, items: {$ref: '#/components/schemas/Warning'}}
        unused: {$ref: '#/components/schemas/Names', description: Columns or keys not read.}

    Prediction:
      $ref: '#/components/schemas/Answer'
      required: [id, created_at, model]
      properties:
        id: {type: string}
        created_at: {$ref: '#/components/schemas/Time'}
        model: {$ref: '#/components/schemas/Serving'}
        site: {type: string, description: Only in lists.}
        replaces:
          type: object
          description: The last prediction of the same visit by the same engine, if there was one.
          required: [id, sr]
          properties:
            id: {type: string}
            sr:
              type: [object, 'null']
              description: The last Structured Report that was made of the visit.
              required: [study_uid, series_uid, instance_uid]
              properties:
                study_uid: {type: string}
                series_uid: {type: string}
                instance_uid: {type: string}
        transduction: {const: joint, description: Present if the answer depends on its batch.}
        explanation:
          description: Present if asked for, but not in lists. Null on abstaining.
          oneOf: [{$ref: '#/components/schemas/Explanation'}, {type: 'null'}]

    Acquaintance:
      type: object
      description: An enrolled visit.
      required: [subject_id, visit, diagnosis, scores]
      properties:
        subject_id: {type: string}
        visit: {type: string}
        diagnosis: {type: [string, 'null']}
        scores: {$ref: '#/components/schemas/Numbers'}

    Explanation:
      type: object
      required: [target, regions, reference_class, modality_weights, engines, similar, iterations]
      properties:
        target: {type: string, description: 'The diagnosis, or without classes the first score.'}
        regions:
          type: array
          description: Every feature that was used, by falling size of effect.
          items:
            type: object
            required: [feature, effect, direction, value, z, centile]
            properties:
              feature: {type: string}
              effect:
                type: number
                description: >
                  The target's log odds, or the score, less what it would be with this feature at
                  the cohort's mean.
              direction: {enum: [towards, against]}
              value: {type: number}
              z: {type: [number, 'null'], description: Against matched reference subjects.}
              centile: {type: [number, 'null']}
        reference_class: {type: [string, 'null'], description: Null if the norms are everyone's.}
        modality_weights: {$ref: '#/components/schemas/Numbers'}
        engines: {type: object, additionalProperties: {$ref: '#/components/schemas/Numbers'}}
        similar:
          type: array
          description: At most ten, by falling weight. A person who is erased drops out.
          items:
            $ref: '#/components/schemas/Acquaintance'
            required: [weight]
            properties: {weight: {type: number}}
        iterations: {$ref: '#/components/schemas/Count'}

    Map:
      type: object
      required: [points]
      properties:
        points:
          type: array
          items:
            $ref: '#/components/schemas/Acquaintance'
            required: [x, 'y']
            properties: {x: {type: number}, 'y': {type: number}}

    Trajectory:
      type: object
      required: [subject_id, model, visits]
      properties:
        subject_id: {type: string}
        model: {$ref: '#/components/schemas/Serving'}
        visits:
          type: array
          items:
            type: object
            required: [visit, date, age, diagnosis, scores, prediction]
            properties:
              visit: {type: string}
              date: {type: [string, 'null']}
              age: {type: [number, 'null']}
              diagnosis: {type: [string, 'null'], description: As recorded.}
              scores: {$ref: '#/components/schemas/Numbers', description: As recorded.}
              prediction:
                description: Null without features or without a model.
                oneOf: [{$ref: '#/components/schemas/Answer'}, {type: 'null'}]

    Dicom:
      type: [object, array]
      description: One instance as DICOM JSON, alone or in an array. To score, a TID 1500 report.
    Bundle:
      type: object
      description: FHIR R4. Its `probabilityDecimal` is a percentage.
      required: [resourceType, entry]
      properties:
        resourceType: {const: Bundle}
        entry: {type: array, items: {type: object}}
    Identity:
      type: object
      additionalProperties: false
      properties:
        patient_id: {type: string, maxLength: 64}
        issuer: {type: string, maxLength: 64}
        patient_name: {type: string, maxLength: 64, examples: [Family^Given]}
        birth_date: {type: string, format: date}
        sex: {enum: [F, M, O]}
        study_uid: {type: string, maxLength: 64}
        study_date: {type: string, format: date}
        study_time: {type: string, examples: ['093000']}
        study_id: {type: string, maxLength: 16}
        study_description: {type: string, maxLength: 64}
        accession_number: {type: string, maxLength: 16}
        referring_physician: {type: string, maxLength: 64}
    Link:
      type: object
      required: [patient_id, subject_id]
      properties:
        issuer: {type: string}
        patient_id: {type: string}
        subject_id: {$ref: '#/components/schemas/Name'}

    Counts: {type: object, additionalProperties: {$ref: '#/components/schemas/Count'}}

    Tally:
      type: object
      required: [total, diagnoses]
      properties:
        total: {$ref: '#/components/schemas/Count'}
        diagnoses: {$ref: '#/components/schemas/Counts'}
        abstained: {$ref: '#/components/schemas/Count', description: Only of predictions.}
        with_warnings: {$ref: '#/components/schemas/Count', description: Only of predictions.}

    SiteTallies:
      type: array
      items:
        $ref: '#/components/schemas/Tally'
        required: [site]
        properties:
          site: {type: [string, 'null']}

    Summary:
      allOf: [{$ref: '#/components/schemas/Tally'}]
      required: [abstained, with_warnings, interval, sites, periods]
      properties:
        interval: {type: string}
        sites: {$ref: '#/components/schemas/SiteTallies'}
        periods:
          type: array
          items:
            $ref: '#/components/schemas/Tally'
            required: [start]
            properties:
              start: {type: string, format: date}

    Overview:
      allOf: [{$ref: '#/components/schemas/Tally'}]
      required: [sites, missing]
      properties:
        sites: {$ref: '#/components/schemas/SiteTallies'}
        missing:
          type: object
          description: How many visits lack each.
          required: [fields, scores, modalities, features]
          properties:
            fields: {$ref: '#/components/schemas/Counts'}
            scores: {$ref: '#/components/schemas/Counts'}
            modalities: {$ref: '#/components/schemas/Counts'}
            features:
              $ref: '#/components/schemas/Counts'
              description: Among visits that have the modality. Complete features are left out.

    Predictions:
      type: object
      required: [predictions]
      properties:
        predictions: {type: array, items: {$ref: '#/components/schemas/Prediction'}}
        unused:
          $ref: '#/components/schemas/Names'
          description: Of a batch that was scored, the columns or keys not read. Its rows have none.
