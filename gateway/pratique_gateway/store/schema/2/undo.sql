-- The roles that could have made a change, parted by spaces. They may see it in a log, and undo it.
ALTER TABLE changes ADD COLUMN roles TEXT NOT NULL DEFAULT 'medical';
UPDATE changes SET roles = 'bridge medical' WHERE summary IN ('acknowledge alerts',
    'add intelligence', 'change preferences', 'lift a measure', 'order a measure', 'start a voyage');
UPDATE changes SET roles = 'bridge'
WHERE summary IN ('change the phase', 'order radio silence', 'withdraw radio silence');
UPDATE changes SET roles = 'bridge technician'
WHERE summary IN ('set the ship''s clock', 'set a gangway');
UPDATE changes SET roles = 'medical technician' WHERE summary = 'assign badges';
UPDATE changes SET roles = 'technician' WHERE summary IN ('enrol nodes', 'issue badges',
    'revoke nodes', 'change nodes'' settings', 'trust the system''s clock',
    'calibrate a checkpoint''s matchers');
UPDATE changes SET roles = (SELECT roles FROM changes AS target WHERE target.id = changes.undoes)
WHERE undoes IS NOT NULL;
CREATE INDEX changes_beyond_the_sick_bay ON changes (id, roles) WHERE roles != 'medical';

-- The login that was added, removed or given a password. Every other subject is in its own table.
ALTER TABLE changes ADD COLUMN user TEXT;
UPDATE changes SET user = (SELECT name FROM users WHERE change = changes.id)
WHERE summary IN ('add a user', 'change a password');

-- The change out of which this one took some people. It is undone along with that change.
ALTER TABLE changes ADD COLUMN trims INTEGER REFERENCES changes;
CREATE INDEX changes_by_trimmed ON changes (trims) WHERE trims IS NOT NULL;

-- A redo is a change that undoes an undoing. A redo is never undone: its change is undone afresh.
CREATE INDEX changes_by_undone ON changes (undoes) WHERE undoes IS NOT NULL;
CREATE VIEW undoings AS SELECT id, undoes FROM changes AS undoing
WHERE undoes IS NOT NULL AND NOT EXISTS (SELECT 1 FROM changes WHERE undoes = undoing.id);
DROP VIEW undone;
CREATE VIEW undone AS SELECT undoes FROM undoings
UNION ALL SELECT id FROM changes WHERE trims IN (SELECT undoes FROM undoings);

-- So that the log and undo read only the rows of the changes that they are about.
CREATE INDEX details_by_change ON details (change);
CREATE INDEX stays_by_change ON stays (change);
CREATE INDEX merges_by_change ON merges (change);
CREATE INDEX populations_by_change ON populations (change);
CREATE INDEX voyages_by_change ON voyages (change);
CREATE INDEX illnesses_by_change ON illnesses (change);
CREATE INDEX symptoms_by_change ON symptoms (change);
CREATE INDEX tests_by_change ON tests (change);
CREATE INDEX outcomes_by_change ON outcomes (change);
CREATE INDEX overrides_by_change ON overrides (change);
CREATE INDEX orders_by_change ON orders (change);
CREATE INDEX counts_by_change ON counts (change);
CREATE INDEX moves_by_change ON moves (change);
CREATE INDEX preferences_by_change ON preferences (change);
CREATE INDEX phases_by_change ON phases (change);
CREATE INDEX nil_returns_by_change ON nil_returns (change);
CREATE INDEX grades_by_change ON grades (change);
CREATE INDEX intelligence_by_change ON intelligence (change);
CREATE INDEX imported_contacts_by_change ON imported_contacts (change);
CREATE INDEX assignments_by_change ON assignments (change);
CREATE INDEX nodes_by_change ON nodes (change);
