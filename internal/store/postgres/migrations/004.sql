-- The most models that a job makes, which count against the caps until it ends.
ALTER TABLE jobs ADD models integer NOT NULL DEFAULT 1;
