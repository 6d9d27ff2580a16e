//! Whether work is getting done: nodes, jobs and providers.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use errand_runs::{
    models::{Models, ProviderSpec},
    quantity::Span,
    usage::{self, ProviderState},
};
use errand_store::{
    Db, Node, Result, Role, Spec,
    jobs::{Backlog, Waiting},
};

use crate::{Finding, Setup, Status, database};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) async fn nodes_and_jobs(db: &Db) -> Result<Vec<Finding>> {
    let (nodes, backlog) = (Node::all(db).await?, Backlog::read(db).await?);
    let has_worker = nodes.iter().any(|node| node.role.is_worker());
    Ok(judge_nodes(&nodes, &backlog).into_iter().chain(judge_jobs(&backlog, has_worker)).collect())
}

fn judge_nodes(nodes: &[Node], backlog: &Backlog) -> Vec<Finding> {
    const ADVICE: &str = "start `errand serve`, with the role `all` or `worker`";
    let servers: Vec<_> = nodes.iter().filter(|node| node.role != Role::Command).collect();
    let listed: Vec<_> =
        servers.iter().map(|it| format!("{} ({}, {})", it.name, it.role, it.version)).collect();
    // A command works its own jobs.
    let is_stalled = nodes.is_empty() && backlog.lines.iter().any(|line| line.due > 0);
    let workers = match servers.iter().any(|node| node.role.is_worker()) {
        true => Finding::ok("nodes", listed.join(", ")),
        false if !servers.is_empty() => {
            Finding::problem("nodes", format!("none of them works jobs: {}", listed.join(", ")), ADVICE)
        }
        false if is_stalled => Finding::problem("nodes", "jobs are due, and no server is running", ADVICE),
        false => Finding::warning(
            "nodes",
            "no server is running, so journeys, triggers and chats stand still",
            ADVICE,
        ),
    };
    let others: BTreeSet<_> = nodes.iter().map(|node| &*node.version).filter(|it| *it != VERSION).collect();
    let mixed = (!others.is_empty()).then(|| {
        let others = Vec::from_iter(others).join(", ");
        let message = format!("this is {VERSION}, and some nodes run {others}");
        Finding::warning("versions", message, "finish the upgrade, so that every node runs one release")
    });
    [workers].into_iter().chain(mixed).collect()
}

fn judge_jobs(backlog: &Backlog, has_worker: bool) -> Vec<Finding> {
    let Backlog { lines, set_aside, held, .. } = backlog;
    let late = lines.iter().filter(|line| is_late(line)).map(|Waiting { queue, lane, age_ms, .. }| {
        let age = Span(Duration::from_secs(age_ms.unsigned_abs() / 60_000 * 60));
        let advice = match has_worker {
            true => {
                "see whether its provider or channel is limiting calls; raise its limits, or add a worker"
            }
            false => "start a worker",
        };
        Finding::warning(
            "jobs",
            format!("the first in the {lane} lane of {queue:?} has been due for {age}"),
            advice,
        )
    });
    let set_aside = (*set_aside > 0).then(|| {
        let advice = "read their errors on the console's System page, and retry them there";
        Finding::problem("jobs", format!("{set_aside} set aside after an error"), advice)
    });
    let held = (*held > 0).then(|| {
        let advice = "run `errand db resume`, once no other copy of this workspace is working";
        Finding::problem("jobs", format!("{held} held since a backup was restored"), advice)
    });
    let findings: Vec<_> = late.chain(set_aside).chain(held).collect();
    if findings.is_empty() { vec![Finding::ok("jobs", "none is late or set aside")] } else { findings }
}

fn is_late(line: &Waiting) -> bool {
    let minutes = match line.lane {
        "chat" => 1,
        "journey" => 15,
        _ => 60,
    };
    line.age_ms >= minutes * 60_000
}

/// From their keys and their last calls. None is called.
pub(crate) async fn providers(db: &Db, setup: &Setup<'_>) -> Result<Vec<Finding>> {
    const CHECK: &str = "providers";
    // A key that does not open the secrets is a finding of its own.
    let secrets = database::secrets(db, setup).await.ok();
    let models = secrets.map(|secrets| Models::new(db.clone(), Arc::new(secrets), setup.loader.clone()));
    let mut findings = Vec::new();
    for health in usage::providers(db).await? {
        let (name, mut conn) = (&health.name, db.reader().acquire().await?);
        let is_defined = ProviderSpec::published(&mut conn, name).await?.is_some();
        if let Some(models) = models.as_ref().filter(|_| is_defined)
            && let Err(fault) = &models.provider(&mut conn, name).await?.hosted
        {
            let advice = "apply it again with its key at hand, or enter the key in the console";
            findings.push(Finding::problem(CHECK, format!("a server cannot call {name}: {fault}"), advice));
            continue;
        }
        let status = match health.state {
            ProviderState::Idle | ProviderState::Healthy => Status::Ok,
            ProviderState::Limited | ProviderState::Degraded => Status::Warning,
            ProviderState::Failing => Status::Problem,
        };
        let advice = match name.as_str() {
            errand_runs::models::BUILT_IN => "read a failed run with `errand runs list`".to_owned(),
            name => format!("run `errand providers test {name}`"),
        };
        let advice = (status != Status::Ok).then_some(advice);
        findings.push(Finding { check: CHECK, status, message: health.summary(), advice });
    }
    if findings.is_empty() {
        findings.push(Finding::ok(CHECK, "none is defined"));
    }
    Ok(findings)
}
