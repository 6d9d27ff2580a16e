//! The turns of catalog rows whose first call is shared. Each row is an ordinary run: it takes its own place in the
//! daily limit, has its answer accepted as any is, and goes on alone if the shared call did not settle it.

use std::time::Duration;

use errand_model::{Ending, Message, Reply, Request, Usage};
use errand_store::Result;
use futures_util::future::{join_all, try_join_all};
use serde_json::Value;

use super::{Stop, Work};
use crate::{
    Assignment, Caller, Order, Runner, Turn,
    agent::Input,
    log::{Event, Spent},
    packing::{Packing, Sheaf, apportion},
    prompt::{Head, Prompt, Room},
    quantity::Amount,
};

struct Row<'a> {
    /// Among the orders.
    place: usize,
    work: Work<'a>,
    stage: Stage,
    /// If it was in a shared call, that one's time, which a call alone does not have to make up for.
    shared_time: Option<Duration>,
}

enum Stage {
    Asking(Prompt),
    Ended(Result<Value, Stop>),
}

/// Whether a run is one that may share its call. Nothing about a customer does.
pub(crate) fn may_share(order: &Order<'_>) -> bool {
    matches!(order.caller, Caller::Cell { .. }) && order.subject.is_none() && order.fault.is_none()
}

/// Returns a turn for each order, in their order. They are one job's, and commit together.
pub(crate) async fn take_together<'a>(
    runner: &'a Runner,
    assignment: &'a Assignment,
    packing: &'a Packing,
    orders: Vec<Order<'a>>,
) -> Result<Vec<Turn>> {
    let begin = |(place, order)| Row::begin(runner, assignment, place, order);
    let rows = join_all(orders.into_iter().enumerate().map(begin)).await;
    let packs = packing.deal(rows, |row| {
        // It may be what made a call fail.
        let is_suspect = matches!(row.work.order.caller, Caller::Cell { failed_before: true });
        let request = row.request().filter(|_| !is_suspect)?;
        Some((blake3::hash(request.instructions.as_bytes()), row.input().len()))
    });
    let mut turns: Vec<_> = try_join_all(packs.into_iter().map(|rows| work(packing, rows)))
        .await?
        .into_iter()
        .flatten()
        .collect();
    turns.sort_unstable_by_key(|&(place, _)| place);
    Ok(turns.into_iter().map(|(_, turn)| turn).collect())
}

async fn work<'a>(packing: &'a Packing, mut rows: Vec<Row<'a>>) -> Result<Vec<(usize, Turn)>> {
    if rows.len() > 1 {
        share(packing, &mut rows).await?;
    }
    try_join_all(rows.into_iter().map(Row::finish)).await
}

/// Makes one call for all the rows, and gives an outcome to those that it settles.
async fn share<'a>(packing: &'a Packing, rows: &mut [Row<'a>]) -> Result<()> {
    let sheaf = Sheaf::new(&rows.iter().map(Row::input).collect::<Vec<_>>());
    let (mut carrier, Some(alone)) = (rows[0].work.carrier(rows.len()).await, rows[0].request()) else {
        return Ok(());
    };
    let mut request = Request {
        instructions: Packing::instructions(&alone.instructions),
        messages: [&packing.head.text.examples[..], &[Message::user(&*sheaf.message)]].concat(),
        schema: packing.schema.clone(),
        ..alone.clone()
    };
    let result = carrier.call(&mut request).await;
    let result = result.and_then(|result| result.map_err(|error| carrier.stop_for(&error)));
    let answers = result.as_ref().ok().map(|reply| match reply.ending {
        Ending::Complete => sheaf.read(&reply.text),
        Ending::CutShort => Err("the reply was cut short".into()),
        Ending::Refused => Err("the model refused".into()),
    });
    let sizes: Vec<_> = match &answers {
        Some(Ok(answers)) => {
            answers.iter().map(|it| it.as_ref().map_or(0, |it| it.to_string().len())).collect()
        }
        _ => vec![0; rows.len()],
    };
    let fixed = packing.head.bytes(&request).saturating_sub(sheaf.message.len() as u64);
    settle(carrier, rows, &sheaf, fixed, &sizes);

    let fault = match (result, answers) {
        (_, Some(Ok(answers))) => {
            join_all(rows.iter_mut().zip(answers).map(|(row, answer)| row.accept(packing, answer))).await;
            share_credits(rows);
            return Ok(());
        }
        (_, Some(Err(fault))) => fault,
        (Err(Stop::Store(error)), _) => return Err(error),
        (Err(Stop::Crowded), _) => {
            rows.iter_mut().for_each(|row| row.end(Err(Stop::Crowded)));
            return Ok(());
        }
        (Err(Stop::RateLimited { failure, until }), _) => {
            rows.iter_mut()
                .for_each(|row| row.end(Err(Stop::RateLimited { failure: failure.clone(), until })));
            return Ok(());
        }
        // One row may still fit a budget, or have a backup model to turn to.
        (Err(Stop::Failed(failure) | Stop::Halted(crate::Halt { failure, .. })), _) => failure.message,
        _ => return Ok(()),
    };
    let warning =
        format!("it was asked alone, since a call for {} rows (rows_per_call) failed: {fault}", rows.len());
    rows.iter_mut().for_each(|row| row.work.warn(&warning));
    Ok(())
}

