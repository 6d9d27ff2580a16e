//! Cases that name a person but carry no subject, as typed and imported ones do. Only reading them finds those.

use errand_people::Marks;
use errand_runs::agent::strings;
use errand_store::{Conn, Result, Spec};
use serde_json::Value;

use crate::{Id, TestSetSpec, import::is_external_id};

const PAGE: i64 = 500;

#[derive(Default)]
pub(crate) struct Mentions {
    /// Each stored case's id.
    pub stored: Vec<Id>,
    /// A test, and a case's place in it.
    pub tried: Vec<(Id, i64)>,
    pub typed: Vec<Typed>,
}

/// A version of a set that has such cases.
pub(crate) struct Typed {
    pub set: String,
    pub version: i64,
    pub theirs: Vec<Value>,
}

impl Mentions {
    pub async fn find(conn: &mut Conn, marks: &Marks) -> Result<Self> {
        let mut found = Self::default();
        let sql = "SELECT id, $2, body FROM test_cases WHERE id > $1 ORDER BY id LIMIT $3";
        found.stored = matching(conn, sql, marks).await?.into_iter().map(|(id, _)| id).collect();
        let sql = "SELECT test, place, body FROM test_results WHERE (test, place) > ($1, $2) AND side + 0 = 0
                   ORDER BY test, place LIMIT $3";
        found.tried = matching(conn, sql, marks).await?;

        let sql = "SELECT name, version, body FROM definition_versions WHERE kind = $1 AND (name, version) > ($2, $3)
                   ORDER BY name, version LIMIT 1";
        let mut last = (String::new(), 0_i64);
        while let query = sqlx::query_as::<_, (String, i64, String)>(sql).bind(TestSetSpec::KIND)
            && let Some((set, version, body)) =
                query.bind(last.0).bind(last.1).fetch_optional(&mut *conn).await?
        {
            let theirs = take_cases(&mut serde_json::from_str(&body)?, marks);
            if !theirs.is_empty() {
                found.typed.push(Typed { set: set.clone(), version, theirs });
            }
            last = (set, version);
        }
        Ok(found)
    }
}

/// Takes the cases about these people out of a set's body.
pub(crate) fn take_cases(set: &mut Value, marks: &Marks) -> Vec<Value> {
    let cases = set.get_mut("cases").and_then(Value::as_array_mut);
    cases.map(|cases| cases.extract_if(.., |case| is_about(case, marks)).collect()).unwrap_or_default()
}

/// `sql` gives a page of cases, each after its two keys.
async fn matching(conn: &mut Conn, sql: &'static str, marks: &Marks) -> Result<Vec<(Id, i64)>> {
    let (mut found, mut last) = (Vec::new(), (0_i64, 0_i64));
    loop {
        let page: Vec<(i64, i64, String)> =
            sqlx::query_as(sql).bind(last.0).bind(last.1).bind(PAGE).fetch_all(&mut *conn).await?;
        if page.is_empty() {
            return Ok(found);
        }
        for (id, place, body) in page {
            last = (id, place);
            found.extend(is_about(&serde_json::from_str(&body)?, marks).then_some((Id(id), place)));
        }
    }
}

fn is_about(case: &Value, marks: &Marks) -> bool {
    let inputs = case["input"].as_object().into_iter().flatten().filter(|(name, _)| is_external_id(name));
    let mut ids = inputs.map(|(_, value)| value).chain([&case["user"], &case["about"]]);
    ids.any(|id| match id {
        Value::String(id) => marks.has_name(id),
        Value::Number(id) => marks.has_name(&id.to_string()),
        _ => false,
    }) || strings(case).iter().any(|(_, text)| marks.is_addressed_in(text))
}
