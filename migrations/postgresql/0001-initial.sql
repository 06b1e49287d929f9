-- What PostgreSQL needs beside ../0001-initial.sql.

CREATE TABLE neurodx_schema (version INTEGER NOT NULL);
INSERT INTO neurodx_schema VALUES (0);

-- No event has had a higher id.
CREATE VIEW event_counter AS SELECT last_value - (NOT is_called)::int AS last_id FROM event_id_seq;

-- As in SQLite, for differences of dates.
CREATE FUNCTION julianday(text) RETURNS integer LANGUAGE sql STABLE
    AS 'SELECT $1::date - date ''2000-01-01''';

CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    RAISE 'the audit trail is append-only';
END $$;
CREATE TRIGGER audit_is_not_altered BEFORE UPDATE OR DELETE OR TRUNCATE ON audit
    EXECUTE FUNCTION refuse_audit_change();

CREATE FUNCTION uncount_predictions() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    UPDATE tally t SET count = t.count - e.count
        FROM (SELECT category, day, count(*) FROM erased GROUP BY category, day) e
        WHERE t.category = e.category AND t.day = e.day;
    DELETE FROM tally WHERE category IN (SELECT category FROM erased) AND count = 0;
    DELETE FROM category c WHERE id IN (SELECT category FROM erased)
        AND NOT EXISTS (SELECT 1 FROM tally WHERE category = c.id);
    RETURN NULL;
END $$;
CREATE TRIGGER prediction_erased AFTER DELETE ON prediction REFERENCING OLD TABLE AS erased
    EXECUTE FUNCTION uncount_predictions();

CREATE FUNCTION announce_job() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO event (cohort, job) VALUES (new.cohort, new.id);
    RETURN NULL;
END $$;
CREATE TRIGGER job_finished AFTER UPDATE OF finished_at ON job FOR EACH ROW
    WHEN (old.finished_at IS NULL AND new.finished_at IS NOT NULL) EXECUTE FUNCTION announce_job();
