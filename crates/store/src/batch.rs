//! Statements over many rows at once.
//!
//! The SQL has `?` for each fixed value, and after those one `{rows}`, which becomes
//! `(?,?),(?,?)`, or one `{list}`, which becomes `?,?`. PostgreSQL binds, plans and compiles each value by itself, so
//! there `VALUES {rows}` becomes an array for each column.

use std::{fmt::Write, sync::Arc};

use sqlx::{
    Arguments, AssertSqlSafe, FromRow,
    any::{AnyArguments, AnyRow},
};

use crate::{Conn, Result};

/// Rows in one statement. Shorter runs go in powers of two, which keeps the cache of prepared
/// statements small.
const MOST_ROWS: usize = 256;
const ROWS: &str = "VALUES {rows}";
const FEWEST_IN_ARRAYS: usize = 4;
const MOST_IN_ARRAYS: usize = 4096;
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
    for statement in statements(is_postgres(conn), sql, &[], width, values) {
        let (sql, arguments) = statement?;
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
    for statement in statements(is_postgres(conn), sql, fixed, width, values) {
        let (sql, arguments) = statement?;
        rows.extend(sqlx::query_as_with(sql, arguments).fetch_all(&mut *conn).await?);
    }
    Ok(rows)
}

/// Like [`fetch`] over a `{list}`, for rows that are read by their columns' names.
pub async fn fetch_rows(conn: &mut Conn, sql: &str, list: &[Param]) -> Result<Vec<AnyRow>> {
    let mut rows = Vec::new();
    for statement in statements(is_postgres(conn), sql, &[], 1, list) {
        let (sql, arguments) = statement?;
        rows.extend(sqlx::query_with(sql, arguments).fetch_all(&mut *conn).await?);
    }
    Ok(rows)
}

fn is_postgres(conn: &Conn) -> bool {
    conn.backend_name() == "PostgreSQL"
}

fn statements<'a>(
    is_postgres: bool,
    sql: &'a str,
    fixed: &'a [Param],
    width: usize,
    mut values: &'a [Param],
) -> impl Iterator<Item = Result<(AssertSqlSafe<String>, AnyArguments)>> + 'a {
    std::iter::from_fn(move || {
        let (sql, arguments) =
            if is_postgres && values.len() >= FEWEST_IN_ARRAYS * width && sql.contains(ROWS) {
                let chunk = values.split_off(..width * rows_that_fit(values, width, MOST_IN_ARRAYS))?;
                let (select, arrays) = as_arrays(chunk, width);
                (sql.replace(ROWS, &select), Param::arguments(fixed.iter().chain(&arrays)))
            } else {
                let rows = 1 << rows_that_fit(values, width, MOST_ROWS).checked_ilog2()?;
                let chunk = values.split_off(..width * rows)?;
                let row = format!("({}),", vec!["?"; width].join(","));
                let sql = sql
                    .replace("{rows}", row.repeat(rows).trim_end_matches(','))
                    .replace("{list}", "?,".repeat(chunk.len()).trim_end_matches(','));
                (sql, Param::arguments(fixed.iter().chain(chunk)))
            };
        // SQLite takes `$n` too, but finds each by name, in time that grows with their number.
        let sql = AssertSqlSafe(if is_postgres { numbered(&sql) } else { sql });
        Some(arguments.map(|arguments| (sql, arguments)))
    })
}

fn rows_that_fit(values: &[Param], width: usize, most: usize) -> usize {
    let bytes = |row: &[Param]| {
        row.iter()
            .map(|value| if let Param::Text(Some(text)) = value { text.len() } else { 0 })
            .sum::<usize>()
    };
    let sizes_before =
        values.chunks(width).take(most).scan(0, |sum, row| Some(std::mem::replace(sum, *sum + bytes(row))));
    sizes_before.take_while(|&sum| sum < MOST_BYTES).count()
}

/// A query that gives these rows, with the columns named as `VALUES` names them, and its values. The driver that serves
/// both engines binds no arrays, so they go as text.
fn as_arrays(values: &[Param], width: usize) -> (String, Vec<Param>) {
    let column = |index: usize| {
        let (mut literal, mut kind) = (String::from("{"), "BIGINT");
        for value in values[index..].iter().step_by(width) {
            if matches!(value, Param::Text(_)) {
                kind = "TEXT";
            }
            match value {
                Param::Int(None) | Param::Text(None) => literal += "NULL",
                Param::Int(Some(number)) => _ = write!(literal, "{number}"),
                Param::Text(Some(text)) => quote(text, &mut literal),
            }
            literal.push(',');
        }
        literal.pop();
        literal.push('}');
        (format!("unnest(CAST(? AS {kind}[])) AS column{}", index + 1), Param::Text(Some(literal.into())))
    };
    let (columns, arrays): (Vec<_>, Vec<_>) = (0..width).map(column).unzip();
    (format!("SELECT {}", columns.join(", ")), arrays)
}

fn quote(text: &str, literal: &mut String) {
    let mut written = 0;
    literal.push('"');
    for (at, _) in text.bytes().enumerate().filter(|(_, byte)| matches!(byte, b'"' | b'\\')) {
        literal.push_str(&text[written..at]);
        literal.push('\\');
        written = at;
    }
    literal.push_str(&text[written..]);
    literal.push('"');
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
