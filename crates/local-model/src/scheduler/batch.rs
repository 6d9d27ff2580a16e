//! The calls that hold a slot, and one step of them all through the network.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use anyhow::Result;
use errand_model::{ModelError, Reply};
use rayon::prelude::*;

use super::{
    Call,
    pace::{Outlook, Pace},
    prefixes::{Prefixes, WORTH_SHARING},
};
use crate::network::{Feed, Network, PAGE, Sequence, Workspace, shared_length};

const SLOTS: usize = 64;

pub struct Batch<'a> {
    network: &'a Network,
    page_budget: usize,
    /// In the order of admission.
    running: Vec<Running>,
    prefixes: Prefixes,
    pace: Pace,
    workspace: Workspace,
}

struct Running {
    call: Call,
    sequence: Sequence,
    started: Instant,
    reused: usize,
    steps: usize,
    failure: Option<ModelError>,
}

impl<'a> Batch<'a> {
    pub fn new(network: &'a Network, page_budget: usize) -> Self {
        let (pace, prefixes, workspace) =
            (Pace::new(&network.config), Prefixes::default(), Workspace::default());
        Self { network, page_budget, running: Vec::new(), prefixes, pace, workspace }
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    /// Admits what fits, and takes every running call one step on.
    pub fn step(&mut self, waiting: &mut VecDeque<Call>) -> Result<()> {
        waiting.retain(|call| !call.reply.is_closed());
        self.running.retain(|running| !running.call.reply.is_closed());
        while let Some(sequence) = waiting.front().and_then(|call| self.find_room(call)) {
            let (started, reused) = (Instant::now(), sequence.tokens().len());
            let admit = |call| Running { call, sequence, started, reused, steps: 0, failure: None };
            self.running.extend(waiting.pop_front().map(admit));
        }
        if !self.running.is_empty() {
            self.advance()?;
            self.retire();
        }
        Ok(())
    }

    pub fn fail(self, cause: &str) {
        for running in self.running {
            _ = running
                .call
                .reply
                .send(Err(ModelError::Unavailable(format!("the built-in model failed: {cause}"))));
        }
    }

    /// The reusable start of the call's prompt, if the call can begin now. A lone call always can.
    fn find_room(&mut self, call: &Call) -> Option<Sequence> {
        let unread: usize = self.running.iter().map(Running::unread).filter(|&unread| unread > 1).sum();
        if self.running.len() == SLOTS || unread >= self.tokens_per_step() {
            return None;
        }
        let tokens = call.answer.tokens();
        let known = self.prefixes.iter().chain(self.running.iter().map(|running| &running.sequence));
        let closest = known.max_by_key(|known| shared_length(known.tokens(), tokens));
        let mut sequence = closest.cloned().unwrap_or_else(|| self.network.pages.sequence());
        rewind(&mut sequence, call);

        // Waiting a step for another call to read a shared start is cheaper than reading it twice.
        let reused = sequence.tokens().len();
        let soon =
            self.running.iter().map(|running| shared_length(running.call.answer.tokens(), tokens)).max();
        if soon.is_some_and(|soon| soon >= reused + WORTH_SHARING + call.answer.wanted()) {
            return None;
        }

        let running =
            self.running.iter().map(|one| self.outlook(&one.call, &one.sequence, one.steps, one.started));
        let outlooks: Vec<_> = running.chain([self.outlook(call, &sequence, 0, Instant::now())]).collect();
        let has_room = self.pace.fits(&outlooks) || self.running.is_empty();
        (has_room && (self.free_pages(pages_to_come(call, &sequence)) || self.running.is_empty()))
            .then_some(sequence)
    }

    fn outlook(&self, call: &Call, sequence: &Sequence, steps: usize, started: Instant) -> Outlook {
        let length = call.answer.tokens().len();
        Outlook {
            unread: length - sequence.tokens().len(),
            length,
            steps: self
                .pace
                .steps_left(call.kind, steps)
                .min(call.answer.longest().saturating_sub(length) as f64),
            elapsed: started.elapsed(),
            timeout: call.timeout,
        }
    }

    /// Whether the budget has room for `pages` more, with every running call at its longest.
    fn free_pages(&mut self, pages: usize) -> bool {
        let promised: usize = self.running.iter().map(|one| pages_to_come(&one.call, &one.sequence)).sum();
        while self.network.pages.in_use() + promised + pages > self.page_budget {
            if !self.prefixes.drop_oldest() {
                return false;
            }
        }
        true
    }

    fn tokens_per_step(&self) -> usize {
        let timeout = self.running.iter().map(|running| running.call.timeout).min();
        let length = self.running.iter().map(|running| running.sequence.tokens().len()).max();
        self.pace.tokens_per_step(timeout.unwrap_or(Duration::MAX), length.unwrap_or(0))
    }

    fn advance(&mut self) -> Result<()> {
        let began = Instant::now();
        let mut allowance = self.tokens_per_step();
        let mut work = 0.0;
        let mut feeds = Vec::new();
        for Running { call, sequence, .. } in &mut self.running {
            let (read, wanted) = (sequence.tokens().len(), call.answer.wanted());
            let unread = &call.answer.tokens()[read..];
            // A call that is writing always goes on. Prompts share the allowance, oldest first.
            let whole = unread.len() <= allowance + wanted || unread.len() <= WORTH_SHARING;
            let (tokens, wanted) = if whole { (unread, wanted) } else { (&unread[..allowance], 0) };
            allowance = allowance.saturating_sub(tokens.len() - wanted);
            work += self.pace.work(tokens.len(), read + tokens.len());
            feeds.push(Feed { sequence, tokens, wanted });
        }
        let mut logits = self.network.forward(&mut feeds, &mut self.workspace)?;

        let shares: Vec<_> =
            feeds.iter().map(|feed| logits.split_off_mut(..feed.wanted).unwrap_or_default()).collect();
        let ready = self.running.par_iter_mut().zip(shares).filter(|(_, logits)| !logits.is_empty());
        ready.for_each(|(running, logits)| running.advance(logits, began.elapsed()));
        self.pace.record_step(work, began.elapsed());
        Ok(())
    }

    fn retire(&mut self) {
        let has_ended = |one: &mut Running| {
            one.failure.is_some() || one.call.answer.is_done() || one.started.elapsed() >= one.call.timeout
        };
        for Running { call, sequence, started, reused, steps, failure } in
            self.running.extract_if(.., has_ended)
        {
            let elapsed = started.elapsed();
            let result = match failure {
                Some(failure) => Err(failure),
                None if elapsed >= call.timeout => Err(ModelError::Timeout),
                None => {
                    let mut reply = Reply { elapsed, ..call.answer.reply() };
                    reply.usage.cached_tokens = reply.usage.input_tokens.min(reused as u64);
                    self.pace.record_call(call.kind, steps);
                    Ok(reply)
                }
            };
            _ = call.reply.send(result);
            self.prefixes.keep(sequence);
        }
    }
}

impl Running {
    fn unread(&self) -> usize {
        self.call.answer.tokens().len() - self.sequence.tokens().len()
    }

    fn advance(&mut self, logits: &mut [Vec<f32>], step: Duration) {
        self.steps += 1;
        // Ending an answer takes a step or two more.
        let time_spent = (self.started.elapsed() + 2 * step).div_duration_f32(self.call.timeout);
        match self.call.answer.advance(logits, time_spent.min(1.0)) {
            Ok(()) if self.call.answer.is_done() => {}
            Ok(()) => rewind(&mut self.sequence, &self.call),
            Err(error) => self.failure = Some(crate::model::rejected("cannot write this answer", &error)),
        }
    }
}

/// Cuts a sequence back to the tokens that the call starts with and needs no logits for.
fn rewind(sequence: &mut Sequence, call: &Call) {
    let tokens = call.answer.tokens();
    sequence.truncate(shared_length(sequence.tokens(), &tokens[..tokens.len() - call.answer.wanted()]));
}

/// One more than it lacks, since writing to a shared page copies it.
fn pages_to_come(call: &Call, sequence: &Sequence) -> usize {
    (call.answer.longest().div_ceil(PAGE) + 1).saturating_sub(sequence.pages())
}
