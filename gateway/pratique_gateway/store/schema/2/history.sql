-- Someone went ashore and is still the ship's, or came back. The rules of 1/people.sql hold.
CREATE TABLE moves (
    id INTEGER PRIMARY KEY,
    change INTEGER NOT NULL REFERENCES changes,
    person INTEGER NOT NULL REFERENCES people,
    day INTEGER NOT NULL,
    place TEXT -- NULL: aboard
) STRICT;

-- The list says that this case had no symptom.
ALTER TABLE illnesses ADD COLUMN symptomless INTEGER;

ALTER TABLE counts ADD COLUMN deaths INTEGER;
-- The length of the period that begins on `day`. NULL is one day.
ALTER TABLE counts ADD COLUMN days INTEGER;

-- For a voyage that has been corrected, the change that first started it.
ALTER TABLE voyages ADD COLUMN started_by INTEGER REFERENCES changes;

-- A year's passengers are forty times those aboard, so most reads are of a few people's rows.
CREATE INDEX details_of_person ON details (person);
CREATE INDEX stays_of_person ON stays (person);
CREATE INDEX retractions_of_fact ON retractions (kind, fact);

-- Derived from the stays by store/departures.py: they are on no voyage that starts on this day or
-- later. NULL while a stay has no end.
ALTER TABLE people ADD COLUMN gone_by INTEGER;
CREATE VIEW departures AS SELECT id AS person, (
    SELECT iif(count(departed) = count(*), max(departed + (embarked IS departed)), NULL)
    FROM stays WHERE person = people.id AND change NOT IN undone AND NOT EXISTS
        (SELECT 1 FROM retractions WHERE kind = 'stays' AND fact = stays.id AND change NOT IN undone)
) AS day FROM people;
UPDATE people SET gone_by = (SELECT day FROM departures WHERE person = people.id);
