CREATE TABLE documents (
    source TEXT NOT NULL,
    name TEXT NOT NULL,
    first BIGINT NOT NULL, -- the place of its first passage; a source never gives a place twice
    passages BIGINT NOT NULL,
    bytes BIGINT NOT NULL,
    author TEXT NOT NULL,
    added_at BIGINT NOT NULL,
    PRIMARY KEY (source, name)
);

CREATE TABLE passages (
    source TEXT NOT NULL,
    place BIGINT NOT NULL,
    passage TEXT NOT NULL,
    PRIMARY KEY (source, place)
);

-- A space is a hash of a source, its model and the fields that it searches.
CREATE TABLE knowledge_spaces (space BIGINT PRIMARY KEY, synced_at BIGINT NOT NULL, sync TEXT NOT NULL);

-- A cache, so that no process pays for what another has embedded.
CREATE TABLE embeddings (
    space BIGINT NOT NULL,
    place BIGINT NOT NULL,
    hash BIGINT NOT NULL, -- of the text that was embedded
    vector TEXT NOT NULL,
    PRIMARY KEY (space, place)
);
