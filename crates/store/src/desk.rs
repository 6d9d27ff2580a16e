//! For those who need a transaction's answer before they can go on: everyone who is asking shares one.

use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

/// What is done at a [`Desk`].
pub trait Clerk: Send + Sync + 'static {
    type Ask: Send + Sync;
    type Answer: Send;

    /// A transaction takes no further ask once it has this much, so that others get to write.
    const MOST: usize;

    fn weight(_: &Self::Ask) -> usize {
        1
    }

    /// Answers each ask, in order, in one transaction. After an error it may be given them again.
    fn serve(&self, asks: &[Self::Ask]) -> impl Future<Output = Result<Vec<Self::Answer>>> + Send;
}

type Reply<C> = oneshot::Sender<Result<<C as Clerk>::Answer>>;

pub struct Desk<C: Clerk>(mpsc::UnboundedSender<(C::Ask, Reply<C>)>);

impl<C: Clerk> Desk<C> {
    /// It works until it is dropped.
    pub fn start(clerk: C) -> Self {
        let (sender, mut inbox) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some((ask, reply)) = inbox.recv().await {
                // Jobs that were claimed together ask within a moment of each other.
                tokio::task::yield_now().await;
                let (mut weight, mut asks, mut replies) = (C::weight(&ask), vec![ask], vec![reply]);
                while weight < C::MOST
                    && let Ok((ask, reply)) = inbox.try_recv()
                {
                    weight += C::weight(&ask);
                    asks.push(ask);
                    replies.push(reply);
                }
                answer(&clerk, asks, replies).await;
            }
        });
        Self(sender)
    }

    /// Returns once the answer is committed.
    pub async fn ask(&self, ask: C::Ask) -> Result<C::Answer> {
        let (reply, answered) = oneshot::channel();
        let _ = self.0.send((ask, reply));
        answered.await.unwrap_or_else(|_| Err(Error::Stopped("this process can no longer write".into())))
    }
}

/// A group that the database refuses is halved until the ask at fault stands alone.
async fn answer<C: Clerk>(clerk: &C, asks: Vec<C::Ask>, replies: Vec<Reply<C>>) {
    let mut groups = vec![(asks, replies)];
    while let Some((mut asks, mut replies)) = groups.pop() {
        match Error::outlast(|| clerk.serve(&asks)).await {
            Ok(answers) => replies.into_iter().zip(answers).for_each(|(to, it)| drop(to.send(Ok(it)))),
            Err(error) if asks.len() == 1 => drop(replies.remove(0).send(Err(error))),
            Err(error) if error.is_outage() => {
                // Each is told of an outage, so that its job is tried again.
                replies.into_iter().for_each(|to| drop(to.send(Err(error.echo()))));
            }
            Err(_) => {
                let half = asks.len() / 2;
                groups.extend([(asks.split_off(half), replies.split_off(half)), (asks, replies)]);
            }
        }
    }
}
