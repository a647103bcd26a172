-- For a reporting line: the change that started its voyage (0 before the first), and which line it
-- is, as disease/group/share. The key says neither, for it is published.
ALTER TABLE alerts ADD COLUMN voyage INTEGER;
ALTER TABLE alerts ADD COLUMN line TEXT;
-- The key of an alert that this one takes back.
ALTER TABLE alerts ADD COLUMN withdraws TEXT;
CREATE VIEW standing_alerts AS SELECT * FROM alerts WHERE withdraws ISNULL
    AND key NOT IN (SELECT withdraws FROM alerts WHERE withdraws NOTNULL);

-- Until now the key was threshold/first day of the voyage/disease/group/share.
UPDATE alerts SET
    voyage = (
        SELECT coalesce(max(change), 0) FROM voyages
        WHERE alerts.key LIKE 'threshold/' || day || '/%' AND change NOT IN undone
    ),
    line = substr(key, 11 + instr(substr(key, 11), '/'))
WHERE kind = 'threshold' AND key LIKE 'threshold/%';
