-- A value of a role column that someone has said means `crew` or `passengers`.
CREATE TABLE role_values (
    id INTEGER PRIMARY KEY,
    change INTEGER NOT NULL REFERENCES changes,
    value TEXT NOT NULL,
    role TEXT NOT NULL
) STRICT;
CREATE INDEX role_values_by_change ON role_values (change);

-- A change gave someone another id. Undoing it, or redoing it, swaps their id with `other`.
CREATE TABLE renames (
    change INTEGER NOT NULL REFERENCES changes,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    other TEXT NOT NULL, -- while the change stands, the id that they had
    until INTEGER, -- the day on which that passed to someone else, if it did
    displaced INTEGER REFERENCES people ON DELETE SET NULL -- who has it back at the next swap
) STRICT;
CREATE INDEX renames_by_change ON renames (change);
CREATE INDEX renames_of_person ON renames (person);
CREATE INDEX renames_by_day ON renames (until);
