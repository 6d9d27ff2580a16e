//! What counts as trouble, and the words for it. They name definitions and give numbers, and never quote a run.

use std::collections::BTreeMap;

use errand_runs::{
    Reason, Standing, next_reset,
    usage::{self, AgentSummary, ProviderHealth, ProviderState, Total},
};
use errand_store::{Db, Result, jobs::SetAside};
use errand_streams::StreamStatus;
use jiff::{SignedDuration, Timestamp};

use crate::{Alert, AlertKind, rules::Thresholds};

/// Totals are by the minute, so this minute and the five before it count, as they do for a provider's health.
const SPIKE_WINDOW: SignedDuration = SignedDuration::from_mins(6);

/// Whatever has no sign is well.
pub(crate) enum Sign {
    Trouble(Words),
    /// Too little to open an alert, and too much to resolve one.
    Lingering,
    /// Nothing has happened that would tell.
    Unknown,
}

pub(crate) struct Words {
    pub title: String,
    pub detail: String,
    pub path: String,
}

pub(crate) struct Signs {
    /// By kind and target.
    pub all: BTreeMap<(AlertKind, String), Sign>,
    thresholds: Thresholds,
    now: Timestamp,
}

impl Signs {
    pub async fn read(db: &Db, thresholds: Thresholds, open: &[Alert]) -> Result<Self> {
        let now = db.clock.now();
        let mut signs = Self { all: BTreeMap::new(), thresholds, now };
        for budget in usage::budgets(db).await? {
            signs.budget(&budget, budget.is_reached(&mut *db.reader().acquire().await?, now).await?);
        }
        usage::overview(db).await?.iter().for_each(|agent| signs.daily_limit(agent));
        usage::providers(db).await?.iter().for_each(|provider| signs.provider(provider));
        signs.spikes(&usage::totals(db, now - SPIKE_WINDOW).await?, open);
        signs.jobs(SetAside::count(db).await?);
        errand_streams::statuses(db).await?.iter().for_each(|stream| signs.stream(stream));
        Ok(signs)
    }

    fn note(&mut self, kind: AlertKind, target: &str, sign: Sign) {
        self.all.insert((kind, target.into()), sign);
    }

    fn trouble(&mut self, kind: AlertKind, target: &str, title: String, detail: String, path: &str) {
        self.note(kind, target, Sign::Trouble(Words { title, detail, path: path.into() }));
    }

    fn budget(&mut self, it: &Standing, is_reached: bool) {
        let Standing { agent, period, budget, spent, resets_at, .. } = it;
        let (target, whose, path) = match agent {
            Some(agent) => {
                (format!("agent/{agent}/{period}"), format!("The agent {agent}"), format!("/agents/{agent}"))
            }
            None => (format!("workspace/{period}"), "The workspace".into(), "/settings/budgets".into()),
        };
        let (spent, resets) =
            (format!("{} of {} is spent", spent.dollars(), budget.dollars()), moment(*resets_at));
        if is_reached {
            let title = format!("{whose} has reached its {period} budget");
            let detail = format!(
                "{spent}, and runs that could exceed it are refused. Raise it, or wait until {resets}."
            );
            self.trouble(AlertKind::BudgetReached, &target, title, detail, &path);
            self.note(AlertKind::BudgetNear, &target, Sign::Lingering);
        } else if it.spent.0 > 0 && it.percent().unsigned_abs() >= self.thresholds.limit_percent {
            let title = format!("{whose} is nearing its {period} budget");
            let detail = format!("{spent} ({}%). It starts anew at {resets}.", it.percent());
            self.trouble(AlertKind::BudgetNear, &target, title, detail, &path);
        }
    }

    fn daily_limit(&mut self, agent: &AgentSummary) {
        let &AgentSummary { ref name, runs_today, daily_runs, .. } = agent;
        if runs_today == 0 || runs_today * 100 < daily_runs.saturating_mul(self.thresholds.limit_percent) {
            return;
        }
        let (path, resets) = (format!("/agents/{name}"), moment(next_reset(self.now)));
        let made = format!("It has made {runs_today} of {daily_runs} runs today");
        if runs_today >= daily_runs {
            let title = format!("The agent {name} has reached its daily limit");
            let detail =
                format!("{made}, and further ones are refused. Raise the limit, or wait until {resets}.");
            self.trouble(AlertKind::DailyLimitReached, name, title, detail, &path);
            self.note(AlertKind::DailyLimitNear, name, Sign::Lingering);
        } else {
            let title = format!("The agent {name} is nearing its daily limit");
            let detail = format!("{made}. The count starts anew at {resets}.");
            self.trouble(AlertKind::DailyLimitNear, name, title, detail, &path);
        }
    }

