-- A value of a role column that someone has said means `crew` or `passengers`.
CREATE TABLE role_values (
    id INTEGER PRIMARY KEY,
    change INTEGER NOT NULL REFERENCES changes,
    value TEXT NOT NULL,
    role TEXT NOT NULL
) STRICT;

-- An id that someone had before a change. Undoing the change gives it back, and deletes the row.
CREATE TABLE renames (
    change INTEGER NOT NULL REFERENCES changes,
    person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
    former TEXT NOT NULL,
    until INTEGER -- the day on which it passed to someone else, if it did
) STRICT;
CREATE INDEX renames_of_person ON renames (person);
CREATE INDEX renames_by_day ON renames (until);
