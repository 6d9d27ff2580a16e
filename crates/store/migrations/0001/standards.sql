
-- One check of a journey against its standards. It holds nothing about a person.
CREATE TABLE evaluations (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    journey TEXT NOT NULL,
    standards TEXT NOT NULL, -- their names, each between spaces
    digest TEXT NOT NULL, -- of the journey, with what it uses
    summary TEXT NOT NULL,
    results TEXT NOT NULL
);
CREATE INDEX evaluations_by_journey ON evaluations (journey, id);

-- The whole of a result that quotes a person's message.
CREATE TABLE evaluation_quotes (
    evaluation BIGINT NOT NULL,
    place BIGINT NOT NULL,
    profile BIGINT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (evaluation, place)
);
CREATE INDEX evaluation_quotes_by_profile ON evaluation_quotes (profile);

-- What a model found, by a hash of the rule and of what it covered. Its words stay in the run.
CREATE TABLE rulings (hash TEXT PRIMARY KEY, finding TEXT NOT NULL, run BIGINT NOT NULL);

CREATE TABLE waivers (journey TEXT NOT NULL, hash TEXT NOT NULL, waiver TEXT NOT NULL, PRIMARY KEY (journey, hash));
