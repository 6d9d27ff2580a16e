//! What a filter reads about some people's events. Each tally is one pass over a range of an index, since
//! a look-up for each person takes PostgreSQL five times as long.

use std::collections::HashMap;

use errand_store::{Conn, Result, batch, params};
use jiff::Timestamp;

use super::field::Tally;
use crate::ProfileId;

pub(super) enum Span {
    /// After the first, up to and with the second.
    Between(i64, i64),
    Only(Vec<ProfileId>),
}

/// For each tally, the figure of each person who has such an event.
pub(super) struct Figures(Vec<HashMap<ProfileId, i64>>);

impl Figures {
    pub async fn read(conn: &mut Conn, tallies: Vec<&Tally>, span: &Span, now: Timestamp) -> Result<Self> {
        let mut figures = Vec::with_capacity(tallies.len());
        for Tally { event, measure, millis } in tallies {
            let since = millis.map_or(i64::MIN, |back| now.as_millisecond() - back);
            let mut fixed = params![event.as_str(), since].to_vec();
            let (who, list) = match span {
                Span::Only(ids) => ("profile IN ({list})", ProfileId::params(ids)),
                Span::Between(after, last) => {
                    fixed.push((*after).into());
                    ("profile > ? AND profile <= {list}", params![*last].to_vec())
                }
            };
            let sql = format!(
                "SELECT string_agg(profile || '\t' || figure, '\n') FROM (
                     SELECT profile, {} AS figure FROM activity WHERE name = ? AND at >= ? AND {who} GROUP BY profile
                 ) AS tally",
                measure.sql()
            );
            let texts: Vec<(Option<String>,)> = batch::fetch(conn, &sql, &fixed, 1, &list).await?;
            let figure = |line: &str| {
                let (id, figure) = line.split_once('\t')?;
                Some((ProfileId(id.parse().ok()?), figure.parse().ok()?))
            };
            figures.push(
                texts
                    .iter()
                    .flat_map(|(text,)| text)
                    .flat_map(|text| text.lines())
                    .filter_map(figure)
                    .collect(),
            );
        }
        Ok(Self(figures))
    }

    pub fn get(&self, tally: usize, profile: ProfileId) -> Option<i64> {
        self.0.get(tally)?.get(&profile).copied()
    }
}
