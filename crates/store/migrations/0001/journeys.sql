
-- Each journey that has been published.
CREATE TABLE journeys (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    standing TEXT NOT NULL,
    keeper BIGINT NOT NULL DEFAULT 0, -- the batch of its one keeper job
    passed BIGINT NOT NULL DEFAULT 0, -- when its schedule last ran, or its segment was last swept
    baseline_from BIGINT NOT NULL DEFAULT 0, -- profile ids: how far the segment's first members are known
    swept_to BIGINT NOT NULL DEFAULT 0
);

-- One person's way through a journey. Whoever changes a row holds its profile first.
CREATE TABLE entries (
    id BIGINT PRIMARY KEY,
    journey BIGINT NOT NULL,
    profile BIGINT NOT NULL,
    entered_at BIGINT NOT NULL,
    occasion BIGINT NOT NULL, -- the local day of the schedule that let them in, or 0
    version BIGINT NOT NULL,
    state TEXT NOT NULL,
    step TEXT, -- while it is active
    held BIGINT NOT NULL, -- by a pause; it then has no job
    turn BIGINT NOT NULL, -- only the job that carries this number moves it
    open_until BIGINT NOT NULL, -- until when events can change it
    progress TEXT NOT NULL
);
CREATE INDEX entries_by_profile ON entries (profile, open_until);
CREATE INDEX entries_by_journey ON entries (journey, id);
CREATE INDEX entries_by_step ON entries (journey, step, id) WHERE step IS NOT NULL;
CREATE INDEX entries_held ON entries (journey, held, id) WHERE held = 1;

-- Who was last seen in the segment that a journey starts on.
CREATE TABLE journey_members (profile BIGINT NOT NULL, journey BIGINT NOT NULL, PRIMARY KEY (profile, journey));

-- An audience that is being let in, in the order of profile ids.
CREATE TABLE broadcasts (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    journey BIGINT NOT NULL,
    terms TEXT NOT NULL,
    done_to BIGINT NOT NULL
);

CREATE TABLE journey_tallies (
    journey BIGINT NOT NULL,
    step TEXT NOT NULL, -- empty for the journey as a whole
    measure TEXT NOT NULL,
    part TEXT NOT NULL, -- an outcome, a path, an event or a day
    total BIGINT NOT NULL,
    PRIMARY KEY (journey, step, measure, part)
);