/// Hands what the call spent, wrote and logged to its rows. The first row's log keeps the call for all of them.
fn settle(mut carrier: Work<'_>, rows: &mut [Row<'_>], sheaf: &Sheaf, fixed: u64, answers: &[usize]) {
    rows[0].work.writes.extend(&carrier.writes);
    let sent = carrier.events.iter().find(|entry| matches!(entry.event, Event::Request(_)));
    let Some(at) = sent.map(|entry| entry.at) else { return };
    let (count, first) = (rows.len(), carrier.order.id);
    let read: Vec<_> = rows.iter().map(|row| row.input().len() as u64 + fixed / count as u64).collect();
    let written: Vec<_> = answers.iter().map(|&bytes| bytes as u64).collect();
    let shares = split(carrier.spent.tokens, &read, &written);
    let prices: Vec<_> =
        shares.iter().map(|&share| carrier.model.rate.cost(share).0.unsigned_abs()).collect();
    let costs = apportion(carrier.spent.cost.0.unsigned_abs(), &prices);

    let call = format!("{first}-{}", carrier.order.job.turn());
    for (n, Row { work, shared_time, .. }) in rows.iter_mut().enumerate() {
        let (key, share) = (sheaf.keys[n], shares[n]);
        work.spent += Spent { tokens: share, cost: Amount(costs[n] as i64), credits: Amount::ZERO };
        // Otherwise a run that has yet to end would keep the payloads of those that have.
        if !work.drops_payload() {
            work.log_at(at, Event::Shared { call: call.clone(), first, rows: count, key, share });
            work.events.append(&mut carrier.events);
        }
        work.budgets.clone_from(&carrier.budgets);
        carrier.warnings.iter().for_each(|warning| work.warn(warning));
        *shared_time = Some(carrier.elapsed);
    }
}

/// Cached and reasoning tokens are split on their own, so that each stays a part of its total in every share.
fn split(usage: Usage, read: &[u64], written: &[u64]) -> Vec<Usage> {
    let (cached, reasoning) =
        (usage.cached_tokens.min(usage.input_tokens), usage.reasoning_tokens.min(usage.output_tokens));
    let (fresh, cached) = (apportion(usage.input_tokens - cached, read), apportion(cached, read));
    let (said, reasoning) =
        (apportion(usage.output_tokens - reasoning, written), apportion(reasoning, written));
    let share = |n: usize| Usage {
        input_tokens: fresh[n] + cached[n],
        cached_tokens: cached[n],
        output_tokens: said[n] + reasoning[n],
        reasoning_tokens: reasoning[n],
        ..Usage::default()
    };
    (0..read.len()).map(share).collect()
}

