//! The condition language of segments, branches and row filters.
