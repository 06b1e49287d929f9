-- Times are microseconds since 1970, UTC. AUTOINCREMENT marks the keys that are held outside a
-- transaction, which must never come to mean another row. Triggers are in the engines' folders.

CREATE TABLE token (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE, -- BLAKE2b-256 of the secret
    origin TEXT NOT NULL CHECK (origin IN ('file', 'environment', 'api')),
    name TEXT NOT NULL,
    roles INTEGER NOT NULL,    -- a set of enum role
    limited INTEGER NOT NULL,  -- to the names in token_cohort
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER
) STRICT;

CREATE TABLE token_cohort (
    token INTEGER NOT NULL REFERENCES token,
    cohort TEXT NOT NULL, -- by name, since it need not exist yet
    PRIMARY KEY (token, cohort)
) STRICT, WITHOUT ROWID;

-- Who read or changed what. It outlives cohorts and people, so it has no foreign key to them.
CREATE TABLE audit (
    id INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    request TEXT NOT NULL,
    token INTEGER NOT NULL,
    method TEXT NOT NULL,
    route TEXT NOT NULL, -- the pattern, since a path may hold a subject id
    status INTEGER NOT NULL,
    cohort TEXT,
    subject INTEGER,     -- their key, which leads nowhere once they are erased
    object TEXT          -- the id of a prediction, model, job or token
) STRICT;
CREATE INDEX audit_by_subject ON audit (subject) WHERE subject IS NOT NULL;

CREATE TABLE cohort (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    adas_cog_max INTEGER NOT NULL DEFAULT 85 CHECK (adas_cog_max IN (70, 85)),
    reference_class TEXT,
    method TEXT, -- JSON: every setting; NULL is the default method
    level REAL,
    prevalence TEXT, -- JSON: the clinic's class frequencies
    classes_declared INTEGER NOT NULL DEFAULT 0,
    classes_fitted INTEGER NOT NULL DEFAULT 0, -- it has had a model with classes
    changes INTEGER NOT NULL DEFAULT 0,      -- visits added, altered or removed, ever
    last_version INTEGER NOT NULL DEFAULT 0, -- the highest model number handed out
    pinned_version INTEGER
) STRICT;

CREATE TABLE class (
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (cohort, name)
) STRICT, WITHOUT ROWID;

-- How the cohort reads tables that are not in our layout.
CREATE TABLE mapping (
    cohort INTEGER PRIMARY KEY REFERENCES cohort ON DELETE CASCADE,
    json TEXT NOT NULL
) STRICT;

-- The append-only dictionaries of features ("modality:feature") and of scores.
CREATE TABLE term (
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    kind TEXT NOT NULL CHECK (kind IN ('feature', 'score')),
    position INTEGER NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (cohort, kind, position)
) STRICT, WITHOUT ROWID;

-- What the cohort's visits agree on about a modality.
CREATE TABLE modality (
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    name TEXT NOT NULL,
    atlas TEXT,
    unit TEXT,
    tracer TEXT,
    reference TEXT,
    PRIMARY KEY (cohort, name)
) STRICT, WITHOUT ROWID;

-- A person, enrolled or only scored. Every row about them refers to this key.
CREATE TABLE subject (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    name TEXT NOT NULL,
    ever_enrolled INTEGER NOT NULL DEFAULT 0,
    UNIQUE (cohort, name)
) STRICT;

-- The key that a patient had under their pseudonym, which the audit trail still holds.
CREATE TABLE merged_subject (
    former INTEGER PRIMARY KEY,
    subject INTEGER NOT NULL REFERENCES subject ON DELETE CASCADE
) STRICT;
CREATE INDEX merged_subject_by_subject ON merged_subject (subject);

CREATE TABLE visit (
    id INTEGER PRIMARY KEY,
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    subject INTEGER NOT NULL REFERENCES subject ON DELETE CASCADE,
    name TEXT NOT NULL,
    date TEXT,
    diagnosis TEXT,
    site TEXT,
    sex INTEGER NOT NULL CHECK (sex IN (0, 1, 2)), -- unknown, female, male
    age REAL,
    education REAL,
    icv REAL,
    excluded INTEGER NOT NULL,
    UNIQUE (subject, name)
) STRICT;
CREATE UNIQUE INDEX visit_by_name ON visit (subject, lower(name)); -- M12 is m12
CREATE INDEX visit_by_diagnosis ON visit (cohort, diagnosis);

