//! One model call: reserved, let through the provider's gate, made, logged and settled.

use std::time::{Duration, Instant};

use errand_model::{Ending, Model, ModelError, Pass, Reply, Request, Sink, Usage};

use super::{Stop, Work};
use crate::{
    Caller, Failure, Reason,
    limits::{Admission, Ask},
    log::{self, Event, Sent},
    models::Provider,
    prompt::{Prompt, Room},
    quantity::Amount,
};

impl<'a> Work<'a> {
    /// Calls the current model, then each backup while they are unavailable.
    pub(super) async fn ask(&mut self, prompt: &mut Prompt) -> Result<Reply, Stop> {
        let Self { assignment, model, .. } = *self;
        let mut backups = assignment.models().skip_while(|other| !std::ptr::eq(*other, model)).skip(1);
        loop {
            let stop = match self.call_fitted(prompt).await {
                Err(stop) => stop,
                reply => return reply,
            };
            let unavailable = matches!(&stop, Stop::Failed(failure) | Stop::Halted(crate::Halt { failure, .. })
                if failure.reason == Reason::ModelUnavailable);
            match backups.next().filter(|_| unavailable) {
                Some(backup) => self.model = backup,
                None => return Err(stop),
            }
        }
    }

    /// Calls the current model, cutting the input for as long as that says it is too long.
    async fn call_fitted(&mut self, prompt: &mut Prompt) -> Result<Reply, Stop> {
        let is_first_question = prompt.request.messages.len()
            == self.assignment.agent.examples.len() + self.order.mandate.history.len() + 1;
        let mut room = None;
        loop {
            match self.call(&mut prompt.request).await? {
                Ok(reply) => return Ok(reply),
                Err(ModelError::TooLong { .. })
                    if prompt.forget_an_exchange(self.assignment.agent.examples.len()) =>
                {
                    self.warn("earlier messages were left out to fit the model's context window");
                }
                Err(ModelError::TooLong { excess_bytes }) if is_first_question => {
                    let before = room.unwrap_or_else(|| {
                        self.order.input.size().min(self.assignment.agent.spec.limits.input())
                    });
                    if before == 0 {
                        let message = "the instructions alone are too long for the model's context window";
                        return Err(Failure::new(Reason::InputTooLarge, message).into());
                    }
                    // A value that the instructions repeat shrinks the prompt twice over, so a
                    // step takes at most half, and at least enough to end soon.
                    let bytes = before - excess_bytes.clamp(before.div_ceil(50), before.div_ceil(2));
                    room = Some(bytes);
                    *prompt = self.prompt(Room::ContextWindow { bytes }).await?;
                }
                Err(ModelError::TooLong { .. }) if prompt.shorten_a_result() => {
                    self.warn("results of tools were cut to fit the model's context window");
                }
                Err(error) => return Err(self.stop_for(&error)),
            }
        }
    }

    pub(super) async fn call(&mut self, request: &mut Request) -> Result<Result<Reply, ModelError>, Stop> {
        let Self { runner, model: endpoint, .. } = *self;
        request.timeout = self.timeout.saturating_sub(self.elapsed);
        if request.timeout.is_zero() {
            return Ok(Err(ModelError::Timeout));
        }
        request.max_output_tokens = self.output_tokens();
        self.check_health()?;
        let bytes = self.head().bytes(request);
        let worst_case = endpoint.rate.most_cost(bytes, request.max_output_tokens.into());
        let reserved = self.reserve(worst_case, request.timeout).await?;

        let told_before = request.sink.as_ref().map(Sink::times_told);
        let result = self.send(request, bytes).await;
        let cost = match &result {
            Ok(Ok(reply)) => self.cost_of(reply, bytes),
            _ => Amount::ZERO,
        };
        self.spent.cost += cost;
        if let Some(reservation) = self.reservations.last().filter(|_| reserved) {
            // The provider may bill for an answer that never arrived, so its worst case stands.
            let is_unknown = match &result {
                Ok(Err(ModelError::Timeout | ModelError::CutOff(_))) => true,
                Ok(Err(_)) => request.sink.as_ref().map(Sink::times_told) != told_before,
                _ => false,
            };
            reservation.settle(&mut self.writes, if is_unknown { worst_case } else { cost });
        }
        if let (Some(provider), Ok(result)) = (&endpoint.provider, &result) {
            let failed_before = matches!(self.order.caller, Caller::Cell { failed_before: true });
            provider.observe(result, failed_before, runner.db.clock.now());
        }
        result
    }

    /// A provider that reports no usage must not get round a budget.
    fn cost_of(&mut self, reply: &Reply, bytes_sent: u64) -> Amount {
        if reply.usage != Usage::default() || self.model.rate.price.is_none() {
            return self.model.rate.cost(reply.usage);
        }
        self.warn("the provider reported no usage, so the cost is estimated from the text's length");
        let (input_tokens, output_tokens) = (bytes_sent.div_ceil(3), (reply.text.len() as u64).div_ceil(3));
        self.model.rate.cost(Usage { input_tokens, output_tokens, ..Usage::default() })
    }

