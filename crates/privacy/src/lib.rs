//! What cuts across every feature's data: how long it is kept, and all that is kept about one person.

mod dossier;
pub mod retention;

pub use dossier::{Dossier, Person, Sources};
