//! Outcomes that cannot be plain writes, since they depend on rows that others change meanwhile.

use std::{any::Any, sync::Arc};

use crate::{Conn, Result, Writes};

/// Reads, decides and writes inside the transaction that commits the jobs, once for all of them.
#[async_trait::async_trait]
pub trait Decider: Send + Sync + 'static {
    type Matter: Send + Sync + 'static;

    /// It may be asked again about the same matters, if the transaction fails. It must not wait on the network.
    async fn decide(&self, tx: &mut Conn, matters: Vec<&Self::Matter>, writes: &mut Writes) -> Result<()>;
}

type AnyMatter = dyn Any + Send + Sync;

#[async_trait::async_trait]
trait AnyDecider: Send + Sync {
    async fn decide(&self, tx: &mut Conn, matters: Vec<&AnyMatter>, writes: &mut Writes) -> Result<()>;
}

#[async_trait::async_trait]
impl<D: Decider> AnyDecider for D {
    async fn decide(&self, tx: &mut Conn, matters: Vec<&AnyMatter>, writes: &mut Writes) -> Result<()> {
        let matters = matters.into_iter().filter_map(|matter| matter.downcast_ref()).collect();
        Decider::decide(self, tx, matters, writes).await
    }
}

#[derive(Clone)]
pub(crate) struct Undecided(Arc<dyn AnyDecider>, Arc<AnyMatter>);

impl Writes {
    /// Only for the writes of a job's outcome.
    pub fn leave_to<D: Decider>(&mut self, decider: Arc<D>, matter: D::Matter) {
        self.undecided.push(Undecided(decider, Arc::new(matter)));
    }

    /// A number that tells it from other deciders.
    pub(super) fn first_decider(&self) -> Option<usize> {
        self.undecided.first().map(|undecided| Arc::as_ptr(&undecided.0).addr())
    }

    /// Turns what was left to deciders into writes. Returns whether there was any.
    pub(super) async fn decide(&mut self, tx: &mut Conn) -> Result<bool> {
        let mut left = std::mem::take(&mut self.undecided);
        let any = !left.is_empty();
        while let Some(Undecided(decider, _)) = left.first().cloned() {
            let own: Vec<_> = left.extract_if(.., |other| Arc::ptr_eq(&other.0, &decider)).collect();
            decider.decide(tx, own.iter().map(|undecided| &*undecided.1).collect(), self).await?;
        }
        Ok(any)
    }
}