CREATE TABLE score (
    visit INTEGER NOT NULL REFERENCES visit ON DELETE CASCADE,
    position INTEGER NOT NULL, -- in the dictionary of scores
    value REAL NOT NULL,
    PRIMARY KEY (visit, position)
) STRICT, WITHOUT ROWID;

-- One modality of one visit. `cells` holds little-endian doubles for the modality's features in
-- dictionary order. A NaN stands for a run of missing features, whose length is in its low 32 bits.
-- Features past the end are missing.
CREATE TABLE vector (
    visit INTEGER NOT NULL REFERENCES visit ON DELETE CASCADE,
    modality TEXT NOT NULL,
    tool TEXT,
    version TEXT,
    atlas TEXT,
    unit TEXT,
    tracer TEXT,
    reference TEXT,
    cells BLOB NOT NULL,
    PRIMARY KEY (visit, modality)
) STRICT;

CREATE TABLE job (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    kind TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued'
        CHECK (state IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    lease INTEGER NOT NULL DEFAULT 0, -- rises with each claim; only its holder may report
    leased_until INTEGER NOT NULL DEFAULT 0, -- unless renewed; then another replica takes over
    deaths INTEGER NOT NULL DEFAULT 0, -- runs whose process died, or lost the database
    changes INTEGER,                  -- the cohort's counter at the claim
    progress REAL NOT NULL DEFAULT 0,
    parameters TEXT,                  -- JSON
    result TEXT,                      -- JSON
    error_status INTEGER,             -- an enum status
    error_code TEXT,
    error_message TEXT,
    created_at INTEGER NOT NULL,
    due_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER
) STRICT;
CREATE INDEX job_by_cohort ON job (cohort, id);
CREATE INDEX job_by_state ON job (state, kind, cohort);

CREATE TABLE model (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    version INTEGER,          -- NULL while it is being stored, or deleted
    job INTEGER NOT NULL,     -- that fitted it, or 0 if abandoned; the job's row may be pruned first
    changes INTEGER NOT NULL, -- the cohort's counter when its visits were read
    created_at INTEGER NOT NULL,
    card TEXT NOT NULL,       -- JSON
    UNIQUE (cohort, version)
) STRICT;

CREATE TABLE model_chunk (
    model INTEGER NOT NULL REFERENCES model ON DELETE CASCADE,
    position INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (model, position)
) STRICT;

-- The cohort's `modality` rows when the model was fitted.
CREATE TABLE model_source (
    model INTEGER NOT NULL REFERENCES model ON DELETE CASCADE,
    modality TEXT NOT NULL,
    atlas TEXT,
    unit TEXT,
    tracer TEXT,
    reference TEXT,
    PRIMARY KEY (model, modality)
) STRICT, WITHOUT ROWID;

-- No cascade from subject: a person cannot go while a model built on them stays.
CREATE TABLE model_member (
    model INTEGER NOT NULL REFERENCES model ON DELETE CASCADE,
    subject INTEGER NOT NULL REFERENCES subject,
    PRIMARY KEY (model, subject)
) STRICT, WITHOUT ROWID;
CREATE INDEX model_member_by_subject ON model_member (subject);

CREATE TABLE evaluation (
    id INTEGER PRIMARY KEY,   -- that of its job, whose row may be pruned first
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    changes INTEGER NOT NULL, -- the cohort's counter when its visits were read
    created_at INTEGER NOT NULL,
    report TEXT NOT NULL      -- JSON, which names no person
) STRICT;
CREATE INDEX evaluation_by_cohort ON evaluation (cohort, id);

-- What an evaluation's engines said of one visit in one repeat.
CREATE TABLE held_out_answer (
    evaluation INTEGER NOT NULL REFERENCES evaluation ON DELETE CASCADE,
    position INTEGER NOT NULL,
    subject INTEGER NOT NULL REFERENCES subject ON DELETE CASCADE,
    answer TEXT NOT NULL, -- JSON
    PRIMARY KEY (evaluation, position)
) STRICT;
CREATE INDEX held_out_answer_by_subject ON held_out_answer (subject);

-- The feature names of a prediction's input, each ended by NUL, shared by all that use them.
CREATE TABLE layout (
    id INTEGER PRIMARY KEY,
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    hash BLOB NOT NULL,
    names BLOB NOT NULL,
    UNIQUE (cohort, hash)
) STRICT;

-- What lists and counts tell predictions apart by. It goes with its last prediction.
CREATE TABLE category (
    id INTEGER PRIMARY KEY,
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    site TEXT,
    diagnosis TEXT,
    abstained INTEGER NOT NULL,
    has_warnings INTEGER NOT NULL
) STRICT;
CREATE INDEX category_by_value ON category (cohort, site, diagnosis, abstained, has_warnings);

CREATE TABLE prediction (
    id INTEGER PRIMARY KEY,
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    name TEXT NOT NULL, -- the public id, which begins with the time and so sorts by it
    subject INTEGER REFERENCES subject ON DELETE CASCADE,
    category INTEGER NOT NULL,
    day INTEGER NOT NULL, -- since 1970, UTC
    reply TEXT NOT NULL,     -- JSON, as first answered
    input TEXT NOT NULL,     -- JSON: the subject without its features
    layout INTEGER NOT NULL,
    cells BLOB NOT NULL,     -- the features, as doubles in the layout's order
    UNIQUE (cohort, name)
) STRICT;
CREATE INDEX prediction_by_category ON prediction (category, name);
CREATE INDEX prediction_by_subject ON prediction (subject, name, category)
    WHERE subject IS NOT NULL;

-- A similar subject in a prediction's explanation. The stored reply does not name them.
CREATE TABLE neighbour (
    prediction INTEGER NOT NULL REFERENCES prediction ON DELETE CASCADE,
    position INTEGER NOT NULL,
    subject INTEGER NOT NULL REFERENCES subject ON DELETE CASCADE,
    entry TEXT NOT NULL, -- JSON
    PRIMARY KEY (prediction, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX neighbour_by_subject ON neighbour (subject);

CREATE TABLE tally (
    category INTEGER NOT NULL,
    day INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (category, day)
) STRICT, WITHOUT ROWID;

-- A stored prediction, a finished job or, with neither, an erasure. Clients resume from an id.
CREATE TABLE event (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    prediction INTEGER REFERENCES prediction ON DELETE CASCADE,
    job INTEGER REFERENCES job ON DELETE CASCADE,
    CHECK (prediction IS NULL OR job IS NULL)
) STRICT;
CREATE INDEX event_by_cohort ON event (cohort);
CREATE INDEX event_by_prediction ON event (prediction) WHERE prediction IS NOT NULL;
CREATE INDEX event_by_job ON event (job) WHERE job IS NOT NULL;

-- The Structured Report that was last made of a prediction, for a later one to replace.
CREATE TABLE structured_report (
    prediction INTEGER PRIMARY KEY REFERENCES prediction ON DELETE CASCADE,
    study_uid TEXT NOT NULL,
    series_uid TEXT NOT NULL,
    instance_uid TEXT NOT NULL
) STRICT;

-- A digest of the key of patients' pseudonyms, by which the right key is told from any other.
CREATE TABLE key_check (digest BLOB NOT NULL) STRICT;

CREATE TABLE crosswalk (
    cohort INTEGER NOT NULL,
    patient BLOB NOT NULL, -- a hash of issuer and patient id, whose key is not in the database
    subject INTEGER NOT NULL REFERENCES subject ON DELETE CASCADE,
    PRIMARY KEY (cohort, patient)
) STRICT, WITHOUT ROWID;
CREATE INDEX crosswalk_by_subject ON crosswalk (subject);

CREATE TABLE idempotency (
    id INTEGER PRIMARY KEY,
    key_hash BLOB NOT NULL UNIQUE, -- a client's key may spell out a subject id
    fingerprint BLOB NOT NULL,     -- a digest of the request's digest
    is_implied INTEGER NOT NULL,   -- the client gave no key
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    created_at INTEGER NOT NULL,
    status INTEGER NOT NULL,
    location TEXT,
    job INTEGER,
    reply BLOB NOT NULL -- a nonce, then the text in a secretbox whose key is the request's digest
) STRICT;
CREATE INDEX idempotency_by_age ON idempotency (created_at);

-- All that an erasure leaves of a record, so that a late retry does not undo the erasure.
CREATE TABLE spent_request (
    fingerprint BLOB PRIMARY KEY,
    cohort INTEGER NOT NULL REFERENCES cohort ON DELETE CASCADE,
    created_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX spent_request_by_age ON spent_request (created_at);

-- Whom a record is about, so that it is erased with them.
CREATE TABLE mention (
    record INTEGER NOT NULL REFERENCES idempotency ON DELETE CASCADE,
    subject INTEGER REFERENCES subject ON DELETE CASCADE,
    prediction INTEGER REFERENCES prediction ON DELETE CASCADE
) STRICT;
CREATE INDEX mention_by_record ON mention (record);
CREATE INDEX mention_by_subject ON mention (subject) WHERE subject IS NOT NULL;
CREATE INDEX mention_by_prediction ON mention (prediction) WHERE prediction IS NOT NULL;
