//! Reading journeys: their figures, their entries and their experiments.

mod entries;
mod experiment;
mod figures;

pub use self::{
    entries::{EntryDetail, EntryFilter, EntrySummary},
    experiment::{Outcome, PathOutcome, Uplift},
    figures::{Figures, StepFigures, Summary},
};
