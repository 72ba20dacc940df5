-- A model's name, version and tags can change, so they are not in its record.
ALTER TABLE models
    ADD name    text COLLATE "C",
    ADD version bigint,
    ADD tags    text[];
CREATE UNIQUE INDEX ON models (owner, name, version) WHERE name IS NOT NULL;

-- An index of models.tags which, unlike an inverted one, gives a tag's models in order, a page at a time.
CREATE TABLE model_tags (
    owner text NOT NULL,
    tag   text COLLATE "C",
    model uuid REFERENCES models ON DELETE CASCADE,
    PRIMARY KEY (model, tag)
);
CREATE INDEX ON model_tags (owner, tag, model);

CREATE FUNCTION index_tags() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'UPDATE' THEN
        DELETE FROM model_tags WHERE model = NEW.id;
        PERFORM pg_notify('hmmd', 'renamed ' || NEW.id);
    END IF;
    INSERT INTO model_tags SELECT NEW.owner, unnest(NEW.tags), NEW.id;
    RETURN NULL;
END $$;
CREATE TRIGGER tagged AFTER INSERT ON models FOR EACH ROW WHEN (NEW.tags IS NOT NULL) EXECUTE FUNCTION index_tags();
CREATE TRIGGER renamed AFTER UPDATE OF name, version, tags ON models FOR EACH ROW EXECUTE FUNCTION index_tags();
