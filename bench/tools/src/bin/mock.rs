//! `mock LATENCY_MS [requests|tokens PER_SECOND]`: an OpenAI-compatible server on a free loopback port, whose
//! URL it prints. It shares the cores with what is being timed, so it parses no JSON.
//!
//! An answer repeats the number after "User " in its request, which ties each answer to its row.
//! Offered the tool `look`, it first calls that four times; told to "Ask first", it first asks the user.
//! A chat's answer repeats the number after the last "ticket ", and is streamed if the request says so.
//! Where it limits tokens, it counts one for every four bytes of a request.
//! `GET /tool` stands for that tool, and `GET /stats` gives the counters.

use std::{
    convert::Infallible,
    env,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    Request, Response,
    body::{Bytes, Frame, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use memchr::memmem;
use tokio::net::TcpSocket;

const REFUSAL: &str = r#"{"error":{"message":"Rate limit reached","code":"rate_limit_exceeded"}}"#;

const USUAL_PROMPT_TOKENS: usize = 250;
const ANSWER_TOKENS: usize = 24;

type Body = UnsyncBoxBody<Bytes, Infallible>;

#[derive(Default)]
struct Mock {
    latency: Duration,
    limit: Option<Mutex<Bucket>>,
    limits_tokens: bool,
    charged: AtomicU64,
    answered: AtomicU64,
    refused: AtomicU64,
    tools: AtomicU64,
    in_flight: AtomicU64,
    peak_in_flight: AtomicU64,
}

/// A token bucket that holds one second's allowance, and starts full.
struct Bucket {
    per_second: f64,
    tokens: f64,
    filled_at: Instant,
}

impl Bucket {
    fn new(per_second: f64) -> Mutex<Self> {
        Mutex::new(Self { per_second, tokens: per_second, filled_at: Instant::now() })
    }

    fn take(&mut self, amount: f64) -> bool {
        let now = Instant::now();
        let earned = (now - self.filled_at).as_secs_f64() * self.per_second;
        (self.tokens, self.filled_at) = ((self.tokens + earned).min(self.per_second), now);
        let allowed = self.tokens >= amount;
        if allowed {
            self.tokens -= amount;
        }
        allowed
    }
}

/// Counts a call until it is answered or its caller hangs up.
struct InFlight<'a>(&'a AtomicU64);

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Mock {
    async fn handle(&self, request: Request<Incoming>) -> Result<Response<Body>> {
        let response = Response::builder().header("content-type", "application/json");
        let response = match request.uri().path() {
            "/v1/chat/completions" => {
                let request = request.collect().await?.to_bytes();
                if memmem::find(&request, br#""stream":true"#).is_some() {
                    return self.stream(&request);
                }
                match self.answer(&request).await {
                    Some(answer) => response.body(answer),
                    None => response.status(429).header("retry-after", "1").body(REFUSAL.into()),
                }
            }
            "/tool" => {
                self.tools.fetch_add(1, Relaxed);
                response.body(r#"{"stock":3}"#.into())
            }
            "/stats" => response.body(self.stats()),
            _ => response.status(404).body("{}".into()),
        };
        Ok(response?.map(BodyExt::boxed_unsync))
    }

    /// The words are spread over the second half of the latency.
    fn stream(&self, request: &[u8]) -> Result<Response<Body>> {
        self.answered.fetch_add(1, Relaxed);
        let event = |fields: &str| format!("data: {{\"choices\":[{{\"index\":0,{fields}}}]}}\n\n");
        let text = chat_text(request).unwrap_or_default();
        let words =
            text.split_inclusive(' ').map(|word| event(&format!(r#""delta":{{"content":"{word}"}}"#)));
        let finish = event(r#""delta":{},"finish_reason":"stop""#);
        let usage = usage(USUAL_PROMPT_TOKENS);
        let last = format!("{finish}data: {{\"choices\":[],{usage}}}\n\ndata: [DONE]\n\n");
        let events: Vec<_> = words.chain([last]).collect();
        let (middle, gap) = (Instant::now() + self.latency / 2, self.latency / 2 / events.len() as u32);
        let frames = stream::iter(events.into_iter().zip(1..)).then(move |(event, place)| async move {
            tokio::time::sleep_until((middle + gap * place).into()).await;
            Ok(Frame::data(Bytes::from(event)))
        });
        let response = Response::builder().header("content-type", "text/event-stream");
        Ok(response.body(StreamBody::new(frames).boxed_unsync())?)
    }

    async fn answer(&self, request: &[u8]) -> Option<String> {
        let prompt_tokens = if self.limits_tokens { request.len() / 4 } else { USUAL_PROMPT_TOKENS };
        let charge = if self.limits_tokens { prompt_tokens + ANSWER_TOKENS } else { 1 };
        if self
            .limit
            .as_ref()
            .is_some_and(|bucket| !bucket.lock().unwrap_or_else(PoisonError::into_inner).take(charge as f64))
        {
            self.refused.fetch_add(1, Relaxed);
            return None;
        }
        self.charged.fetch_add(charge as u64, Relaxed);
        self.peak_in_flight.fetch_max(self.in_flight.fetch_add(1, Relaxed) + 1, Relaxed);
        let _in_flight = InFlight(&self.in_flight);
        if !self.latency.is_zero() {
            tokio::time::sleep(self.latency).await;
        }
        self.answered.fetch_add(1, Relaxed);
        let chat = || chat_text(request).map(|text| reply("stop", &format!(r#""content":"{text}""#)));
        let reply = tool_call(request).or_else(chat).unwrap_or_else(|| completion(&user_number(request)));
        Some([reply.as_str(), &usage(prompt_tokens), "}"].concat())
    }

    fn stats(&self) -> String {
        let [answered, refused, peak, tools, charged] =
            [&self.answered, &self.refused, &self.peak_in_flight, &self.tools, &self.charged]
                .map(|count| count.load(Relaxed));
        format!(
            r#"{{"answered":{answered},"refused":{refused},"peak_in_flight":{peak},"tools":{tools},"charged":{charged}}}"#
        )
    }
}

fn user_number(request: &[u8]) -> String {
    const MARK: &[u8] = b"User ";
    memmem::find(request, MARK).map(|at| number(&request[at + MARK.len()..])).unwrap_or_default()
}

fn number(text: &[u8]) -> String {
    text.iter().map(|&byte| char::from(byte)).take_while(char::is_ascii_digit).collect()
}

fn chat_text(request: &[u8]) -> Option<String> {
    const MARK: &[u8] = b"ticket ";
    let ticket = number(&request[memmem::find_iter(request, MARK).last()? + MARK.len()..]);
    Some(format!(
        "Your order left on Monday, and it should be with you by the end of the week. That closes case {ticket}."
    ))
}

fn tool_call(request: &[u8]) -> Option<String> {
    let has = |mark: &str| memmem::find(request, mark.as_bytes()).is_some();
    let (name, arguments, step) =
        match has(r#""tools":"#).then(|| memmem::find_iter(request, br#""role":"tool""#).count())? {
            step @ 0..4 if has(r#""name":"look""#) => ("look", format!(r#"{{\"step\":{step}}}"#), step),
            0 if has("Ask first") => ("ask_user", r#"{\"question\":\"Which one?\"}"#.into(), 0),
            _ => return None,
        };
    let call = format!(
        r#"{{"id":"call_{step}","type":"function","function":{{"name":"{name}","arguments":"{arguments}"}}}}"#
    );
    Some(reply("tool_calls", &format!(r#""content":null,"tool_calls":[{call}]"#)))
}

fn completion(user: &str) -> String {
    let parts = [
        r#""content":"{\"subject\":\"Your shoes are back, User "#,
        user,
        r#"\",\"segment\":\"loyal\",\"score\":0.87}""#,
    ];
    reply("stop", &parts.concat())
}

fn usage(prompt: usize) -> String {
    let total = prompt + ANSWER_TOKENS;
    format!(
        r#""usage":{{"prompt_tokens":{prompt},"completion_tokens":{ANSWER_TOKENS},"total_tokens":{total}}}"#
    )
}

/// A completion, up to its usage.
fn reply(finish_reason: &str, message: &str) -> String {
    [
        r#"{"id":"chatcmpl-mock","object":"chat.completion","created":1700000000,"model":"mock","#,
        r#""choices":[{"index":0,"finish_reason":""#,
        finish_reason,
        r#"","logprobs":null,"message":{"role":"assistant","refusal":null,"#,
        message,
        "}}],",
    ]
    .concat()
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut args = env::args().skip(1);
    let latency = args.next().context("usage: mock LATENCY_MS [requests|tokens PER_SECOND]")?.parse()?;
    let limits_tokens = args.next().is_some_and(|unit| unit == "tokens");
    let limit = args.next().map(|rate| rate.parse().map(Bucket::new)).transpose()?;
    let mock: &Mock = Box::leak(Box::new(Mock {
        latency: Duration::from_millis(latency),
        limit,
        limits_tokens,
        ..Mock::default()
    }));

    let socket = TcpSocket::new_v4()?;
    socket.bind(([127, 0, 0, 1], 0).into())?;
    let listener = socket.listen(4096)?;
    println!("http://{}", listener.local_addr()?);
    loop {
        let (stream, _) = listener.accept().await?;
        // Fails only when the caller has hung up already.
        let _ = stream.set_nodelay(true);
        let service = service_fn(|request| mock.handle(request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}
