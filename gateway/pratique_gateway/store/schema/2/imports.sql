-- Release 0.1.0 guessed from part of a cell, so what its imports stored may be wrong. This holds
-- the last change that it made, by which importing a file again knows what to correct.
CREATE TABLE guessed_until (last_change INTEGER NOT NULL) STRICT;
INSERT INTO guessed_until SELECT coalesce(max(id), 0) FROM changes;
