//! Writes as data, so that one transaction can apply many handlers' writes in a few statements.

use std::collections::BTreeMap;

use crate::{
    Conn, Result,
    batch::{self, Param},
    jobs::Undecided,
};

/// A statement over `{rows}` or a `{list}`, as [`batch`] describes. Declare it as a `static`.
pub struct Statement {
    sql: &'static str,
    key_columns: Option<usize>,
}

impl Statement {
    pub const fn rows(sql: &'static str) -> Self {
        Self { sql, key_columns: None }
    }

    /// An upsert that adds to counters. Rows that agree on their first `key_columns` are summed
    /// before they reach the database.
    pub const fn deltas(key_columns: usize, sql: &'static str) -> Self {
        Self { sql, key_columns: Some(key_columns) }
    }
}

/// Rows for statements. Those that commit together may be applied in any order, so none may rely
/// on another.
#[derive(Default)]
pub struct Writes {
    groups: Vec<Group>,
    pub(crate) undecided: Vec<Undecided>,
}

struct Group {
    statement: &'static Statement,
    width: usize,
    values: Vec<Param>,
}

impl Writes {
    pub fn add<const N: usize>(&mut self, statement: &'static Statement, row: [Param; N]) {
        self.group(statement, N).values.extend(row);
    }

    pub fn extend(&mut self, other: &Self) {
        for group in &other.groups {
            self.group(group.statement, group.width).values.extend_from_slice(&group.values);
        }
        self.undecided.extend_from_slice(&other.undecided);
    }

    pub async fn apply(&self, conn: &mut Conn) -> Result<()> {
        // Every process locks shared counters in one order, so PostgreSQL does not deadlock.
        let mut groups: Vec<_> = self.groups.iter().collect();
        groups.sort_by_key(|group| (group.statement.key_columns.is_some(), group.statement.sql));
        for Group { statement, width, values } in groups {
            let summed = statement.key_columns.map(|keys| sum_by_key(values, *width, keys));
            batch::execute(conn, statement.sql, *width, summed.as_ref().unwrap_or(values)).await?;
        }
        Ok(())
    }

    pub(crate) fn touches(&self, statement: &'static Statement) -> bool {
        self.groups.iter().any(|group| std::ptr::eq(group.statement, statement))
    }

    fn group(&mut self, statement: &'static Statement, width: usize) -> &mut Group {
        let found = self.groups.iter().position(|group| std::ptr::eq(group.statement, statement));
        let index = found.unwrap_or_else(|| {
            self.groups.push(Group { statement, width, values: Vec::new() });
            self.groups.len() - 1
        });
        &mut self.groups[index]
    }
}

fn sum_by_key(values: &[Param], width: usize, keys: usize) -> Vec<Param> {
    let mut sums = BTreeMap::<&[Param], Vec<i64>>::new();
    for (key, deltas) in values.chunks(width).map(|row| row.split_at(keys)) {
        let totals = sums.entry(key).or_insert_with(|| vec![0; deltas.len()]);
        for (total, delta) in totals.iter_mut().zip(deltas) {
            if let Param::Int(Some(delta)) = delta {
                *total = total.saturating_add(*delta);
            }
        }
    }
    sums.into_iter()
        .flat_map(|(key, totals)| key.iter().cloned().chain(totals.into_iter().map(Param::from)))
        .collect()
}
