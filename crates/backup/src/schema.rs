//! The tables of a format, and the SQL that reads and writes each.
//!
//! They are read from the catalog of a new database of that format. So a table needs no listing here, other
//! programs' tables are left alone, and no name in a backup reaches a statement.

use errand_store::{Conn, Db, batch::Param, migrate};
use futures_util::{Stream, StreamExt};
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, Row as _, any::AnyRow};

use crate::{Error, Result, parts::Row};

pub(crate) const SECRETS: &str = "secrets";
/// Their rows stand for running processes, and mean nothing in another database.
const OF_PROCESSES: [&str; 3] = ["processes", "locks", "shares"];

pub(crate) struct Table {
    pub name: String,
    columns: Vec<Column>,
    /// The column whose ids the database generates.
    identity: Option<String>,
    refers_to: Vec<String>,
}

struct Column {
    name: String,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Integer,
    Text,
    Bytes,
}

/// Each comes after those that it refers to. Secrets come first, so that a wrong key shows at once.
pub(crate) async fn tables(format: i64) -> Result<Vec<Table>> {
    let mut model = Conn::connect("sqlite::memory:").await?;
    migrate::apply(&mut model, 0, format).await?;
    let listed: Vec<(String, i64)> = sqlx::query_as(
        "SELECT name, sql LIKE '%AUTOINCREMENT%' FROM sqlite_schema
         WHERE type = 'table' AND name NOT IN ('sqlite_sequence', 'errand_format') ORDER BY name <> $1, name",
    )
    .bind(SECRETS)
    .fetch_all(&mut model)
    .await?;
    let mut waiting = Vec::new();
    for (name, generates_ids) in listed {
        waiting.push(Table::describe(&mut model, name, generates_ids == 1).await?);
    }
    model.close().await?;

    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_free = |table: &Table| !waiting.iter().any(|other| table.refers_to.contains(&other.name));
        let next = waiting.iter().position(is_free);
        ordered
            .push(waiting.remove(
                next.ok_or_else(|| Error::in_table(&waiting[0].name, "its references form a loop"))?,
            ));
    }
    Ok(ordered)
}

/// On PostgreSQL, keeps everyone else from writing to them until the transaction ends.
pub(crate) async fn lock(db: &Db, tx: &mut Conn, tables: &[Table]) -> Result<()> {
    let names: Vec<_> = tables.iter().map(|table| table.name.as_str()).collect();
    if let Some(sql) = db.pick(None, Some(format!("LOCK TABLE {} IN EXCLUSIVE MODE", names.join(", ")))) {
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(tx).await?;
    }
    Ok(())
}

/// Sets a transaction up for reading or writing whole tables, however long that takes.
pub(crate) async fn take_time(db: &Db, tx: &mut Conn) -> Result<()> {
    const POSTGRES: &str =
        "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
        SET LOCAL lock_timeout = '30s'; SET LOCAL enable_seqscan = on";
    if let Some(sql) = db.pick(None, Some(POSTGRES)) {
        sqlx::raw_sql(sql).execute(tx).await?;
    }
    Ok(())
}

