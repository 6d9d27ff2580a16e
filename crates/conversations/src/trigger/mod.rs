//! Triggers: a changed record, a person's event or the time of day starts a conversation.

mod fire;
mod spec;
mod standing;
mod work;

pub use self::{
    spec::TriggerSpec,
    standing::TriggerSummary,
    work::{CHANGES_JOB, SCHEDULE_JOB, Triggers},
};
