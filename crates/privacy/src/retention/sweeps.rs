//! What each period removes, and what it must leave.

use errand_conversations::ConversationId;
use errand_store::{
    Conn, Result,
    batch::{self, Param},
};
use schemars::JsonSchema;
use serde::Serialize;

/// One kind of thing that expires.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RetentionSweep")]
pub enum Sweep {
    Runs,
    RunPayloads,
    Events,
    /// Their content.
    Deliveries,
    Conversations,
    Chats,
    JourneyEntries,
    Evaluations,
    Tests,
}

/// The index by which a sweep comes to its rows.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Order {
    /// Their ids, which rise with their time.
    Id,
    Time,
    /// For rows that can be written with any past time. None is ever left, so each pass starts at the oldest.
    TimeAnew,
}

/// A sweep's SQL, about the row `t`. `$1` is the cut-off time.
pub(super) struct Terms {
    pub table: &'static str,
    pub id: &'static str,
    /// When the row began.
    pub time: &'static str,
    pub order: Order,
    /// Whether it has anything to remove.
    pub has_any: &'static str,
    /// Whether nothing needs it any more.
    pub is_over: &'static str,
    /// In one transaction.
    pub most: usize,
}

/// Neither it nor its root is unfinished, and no caller or test is still to read it from the log.
const RUN_IS_OVER: &str = "t.state IN ('succeeded', 'failed', 'cancelled') AND COALESCE(t.touched_at, 0) < $1
    AND (t.root IS NULL OR NOT EXISTS (
        SELECT 1 FROM runs AS r WHERE r.id = t.root AND r.state || '' IN ('queued', 'running', 'waiting')))
    AND NOT ((t.batch < 0 OR t.source = 'preview' OR t.source LIKE 'test:%')
        AND EXISTS (SELECT 1 FROM jobs WHERE jobs.batch = t.batch))";

impl Sweep {
    pub const ALL: [Self; 9] = [
        Self::Runs,
        Self::RunPayloads,
        Self::Events,
        Self::Deliveries,
        Self::Conversations,
        Self::Chats,
        Self::JourneyEntries,
        Self::Evaluations,
        Self::Tests,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Runs => "runs",
            Self::RunPayloads => "run_payloads",
            Self::Events => "events",
            Self::Deliveries => "deliveries",
            Self::Conversations => "conversations",
            Self::Chats => "chats",
            Self::JourneyEntries => "journey_entries",
            Self::Evaluations => "evaluations",
            Self::Tests => "tests",
        }
    }

    /// Its period's name under `retention_days`.
    pub fn setting(self) -> &'static str {
        match self {
            Self::Deliveries | Self::Conversations | Self::Chats => "messages",
            other => other.as_str(),
        }
    }

    pub(super) fn terms(self) -> Terms {
        let of = |table, is_over| Terms {
            table,
            id: "t.id",
            time: "t.created_at",
            order: Order::Id,
            has_any: "TRUE",
            is_over,
            most: 1024,
        };
        match self {
            Self::Runs => Terms { order: Order::Time, ..of("runs", RUN_IS_OVER) },
            Self::RunPayloads => Terms { has_any: "t.dropped IS NULL", ..Self::Runs.terms() },
            Self::Events => Terms { time: "t.at + 0", order: Order::TimeAnew, ..of("activity", "TRUE") },
            Self::Deliveries => Terms { id: "t.seq", has_any: "t.content IS NOT NULL", ..of("deliveries", "t.due IS NULL") },
            Self::Conversations => Terms {
                most: 128,
                ..of("conversations", "t.state || '' NOT IN ('working', 'waiting') AND t.updated_at < $1")
            },
            Self::Chats => Terms { most: 64, ..of("chats", "t.state = 'closed' AND t.updated_at < $1") },
            // An active one is open for ever, and a finished one for as long as it can convert.
            Self::JourneyEntries => Terms { time: "t.entered_at", ..of("entries", "t.open_until < $1") },
            Self::Evaluations => Terms {
                most: 128,
                ..of("evaluations", "EXISTS (SELECT 1 FROM evaluations AS e WHERE e.journey = t.journey AND e.id > t.id)")
            },
            Self::Tests => Terms {
                most: 1,
                ..of(
                    "tests",
                    "EXISTS (SELECT 1 FROM tests AS later WHERE later.test_set = t.test_set AND later.id > t.id)
                     AND NOT EXISTS (SELECT 1 FROM test_results WHERE test = t.id AND side IN (0, 1) AND status = 'pending')",
                )
            },
        }
    }

    /// Returns those that went. One that can be taken up again is looked at once more, while it is held.
    pub(super) async fn remove(self, tx: &mut Conn, ids: Vec<i64>, cutoff: i64) -> Result<Vec<i64>> {
        let list: Vec<Param> = ids.iter().map(|&id| id.into()).collect();
        match self {
            _ if ids.is_empty() => {}
            Self::Runs => errand_runs::subjects::delete_runs(tx, &list).await?,
            Self::RunPayloads => errand_runs::log::expire_payloads(tx, &list).await?,
            Self::Events => batch::execute(tx, "DELETE FROM activity WHERE id IN ({list})", 1, &list).await?,
            Self::Deliveries => return errand_deliveries::retention::expire(tx, &list).await,
            Self::Conversations | Self::Chats => {
                if self == Self::Chats {
                    errand_trials::outlive_chats(tx, &list).await?;
                }
                let ids: Vec<_> = ids.into_iter().map(ConversationId).collect();
                return Ok(errand_conversations::expire(tx, &ids, cutoff)
                    .await?
                    .iter()
                    .map(|id| id.0)
                    .collect());
            }
            Self::JourneyEntries => return errand_journeys::retention::expire(tx, &list).await,
            Self::Evaluations => {
                batch::execute(tx, "DELETE FROM evaluation_quotes WHERE evaluation IN ({list})", 1, &list)
                    .await?;
                batch::execute(tx, "DELETE FROM evaluations WHERE id IN ({list})", 1, &list).await?;
            }
            Self::Tests => errand_trials::expire(tx, &list).await?,
        }
        Ok(ids)
    }
}
