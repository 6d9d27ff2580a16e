-- Cases that were imported or saved from a run. They may be about a person, so no definition holds them.
CREATE TABLE test_cases (
    id BIGINT PRIMARY KEY,
    test_set TEXT NOT NULL,
    subject TEXT,
    run BIGINT, -- that it was saved from
    is_simulation BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX test_cases_by_set ON test_cases (test_set, id, is_simulation);
CREATE INDEX test_cases_by_subject ON test_cases (subject) WHERE subject IS NOT NULL;

CREATE TABLE tests (
    id BIGINT PRIMARY KEY,
    test_set TEXT NOT NULL,
    agent TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    basis TEXT, -- a hash of its cases and of how they are graded; null if it took only some
    terms TEXT NOT NULL -- the set's rules and each side's agent, which never change
);
CREATE INDEX tests_by_set ON tests (test_set, id);

-- One case on one side, and all that came of it.
CREATE TABLE test_results (
    test BIGINT NOT NULL,
    place BIGINT NOT NULL,
    side BIGINT NOT NULL,
    subject TEXT,
    batch BIGINT NOT NULL,
    status TEXT NOT NULL,
    body TEXT NOT NULL, -- the case
    attempt TEXT NOT NULL,
    PRIMARY KEY (test, place, side)
);
CREATE INDEX test_results_by_status ON test_results (test, side, status);
CREATE INDEX test_results_by_subject ON test_results (subject) WHERE subject IS NOT NULL;
