//! Live updates. An event says only that something under its name changed; the client reads again, with
//! its own rights. Changes are found in the database, so those of commands and other nodes show too.

use std::{convert::Infallible, time::Duration};

use axum::{
    extract::State,
    http::StatusCode,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use errand_store::Result;
use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::{
    App, ModelLoading,
    http::{Operation, Output},
};

const BEAT: Duration = Duration::from_millis(300);

/// For each topic, a value that differs when something in it has changed.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Pulse {
    runs: i64,
    definitions: i64,
    catalogs: i64,
    people: i64,
    deliveries: i64,
    journeys: i64,
    conversations: i64,
    tests: i64,
    alerts: i64,
    status: ModelLoading,
}

impl Pulse {
    async fn read(app: &App) -> Result<Self> {
        Ok(Self {
            runs: errand_runs::usage::pulse(app.db()).await?,
            definitions: errand_store::definitions::pulse(app.db()).await?,
            catalogs: errand_catalogs::pulse(app.db()).await?,
            deliveries: errand_deliveries::log::pulse(app.db()).await?,
            journeys: errand_journeys::pulse(app.db()).await?,
            conversations: errand_conversations::pulse(app.db()).await?,
            people: errand_people::pulse(app.db()).await?,
            tests: errand_trials::pulse(app.db()).await?,
            alerts: errand_alerts::pulse(app.db()).await?,
            status: app.options.model_loading.borrow().clone(),
        })
    }

    fn changes_since(&self, before: &Self) -> Vec<&'static str> {
        let topics = [
            ("runs", self.runs != before.runs),
            ("definitions", self.definitions != before.definitions),
            ("catalogs", self.catalogs != before.catalogs),
            ("deliveries", self.deliveries != before.deliveries),
            ("journeys", self.journeys != before.journeys),
            ("conversations", self.conversations != before.conversations),
            ("people", self.people != before.people),
            ("tests", self.tests != before.tests),
            ("alerts", self.alerts != before.alerts),
            ("status", self.status != before.status),
        ];
        topics.into_iter().filter_map(|(topic, changed)| changed.then_some(topic)).collect()
    }
}

/// Never ends. However many listen, the database is asked once a beat; with nobody, not at all.
pub(crate) async fn keep_pulse(app: &App) {
    loop {
        tokio::time::sleep(BEAT).await;
        if app.pulse.receiver_count() > 0
            && let Ok(now) = Pulse::read(app).await
        {
            app.pulse.send_if_modified(|pulse| std::mem::replace(pulse, now) != *pulse);
        }
    }
}

pub(super) struct Events(Response);

pub(super) async fn stream_events(State(app): State<App>) -> Events {
    let pulse = app.pulse.subscribe();
    let seen = pulse.borrow().clone();
    let changes = stream::unfold((pulse, seen), async |(mut pulse, seen)| {
        pulse.changed().await.ok()?;
        let now = pulse.borrow_and_update().clone();
        Some((stream::iter(now.changes_since(&seen)), (pulse, now)))
    });
    // `ready` tells a client that it has missed nothing from here on.
    let events = stream::iter(["ready"])
        .chain(changes.flatten())
        .map(|topic| Ok::<_, Infallible>(Event::default().event(topic).data("{}")))
        .take_until(app.closing.clone().cancelled_owned());
    Events(([("x-accel-buffering", "no")], Sse::new(events).keep_alive(KeepAlive::default())).into_response())
}

impl IntoResponse for Events {
    fn into_response(self) -> Response {
        self.0
    }
}

impl Output for Events {
    fn describe(operation: &mut Operation) {
        let event = json!({
            "type": "object",
            "description": "`ready`, and then a topic whenever something in it changes.",
            "required": ["event", "data"],
            "properties": {
                "event": {"enum": ["ready", "runs", "definitions", "catalogs", "people", "deliveries", "journeys", "conversations", "tests", "alerts", "status"]},
                "data": {"type": "string"},
            },
        });
        operation.answer(StatusCode::OK, Some(("text/event-stream", event)));
    }
}