impl Table {
    async fn describe(model: &mut Conn, name: String, generates_ids: bool) -> Result<Self> {
        let query = sqlx::query_as("SELECT name, type, pk FROM pragma_table_info($1)");
        let found: Vec<(String, String, i64)> = query.bind(&name).fetch_all(&mut *model).await?;
        let query = sqlx::query_scalar(r#"SELECT "table" FROM pragma_foreign_key_list($1)"#);
        let refers_to = query.bind(&name).fetch_all(model).await?;

        let identity =
            found.iter().find(|(.., key)| generates_ids && *key == 1).map(|(name, ..)| name.clone());
        let column = |(column, kind, _): (String, String, i64)| match kind.as_str() {
            "BIGINT" | "INTEGER" => Ok(Column { name: column, kind: Kind::Integer }),
            "TEXT" => Ok(Column { name: column, kind: Kind::Text }),
            "BYTEA" => Ok(Column { name: column, kind: Kind::Bytes }),
            _ => Err(Error::in_table(&name, format!("a backup cannot hold the {kind} column {column}"))),
        };
        let columns = found.into_iter().map(column).collect::<Result<_>>()?;
        Ok(Self { name, columns, identity, refers_to })
    }

    pub fn is_of_processes(&self) -> bool {
        OF_PROCESSES.contains(&self.name.as_str())
    }

    pub fn column_names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.name.clone()).collect()
    }

    pub fn rows<'a>(
        &'a self,
        db: &Db,
        conn: &'a mut Conn,
    ) -> impl Stream<Item = Result<Row>> + Unpin + use<'a> {
        let read = |Column { name, kind }: &Column| match kind {
            Kind::Bytes => db.pick(
                format!("CASE WHEN {name} IS NOT NULL THEN lower(hex({name})) END"),
                format!("encode({name}, 'hex')"),
            ),
            _ => name.clone(),
        };
        let sql =
            format!("SELECT {} FROM {}", Vec::from_iter(self.columns.iter().map(read)).join(", "), self.name);
        let rows = sqlx::query(AssertSqlSafe(sql)).fetch(conn);
        rows.map(|row| {
            row.and_then(|row| self.decode(&row)).map_err(|cause| Error::in_table(&self.name, cause))
        })
    }

    fn decode(&self, row: &AnyRow) -> sqlx::Result<Row> {
        let cell = |(index, column): (usize, &Column)| match column.kind {
            Kind::Integer => row.try_get::<Option<i64>, _>(index).map(Value::from),
            Kind::Text | Kind::Bytes => row.try_get::<Option<String>, _>(index).map(Value::from),
        };
        self.columns.iter().enumerate().map(cell).collect()
    }

    pub async fn insert(&self, db: &Db, tx: &mut Conn, rows: Vec<Row>) -> Result<()> {
        let written = |(n, column): (usize, &Column)| match column.kind {
            Kind::Bytes => db.pick(format!("unhex(column{n})"), format!("decode(column{n}, 'hex')")),
            _ => format!("column{n}"),
        };
        let sql = format!(
            "INSERT INTO {} ({}) {} SELECT {} FROM (VALUES {{rows}}) AS v",
            self.name,
            self.column_names().join(", "),
            db.pick("", "OVERRIDING SYSTEM VALUE"),
            Vec::from_iter((1..).zip(&self.columns).map(written)).join(", ")
        );
        let mut values = Vec::with_capacity(rows.len() * self.columns.len());
        for row in rows {
            if row.len() != self.columns.len() {
                return Err(Error::in_table(&self.name, format!("a row has {} values", row.len())));
            }
            for (cell, column) in row.into_iter().zip(&self.columns) {
                values.push(column.encode(db, cell).map_err(|cause| Error::in_table(&self.name, cause))?);
            }
        }
        let inserted = errand_store::batch::execute(tx, &sql, self.columns.len(), &values).await;
        inserted.map_err(|cause| Error::in_table(&self.name, cause))
    }

    /// The highest id that the database has generated for it.
    pub async fn last_id(&self, db: &Db, conn: &mut Conn) -> Result<Option<i64>> {
        let Some(column) = &self.identity else { return Ok(None) };
        let sql = db.pick(
            format!("SELECT MAX(seq) FROM sqlite_sequence WHERE name = '{}'", self.name),
            format!("SELECT pg_sequence_last_value(pg_get_serial_sequence('{}', '{column}'))", self.name),
        );
        let last: Option<i64> = sqlx::query_scalar(AssertSqlSafe(sql)).fetch_one(conn).await?;
        Ok(last.filter(|&last| last > 0))
    }

    pub async fn set_last_id(&self, db: &Db, tx: &mut Conn, last: Option<i64>) -> Result<()> {
        let (Some(column), Some(last), table) = (&self.identity, last, &self.name) else { return Ok(()) };
        let sql = db.pick(
            format!("INSERT INTO sqlite_sequence (name, seq) VALUES ('{table}', {last})"),
            format!("SELECT setval(pg_get_serial_sequence('{table}', '{column}'), {last})"),
        );
        sqlx::raw_sql(AssertSqlSafe(sql)).execute(tx).await?;
        Ok(())
    }
}

impl Column {
    fn encode(&self, db: &Db, cell: Value) -> Result<Param, String> {
        match (self.kind, cell) {
            (Kind::Integer, Value::Null) => Ok(Param::Int(None)),
            (Kind::Integer, Value::Number(number)) if number.is_i64() => Ok(Param::Int(number.as_i64())),
            (_, Value::Null) => Ok(Param::Text(None)),
            (Kind::Text, Value::String(text)) if db.pick(false, true) && text.contains('\0') => Err(format!(
                "a text in the column {} has a NUL character, which PostgreSQL cannot store; remove it at the source",
                self.name
            )),
            (Kind::Text | Kind::Bytes, Value::String(text)) => Ok(Param::Text(Some(text.into()))),
            _ => Err(format!("a value in the column {} has the wrong type", self.name)),
        }
    }
}
