//! A scrape: what this node has counted, its process, and the workspace as the database has it.

use axum::{
    extract::State,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use errand_runs::usage::ProviderState;
use errand_store::{Role, jobs::Waiting};
use errand_telemetry::{Scrape, TEXT_FORMAT};
use serde_json::json;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate};

use super::{Provider, System};
use crate::{
    App,
    http::{ApiError, Operation, Output, Result},
};

pub(super) struct Exposition(String);

impl IntoResponse for Exposition {
    fn into_response(self) -> Response {
        ([(header::CONTENT_TYPE, TEXT_FORMAT)], self.0).into_response()
    }
}

impl Output for Exposition {
    fn describe(operation: &mut Operation) {
        operation.answer(StatusCode::OK, Some(("text/plain", json!({"type": "string"}))));
    }
}

pub(super) async fn get_metrics(State(app): State<App>) -> Result<Exposition> {
    let system = System::read(app.db()).await?;
    let alerts = errand_alerts::open_count(app.db()).await?;
    let scrape = app.engine.runner.metrics.scrape();
    let version = [env!("CARGO_PKG_VERSION")];
    scrape.gauges("errand_build_info", "This node's release.", ["version"], [(version, 1.0)]);
    scrape.gauge("errand_lease_held", "Whether this node holds its lease.", app.worker.is_working().into());
    add_process(&scrape);
    add_workspace(&scrape, &system);
    scrape.gauge("errand_workspace_alerts_open", "Errand's own alerts that are open.", alerts as f64);
    scrape.text().map(Exposition).map_err(ApiError::internal)
}

/// Under the names that every Prometheus client uses.
fn add_process(scrape: &Scrape<'_>) {
    let (mut system, pid) = (sysinfo::System::new(), sysinfo::Pid::from_u32(std::process::id()));
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    let Some(process) = system.process(pid) else { return };
    let cpu = process.accumulated_cpu_time() as f64 / 1000.0;
    scrape.counter("process_cpu_seconds_total", "This node's time on a CPU.", cpu);
    scrape.gauge("process_resident_memory_bytes", "This node's resident memory.", process.memory() as f64);
    scrape.gauge("process_start_time_seconds", "When this node started.", process.start_time() as f64);
    if let Some(files) = process.open_files() {
        scrape.gauge("process_open_fds", "This node's open files and sockets.", files as f64);
    }
}

fn add_workspace(scrape: &Scrape<'_>, System { nodes, jobs, providers }: &System) {
    // A role that nobody has is 0, not absent, so that an alert can compare it.
    let roles = [Role::All, Role::Api, Role::Worker, Role::Command];
    let living = |role| nodes.iter().filter(|node| node.role == role).count() as f64;
    let roles = roles.map(|role| ([role.as_str()], living(role)));
    scrape.gauges("errand_workspace_nodes", "Processes that hold a lease.", ["role"], roles);

    let by_line = |name, help, value: fn(&Waiting) -> f64| {
        let lines = jobs.lines.iter().map(|line| ([&*line.queue, line.lane], value(line)));
        scrape.gauges(name, help, ["queue", "lane"], lines);
    };
    by_line("errand_workspace_jobs_due", "Jobs that could start now.", |line| line.due as f64);
    by_line("errand_workspace_jobs_later", "Jobs that wait for their time.", |line| line.later as f64);
    by_line(
        "errand_workspace_queue_age_seconds",
        "For how long the first job in line has been due.",
        |line| line.age_ms as f64 / 1000.0,
    );
    scrape.gauge("errand_workspace_jobs_set_aside", "Jobs that wait for an operator.", jobs.set_aside as f64);
    scrape.gauge("errand_workspace_jobs_held", "Jobs from a restored backup.", jobs.held as f64);

    let states = providers.iter().flat_map(|Provider { health, .. }| {
        ProviderState::ALL.map(|state| ([&*health.name, state.as_str()], (state == health.state).into()))
    });
    let help = "1 for the state that a provider is in, over all nodes.";
    scrape.gauges("errand_workspace_provider_state", help, ["provider", "state"], states);
}
