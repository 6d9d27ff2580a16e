//! Statements over many rows at once.
//!
//! The SQL has `?` for each fixed value, and after those one `{rows}`, which becomes
//! `(?,?),(?,?)`, or one `{list}`, which becomes `?,?`.

use std::{fmt::Write, sync::Arc};

use sqlx::{
    Arguments, AssertSqlSafe, FromRow,
    any::{AnyArguments, AnyRow},
};

use crate::{Conn, Result};

/// Rows in one statement. Shorter runs go in powers of two, which keeps the cache of prepared
/// statements small.
const MOST_ROWS: usize = 256;
/// The driver copies a statement's values twice, so long texts go in fewer rows at a time.
const MOST_BYTES: usize = 500_000;

/// A bound value. PostgreSQL needs to know the type of a null too.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Param {
    Int(Option<i64>),
    /// Shared, since a group commit keeps each job's own writes for another try.
    Text(Option<Arc<String>>),
}

impl Param {
    pub fn arguments<'a>(values: impl IntoIterator<Item = &'a Self>) -> Result<AnyArguments> {
        let (values, mut arguments) = (values.into_iter(), AnyArguments::default());
        arguments.reserve(values.size_hint().0, 0);
        for value in values {
            match value {
                Self::Int(n) => arguments.add(*n),
                Self::Text(text) => arguments.add(text.as_deref().map(String::as_str)),
            }
            .map_err(sqlx::Error::Encode)?;
        }
        Ok(arguments)
    }
}

macro_rules! params_from {
    ($($source:ty => |$value:ident| $param:expr;)*) => {$(
        impl From<$source> for Param {
            fn from($value: $source) -> Self {
                $param
            }
        }
    )*};
}

params_from! {
    i64 => |n| Self::Int(Some(n));
    u64 => |n| Self::Int(Some(i64::try_from(n).unwrap_or(i64::MAX)));
    bool => |yes| Self::Int(Some(yes.into()));
    Option<i64> => |n| Self::Int(n);
    &str => |text| Some(text).into();
    String => |text| Some(text).into();
    Option<&str> => |text| text.map(str::to_owned).into();
    // PostgreSQL refuses a NUL in text. Users' data is stored as JSON, which escapes it.
    Option<String> => |text| Self::Text(text.map(|t| Arc::new(if t.contains('\0') { t.replace('\0', "") } else { t })));
}

/// An array of [`Param`]s.
#[macro_export]
macro_rules! params {
    ($($value:expr),* $(,)?) => { [$($crate::batch::Param::from($value)),*] };
}

/// Runs `sql` for `values`, which are rows of `width` laid end to end.
pub async fn execute(conn: &mut Conn, sql: &str, width: usize, values: &[Param]) -> Result<()> {
    for chunk in chunks(values, width) {
        let (sql, arguments) = expand(conn, sql, &[], width, chunk)?;
        sqlx::query_with(sql, arguments).execute(&mut *conn).await?;
    }
    Ok(())
}

/// Like [`execute`], with `fixed` values first, and returns the rows in no particular order.
pub async fn fetch<T>(
    conn: &mut Conn,
    sql: &str,
    fixed: &[Param],
    width: usize,
    values: &[Param],
) -> Result<Vec<T>>
where
    T: for<'r> FromRow<'r, AnyRow> + Send + Unpin,
{
    let mut rows = Vec::new();
    for chunk in chunks(values, width) {
        let (sql, arguments) = expand(conn, sql, fixed, width, chunk)?;
        rows.extend(sqlx::query_as_with(sql, arguments).fetch_all(&mut *conn).await?);
    }
    Ok(rows)
}

/// Like [`fetch`] over a `{list}`, for rows that are read by their columns' names.
pub async fn fetch_rows(conn: &mut Conn, sql: &str, list: &[Param]) -> Result<Vec<AnyRow>> {
    let mut rows = Vec::new();
    for chunk in chunks(list, 1) {
        let (sql, arguments) = expand(conn, sql, &[], 1, chunk)?;
        rows.extend(sqlx::query_with(sql, arguments).fetch_all(&mut *conn).await?);
    }
    Ok(rows)
}

fn chunks(mut values: &[Param], width: usize) -> impl Iterator<Item = &[Param]> {
    std::iter::from_fn(move || {
        let bytes = |row: &[Param]| {
            row.iter()
                .map(|value| if let Param::Text(Some(text)) = value { text.len() } else { 0 })
                .sum::<usize>()
        };
        let sizes_before = values
            .chunks(width)
            .take(MOST_ROWS)
            .scan(0, |sum, row| Some(std::mem::replace(sum, *sum + bytes(row))));
        let rows = sizes_before.take_while(|&sum| sum < MOST_BYTES).count();
        values.split_off(..width << rows.checked_ilog2()?)
    })
}

fn expand(
    conn: &Conn,
    sql: &str,
    fixed: &[Param],
    width: usize,
    values: &[Param],
) -> Result<(AssertSqlSafe<String>, AnyArguments)> {
    let row = format!("({}),", vec!["?"; width].join(","));
    let mut sql = sql
        .replace("{rows}", row.repeat(values.len() / width).trim_end_matches(','))
        .replace("{list}", "?,".repeat(values.len()).trim_end_matches(','));
    // SQLite takes `$n` too, but finds each by name, in time that grows with their number.
    if conn.backend_name() == "PostgreSQL" {
        sql = numbered(&sql);
    }

    Ok((AssertSqlSafe(sql), Param::arguments(fixed.iter().chain(values))?))
}

fn numbered(sql: &str) -> String {
    let mut out = String::with_capacity(sql.len() * 3);
    for (n, piece) in sql.split('?').enumerate() {
        if n > 0 {
            let _ = write!(out, "${n}");
        }
        out.push_str(piece);
    }
    out
}
