//! Content that has outlived its period. The delivery's row stays: frequency caps count it, its id keeps it from
//! being sent twice, and the links in the message lead to it.

use errand_store::{
    Conn, Result,
    batch::{self, Param},
    params,
};

use crate::{Content, desk::table};

/// Drops the content of those at these places that are not on their way. Returns their places.
pub async fn expire(tx: &mut Conn, places: &[Param]) -> Result<Vec<i64>> {
    let sql = r#"SELECT seq, content FROM deliveries WHERE seq IN ({list}) AND content LIKE '%"tracked":%'"#;
    let tracking: Vec<(i64, String)> = batch::fetch(tx, sql, &[], 1, places).await?;
    let sql = "UPDATE deliveries SET content = NULL, kept_links = '[]' WHERE seq IN ({list}) AND due IS NULL RETURNING seq";
    let expired: Vec<(i64,)> = batch::fetch(tx, sql, &[], 1, places).await?;

    let mut links = Vec::new();
    for (place, content) in tracking {
        links.extend(params![
            place,
            serde_json::to_string(&serde_json::from_str::<Content>(&content)?.tracked)?
        ]);
    }
    let sql = "UPDATE deliveries SET kept_links = v.column2 FROM (VALUES {rows}) AS v WHERE seq = v.column1 AND content IS NULL";
    batch::execute(tx, sql, 2, &links).await?;
    table::touch(tx, 0).await?;
    Ok(expired.into_iter().map(|(place,)| place).collect())
}

/// Where its tracked links lead, if its content has expired.
pub(crate) async fn kept_links(conn: &mut Conn, id: &str) -> Result<Option<Vec<String>>> {
    let query =
        sqlx::query_scalar("SELECT kept_links FROM deliveries WHERE id = $1 AND kept_links IS NOT NULL");
    let json: Option<String> = query.bind(id).fetch_optional(conn).await?;
    Ok(json.as_deref().map(serde_json::from_str).transpose()?)
}
