//! What a script can answer with, in no provider's format.

use std::time::Duration;

use serde_json::Value;

/// One answer or failure. Unless told otherwise it comes at once, and counts 100 tokens in and 20 out.
#[derive(Debug, Clone)]
pub struct Play {
    pub(super) act: Act,
    pub(super) delay: Duration,
    pub(super) latch: Option<Latch>,
    pub(super) flow: Flow,
    pub(super) tokens: Tokens,
    pub(super) headers: Vec<(String, String)>,
}

/// Holds answers back while it is shut. It starts open.
#[derive(Debug, Clone, Default)]
pub struct Latch(tokio::sync::watch::Sender<bool>);

impl Latch {
    pub fn shut(&self) {
        self.0.send_replace(true);
    }

    pub fn open(&self) {
        self.0.send_replace(false);
    }

    pub(super) async fn pass(&self) {
        let _ = self.0.subscribe().wait_for(|is_shut| !is_shut).await;
    }
}

/// How an answer goes to a call that asks for a stream.
#[derive(Debug, Clone)]
pub(super) enum Flow {
    Steady,
    Held(Latch),
    CutOff,
    Whole,
}

#[derive(Debug, Clone)]
pub(super) enum Act {
    Answer(Answer),
    Fail(Failure),
    Raw(u16, String),
    Hang,
}

#[derive(Debug, Clone)]
pub(super) enum Answer {
    Text(String),
    CutShort(String),
    Tools(Vec<(String, Value)>),
    Refusal,
}

#[derive(Debug, Clone)]
pub(super) enum Failure {
    RateLimited(Option<Duration>),
    Overloaded,
    BadKey,
    OutOfMoney,
    UnknownModel,
    ServerError,
    BadRequest(String),
}

/// Cached tokens are part of the input, and reasoning tokens of the output.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cached: u64,
    pub reasoning: u64,
}

impl Play {
    fn new(act: Act) -> Self {
        let tokens = Tokens { input: 100, output: 20, cached: 0, reasoning: 0 };
        Self { act, delay: Duration::ZERO, latch: None, flow: Flow::Steady, tokens, headers: Vec::new() }
    }

    pub fn json(answer: Value) -> Self {
        Self::text(&answer.to_string())
    }

    pub fn text(answer: &str) -> Self {
        Self::new(Act::Answer(Answer::Text(answer.to_owned())))
    }

    /// An answer that ran into the output cap.
    pub fn cut_short(start: &str) -> Self {
        Self::new(Act::Answer(Answer::CutShort(start.to_owned())))
    }

    pub fn tool_call(name: &str, arguments: Value) -> Self {
        Self::tool_calls([(name, arguments)])
    }

    /// Calls in one turn, after reasoning that is signed `c2lnbmVk`.
    pub fn tool_calls<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        let calls = calls.into_iter().map(|(name, arguments)| (name.to_owned(), arguments));
        Self::new(Act::Answer(Answer::Tools(calls.collect())))
    }

    pub fn refusal() -> Self {
        Self::new(Act::Answer(Answer::Refusal))
    }

    pub fn rate_limited(retry_after: Option<Duration>) -> Self {
        Self::new(Act::Fail(Failure::RateLimited(retry_after)))
    }

    pub fn overloaded() -> Self {
        Self::new(Act::Fail(Failure::Overloaded))
    }

    /// The message quotes the key that was sent, as careless providers do.
    pub fn bad_key() -> Self {
        Self::new(Act::Fail(Failure::BadKey))
    }

    /// A 429 that no wait will cure.
    pub fn out_of_money() -> Self {
        Self::new(Act::Fail(Failure::OutOfMoney))
    }

    pub fn unknown_model() -> Self {
        Self::new(Act::Fail(Failure::UnknownModel))
    }

    pub fn server_error() -> Self {
        Self::new(Act::Fail(Failure::ServerError))
    }

    pub fn bad_request(message: &str) -> Self {
        Self::new(Act::Fail(Failure::BadRequest(message.to_owned())))
    }

    /// Exactly this response, whatever the format.
    pub fn raw(status: u16, body: &str) -> Self {
        Self::new(Act::Raw(status, body.to_owned()))
    }

    /// No answer, ever.
    pub fn hang() -> Self {
        Self::new(Act::Hang)
    }

    pub fn behind(self, latch: &Latch) -> Self {
        Self { latch: Some(latch.clone()), ..self }
    }

    /// A stream sends the first half of the words, rounded up, and the rest when the latch is open.
    pub fn halfway_behind(self, latch: &Latch) -> Self {
        Self { flow: Flow::Held(latch.clone()), ..self }
    }

    /// A stream ends after the first half of the words.
    pub fn cut_off(self) -> Self {
        Self { flow: Flow::CutOff, ..self }
    }

    /// Answers whole, even when asked for a stream.
    pub fn unstreamed(self) -> Self {
        Self { flow: Flow::Whole, ..self }
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// `cached` is a part of `input`.
    pub fn usage(self, input: u64, output: u64, cached: u64) -> Self {
        Self { tokens: Tokens { input, output, cached, ..self.tokens }, ..self }
    }

    /// How many of the output tokens were reasoning.
    pub fn reasoning(self, reasoning: u64) -> Self {
        Self { tokens: Tokens { reasoning, ..self.tokens }, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}