    async fn send(&mut self, request: &Request, bytes: u64) -> Result<Result<Reply, ModelError>, Stop> {
        let Self { runner, assignment, model: endpoint, .. } = *self;
        let model = match runner.models.open(endpoint).await {
            Ok(model) => model,
            Err(error) => {
                self.observe_call(request, Err(&error), Duration::ZERO);
                self.log(Event::error(&endpoint.name, &error));
                return Ok(Err(error));
            }
        };
        let pass = match &endpoint.provider {
            Some(provider) => Some(
                self.enter(provider, bytes / 4 + self.rows as u64 * assignment.typical_output_tokens).await?,
            ),
            None => None,
        };
        self.check_health()?;

        let (at, start) = (runner.db.clock.millis(), Instant::now());
        let result = self.complete(model.as_ref(), request).await?;
        if let Some(pass) = pass {
            pass.leave(&result);
        }
        if matches!(result, Err(ModelError::TooLong { .. })) {
            return Ok(result);
        }
        self.observe_call(request, result.as_ref(), start.elapsed());
        let sent = Sent::new(
            &endpoint.name,
            self.head(),
            &model.instructions(request),
            &request.messages,
            &self.progress.sent,
        );
        self.log_at(at, Event::Request(sent));
        match &result {
            Ok(reply) => {
                self.elapsed += reply.elapsed;
                self.spent.tokens += reply.usage;
                let Reply { text, mut tool_calls, replay, ending, usage, elapsed, .. } = reply.clone();
                // The calls of a reply that was cut short or refused may be half written.
                tool_calls.retain(|_| ending == Ending::Complete);
                self.log(Event::Reply {
                    text,
                    ending,
                    usage,
                    ms: elapsed.as_millis() as u64,
                    tool_calls,
                    replay,
                });
            }
            Err(error) => {
                self.elapsed += start.elapsed().min(request.timeout);
                self.log(Event::error(&endpoint.name, error));
            }
        }
        Ok(result)
    }

    /// Someone who is waiting goes first. Their run shows as running once anyone could notice, which
    /// spares a quick one that commit.
    async fn complete(
        &self,
        model: &dyn Model,
        request: &Request,
    ) -> Result<Result<Reply, ModelError>, Stop> {
        const NOTICEABLE: Duration = Duration::from_millis(50);
        if !matches!(self.order.caller, Caller::Waiting { .. }) {
            return Ok(model.complete(request).await);
        }
        let mut call = model.complete_first(request);
        if let Ok(result) = tokio::time::timeout(NOTICEABLE, &mut call).await {
            return Ok(result);
        }
        if self.progress.steps > 0 || self.lineage.is_some() || self.order.mandate.is_for_customer {
            return Ok(call.await);
        }
        let running = self.order.job.checkpoint(log::mark_running(self.order.id));
        Ok(tokio::try_join!(async { Ok(call.await) }, running)?.0)
    }

    /// Returns whether it made a reservation; a further call that costs nothing needs none.
    pub(super) async fn reserve(&mut self, worst_case: Amount, timeout: Duration) -> Result<bool, Stop> {
        let runs = u64::from(self.reservations.is_empty() && !self.is_counted);
        if runs == 0 && worst_case == Amount::ZERO {
            return Ok(false);
        }
        let ask =
            Ask { allowance: self.allowance().clone(), runs, worst_case, timeout, is_shared: self.rows > 1 };
        let (admission, budgets) = self.runner.limiter.ask(ask).await?;
        self.budgets = budgets;
        match admission {
            Admission::Granted(reservation) => self.reservations.push(reservation),
            Admission::Soon => return Err(Stop::Crowded),
            Admission::Refused(halt) => return Err(Stop::Halted(halt)),
        }
        Ok(true)
    }

    /// Someone who is waiting goes ahead of bulk work, and does not sit through a pause.
    async fn enter(&self, provider: &'a Provider, tokens: u64) -> Result<Pass<'a>, Stop> {
        const PAUSE_POLL: Duration = Duration::from_millis(100);
        if !matches!(self.order.caller, Caller::Waiting { .. }) {
            return Ok(provider.gate.enter(tokens).await);
        }
        let paused = async {
            while provider.gate.paused_for().is_none() {
                tokio::time::sleep(PAUSE_POLL).await;
            }
        };
        tokio::select! {
            biased;
            pass = provider.gate.enter_first(tokens) => Ok(pass),
            () = paused => {
                let message = format!("the provider {:?} is limiting calls", self.model.queue());
                Err(self.stop_for(&ModelError::RateLimited { retry_after: None, message }))
            }
        }
    }

    /// Bulk work leaves a provider alone while its key is bad or it is down.
    fn check_health(&self) -> Result<(), Stop> {
        let provider =
            self.model.provider.as_ref().filter(|_| matches!(self.order.caller, Caller::Cell { .. }));
        provider
            .and_then(|provider| provider.halt(self.runner.db.clock.now()))
            .map_or(Ok(()), |halt| Err(Stop::Halted(halt)))
    }

    pub(super) fn stop_for(&self, error: &ModelError) -> Stop {
        let failure = Failure::from(error);
        match error {
            ModelError::RateLimited { .. } => Stop::RateLimited {
                failure,
                until: self.runner.db.clock.now() + self.model.paused_for().unwrap_or_default(),
            },
            ModelError::Auth(_) | ModelError::Forbidden(_) | ModelError::Quota(_) => {
                self.check_health().err().unwrap_or(Stop::Failed(failure))
            }
            ModelError::Timeout => self.out_of_time(&self.model.name).into(),
            _ => Stop::Failed(failure),
        }
    }
}