/// The rows that one call answered take one run's credits between them.
fn share_credits(rows: &mut [Row<'_>]) {
    let credits = rows[0].work.model.rate.credits().0.unsigned_abs();
    let answered: Vec<_> = rows.iter_mut().filter(|row| matches!(row.stage, Stage::Ended(Ok(_)))).collect();
    let parts = apportion(credits, &vec![0; answered.len()]);
    answered.into_iter().zip(parts).for_each(|(row, part)| row.work.credits = Some(Amount(part as i64)));
}

impl<'a> Row<'a> {
    async fn begin(runner: &'a Runner, assignment: &'a Assignment, place: usize, order: Order<'a>) -> Self {
        let mut work = Work::new(runner, assignment, order, None).await;
        let prompt = async {
            let prompt = work.prompt(Room::InputLimit).await?;
            work.reserve(Amount::ZERO, work.timeout).await.map(|_| prompt)
        };
        let stage = prompt.await.map_or_else(|stop| Stage::Ended(Err(stop)), Stage::Asking);
        Self { place, work, stage, shared_time: None }
    }

    /// What it would send alone, while it needs an answer.
    fn request(&self) -> Option<&Request> {
        if let Stage::Asking(prompt) = &self.stage { Some(&prompt.request) } else { None }
    }

    fn input(&self) -> &str {
        self.request().and_then(|request| request.messages.last()).map_or("", Message::content)
    }

    fn end(&mut self, outcome: Result<Value, Stop>) {
        self.stage = Stage::Ended(outcome);
    }

    async fn accept(&mut self, packing: &Packing, answer: Result<Value, &'static str>) {
        let output = &self.work.assignment.agent.output;
        let text = answer.and_then(|answer| match answer {
            _ if packing.is_too_long(self.work.spent.tokens.output_tokens) => {
                Err("the answer is longer than limits.output_tokens allows")
            }
            answer if output.asked.is_none() && !answer.is_string() => Err("the answer is not text"),
            answer => Ok(output.as_answer(&answer)),
        });
        let fault = match text {
            Ok(text) => match self.work.accept(&Reply { text, ..Reply::default() }).await {
                Ok(Ok(output)) => return self.end(Ok(output)),
                Ok(Err(fault)) => fault.message,
                Err(stop) => return self.end(Err(stop)),
            },
            Err(fault) => fault.into(),
        };
        self.work.log(Event::Rejected { fault });
    }

    async fn finish(self) -> Result<(usize, Turn)> {
        let Self { place, mut work, stage, shared_time } = self;
        let is_left_over = shared_time.is_some() && matches!(stage, Stage::Asking(_));
        let outcome = match stage {
            Stage::Ended(outcome) => outcome,
            // Most rows never get here, and need not hold room for it.
            Stage::Asking(mut prompt) => Box::pin(work.converse(&mut prompt)).await,
        };
        // An outage or a bad key is no row's fault.
        let is_set_apart = is_left_over && !matches!(outcome, Err(Stop::Halted(_)));
        work.elapsed += shared_time.unwrap_or_default();
        Ok((place, Turn { is_set_apart, ..work.close(outcome).await? }))
    }
}

impl<'a> Work<'a> {
    /// What makes the call for `rows` rows. It is no run, and is never closed.
    async fn carrier(&self, rows: usize) -> Self {
        // The pack may be at fault itself, so its failing says nothing about the provider.
        let caller = Caller::Cell { failed_before: true };
        let order = Order { input: Input::default(), fault: None, caller, ..self.order };
        Self {
            rows,
            is_counted: true,
            timeout: Packing::timeout(self.timeout, rows),
            ..Self::new(self.runner, self.assignment, order, None).await
        }
    }

    fn packing(&self) -> Option<&'a Packing> {
        self.assignment.packing.as_ref().filter(|_| self.rows > 1)
    }

    pub(super) fn head(&self) -> &'a Head {
        self.packing().map_or(&self.assignment.head, |packing| &packing.head)
    }

    pub(super) fn output_tokens(&self) -> u32 {
        self.packing().map_or_else(
            || self.assignment.agent.spec.output_tokens(self.model.provider.is_none()),
            |packing| packing.output_tokens(self.rows),
        )
    }
}
