//! JSON Lines: one object on each line, with a column for each key.

mod read;
mod write;

pub(crate) use read::Objects;
pub(crate) use write::Sink;
