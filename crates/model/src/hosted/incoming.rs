//! Reads a response's body within the size limit: whole, or as server-sent events.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{
    StreamExt,
    stream::{self, BoxStream},
};
use reqwest::header::CONTENT_TYPE;
use sse_stream::{Sse, SseStream};

use super::Link;
use crate::{ModelError, Sink, failure::Response, wire::Transcript};

const MAX_RESPONSE_BYTES: usize = 16 << 20;
/// Events that arrive together are shown together, up to this many.
const EVENTS_AT_ONCE: usize = 1024;
/// How long a connection is given, after the last event, to become fit for another call.
const LINGER: Duration = Duration::from_secs(1);

pub(super) struct Incoming<'a> {
    link: &'a Link,
    response: reqwest::Response,
    body: Vec<u8>,
}

impl<'a> Incoming<'a> {
    pub fn new(link: &'a Link, response: reqwest::Response) -> Self {
        Self { link, response, body: Vec::new() }
    }

    pub async fn whole(mut self) -> Result<Response, ModelError> {
        while self.chunk().await?.is_some() {}
        let headers = std::mem::take(self.response.headers_mut());
        Ok(Response { status: self.response.status().as_u16(), headers, body: self.body })
    }

    /// The response that the events add up to. An error, or a server that does not stream, is read whole.
    pub async fn followed(
        mut self,
        mut transcript: Transcript<'_>,
        sink: &Sink,
    ) -> Result<Response, ModelError> {
        if !self.has_events() {
            return self.whole().await;
        }
        let is_well_formed = self.follow(&mut transcript, sink).await?;
        if !transcript.has_ended() {
            // Gemini breaks off with an error in bare JSON, which is no event.
            while self.chunk().await?.is_some() {}
            let body = String::from_utf8_lossy(&self.body);
            transcript.add(body.rfind("\n{").map_or("", |start| &body[start..]));
        }
        let is_whole = is_well_formed || transcript.has_ended();
        let body = transcript.body().filter(|_| is_whole).ok_or_else(|| {
            let fault = if is_well_formed { "ended before the answer did" } else { "is malformed" };
            ModelError::CutOff(format!("the stream from {} {fault}", self.link.origin()))
        })?;
        let mut response = self.response;
        let (status, headers) = (response.status().as_u16(), std::mem::take(response.headers_mut()));
        let drained = async move { while let Ok(Some(_)) = response.chunk().await {} };
        tokio::spawn(tokio::time::timeout(LINGER, drained));
        Ok(Response { status, headers, body })
    }

    /// Reads to the last event, or to a line that is no part of one, for which it returns false.
    async fn follow(&mut self, transcript: &mut Transcript<'_>, sink: &Sink) -> Result<bool, ModelError> {
        let mut batches = self.events().ready_chunks(EVENTS_AT_ONCE);
        while let Some(batch) = batches.next().await {
            for event in batch {
                match event {
                    _ if transcript.has_ended() => break,
                    Ok(event) => transcript.add(&event.data.unwrap_or_default()),
                    Err(sse_stream::Error::Body(error)) => {
                        return error.downcast::<ModelError>().map_or(Ok(false), |error| Err(*error));
                    }
                    Err(_) => return Ok(false),
                }
            }
            sink.tell(transcript.visible());
            if transcript.has_ended() {
                break;
            }
        }
        Ok(true)
    }

    fn has_events(&self) -> bool {
        let stated = self.response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_stream = stated.is_some_and(|stated| stated.to_lowercase().starts_with("text/event-stream"));
        is_stream && self.response.status().is_success()
    }

    fn events(&mut self) -> BoxStream<'_, Result<Sse, sse_stream::Error>> {
        let chunks = stream::try_unfold(self, |this| async move {
            Ok::<_, ModelError>(this.chunk().await?.map(|chunk| (chunk, this)))
        });
        SseStream::from_bytes_stream(chunks).boxed()
    }

    async fn chunk(&mut self) -> Result<Option<Bytes>, ModelError> {
        let was_taken = self.response.status().is_success();
        let cut_off =
            |error: ModelError| if was_taken { ModelError::CutOff(error.to_string()) } else { error };
        let chunk = self.response.chunk().await.map_err(|error| cut_off(self.link.broken(error)))?;
        let bytes = chunk.as_deref().unwrap_or_default();
        if self.body.len() + bytes.len() > MAX_RESPONSE_BYTES {
            let fault = format!("the answer is over {} MB", MAX_RESPONSE_BYTES >> 20);
            return Err(cut_off(ModelError::Rejected(fault)));
        }
        self.body.extend_from_slice(bytes);
        Ok(chunk)
    }
}