    fn provider(&mut self, health: &ProviderHealth) {
        let &ProviderHealth { ref name, state, answered, failed, .. } = health;
        let kind = AlertKind::ProviderFailing;
        if state == ProviderState::Failing && failed >= self.thresholds.provider_failures {
            let (title, detail) =
                (format!("The provider {name} is failing"), format!("{}.", health.summary()));
            self.trouble(kind, name, title, detail, "/system");
        } else if state == ProviderState::Failing || (answered > 0 && failed * 4 >= answered + failed) {
            self.note(kind, name, Sign::Lingering);
        } else if answered == 0 {
            self.note(kind, name, if failed > 0 { Sign::Lingering } else { Sign::Unknown });
        }
    }

    /// One cause raises one alert, so runs that met a limit, or a provider that has an alert, are left out.
    fn spikes(&mut self, totals: &[Total], open: &[Alert]) {
        let has_alert = |provider: &str| {
            let kind = AlertKind::ProviderFailing;
            matches!(self.all.get(&(kind, provider.into())), Some(Sign::Trouble(_)))
                || open.iter().any(|alert| alert.kind == kind && alert.target == provider)
        };
        let mut agents = BTreeMap::<&str, (u64, BTreeMap<&str, u64>)>::new();
        for Total { agent, model, tally } in totals {
            let (runs, failures) = agents.entry(agent).or_default();
            let is_explained = has_alert(model.split('/').next().unwrap_or_default());
            for (outcome, count) in &tally.outcomes {
                match outcome.parse() {
                    Ok(Reason::DailyLimit | Reason::Budget | Reason::Paused) => continue,
                    Ok(reason) if reason.is_providers_fault() && is_explained => continue,
                    // The instructions asked for that.
                    Ok(Reason::Aborted) | Err(_) => {}
                    Ok(_) => *failures.entry(outcome).or_default() += count,
                }
                *runs += count;
            }
        }
        for (agent, (runs, failures)) in agents {
            self.spike(agent, runs, &failures);
        }
    }

    fn spike(&mut self, agent: &str, runs: u64, failures: &BTreeMap<&str, u64>) {
        let Some((reason, _)) = failures.iter().max_by_key(|&(_, count)| count) else { return };
        let Thresholds { spike_percent, spike_failures, .. } = self.thresholds;
        let is_spike = |failed: u64| failed >= spike_failures && failed * 100 >= runs * spike_percent;
        let failed = failures.values().sum();
        if is_spike(failed) {
            let title = format!("Runs of the agent {agent} are failing");
            let detail =
                format!("{failed} of {runs} runs failed in the last 5 minutes, most often with {reason}.");
            self.trouble(
                AlertKind::ErrorSpike,
                agent,
                title,
                detail,
                &format!("/logs?agent={agent}&state=failed"),
            );
        } else if is_spike(2 * failed) {
            self.note(AlertKind::ErrorSpike, agent, Sign::Lingering);
        }
    }

    fn jobs(&mut self, set_aside: i64) {
        if set_aside > 0 {
            let jobs = if set_aside == 1 { "1 job".into() } else { format!("{set_aside} jobs") };
            let detail = format!("{jobs} met a fault, and will not go on until someone tries again.");
            self.trouble(AlertKind::JobsSetAside, "jobs", "Jobs were set aside".into(), detail, "/system");
        }
    }

    fn stream(&mut self, stream: &StreamStatus) {
        let &StreamStatus { ref name, backlog, max_backlog, failing_since, .. } = stream;
        let path = &format!("/settings/event-streams/{name}");
        match failing_since {
            Some(since)
                if self.now.duration_since(since).unsigned_abs() >= self.thresholds.stream_failing_for =>
            {
                let title = format!("The event stream {name} is failing");
                // What the receiver answered may quote an event.
                let detail =
                    format!("Its receiver has failed since {}. Events waiting: {backlog}.", moment(since));
                self.trouble(AlertKind::StreamFailing, name, title, detail, path);
            }
            Some(_) => self.note(AlertKind::StreamFailing, name, Sign::Lingering),
            None => {}
        }
        if backlog * 2 >= max_backlog {
            let title = format!("The backlog of the event stream {name} is filling up");
            let detail = format!(
                "{backlog} events are waiting. Past {max_backlog}, the oldest are dropped; dropped so far: {}.",
                stream.dropped
            );
            self.trouble(AlertKind::StreamBacklog, name, title, detail, path);
        } else if backlog * 4 >= max_backlog {
            self.note(AlertKind::StreamBacklog, name, Sign::Lingering);
        }
    }
}

fn moment(time: Timestamp) -> String {
    time.strftime("%H:%M UTC on %-d %B").to_string()
}
