//! A catalog's items. Braze queues the routes for several; here they too have committed by their answer.

use std::collections::HashSet;

use axum::{
    extract::State,
    http::{HeaderName, header},
};
use errand_access::Scope::{CatalogsRead as Read, CatalogsWrite as Write};
use errand_catalogs::{
    browse::{ItemQuery, ShownItem},
    feed::Mode,
};
use errand_store::Error;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    catalogs::{Refused, Result},
    frame::{Done, Fault, Message},
    identifier::Id,
};
use crate::{
    App,
    http::{Accepted, Created, Json, Path, Query, Routes},
};

const PAGE: usize = 50;
const MOST: usize = 1000;

pub(super) fn routes(routes: &mut Routes) {
    let (all, one) = ("/catalogs/{name}/items", "/catalogs/{name}/items/{id}");
    routes.get(all, Read, "List items, 50 at a time", braze_list_items);
    routes.post_unaudited(all, Write, "Create items", braze_create_items);
    routes.put_unaudited(all, Write, "Replace or create items", braze_replace_items);
    routes.patch_unaudited(all, Write, "Change items", braze_edit_items);
    routes.delete(all, Write, "Delete items", braze_delete_items);
    routes.get(one, Read, "Read one item", braze_get_item);
    routes.post_unaudited(one, Write, "Create one item", braze_create_item);
    routes.put_unaudited(one, Write, "Replace or create one item", braze_replace_item);
    routes.patch_unaudited(one, Write, "Change one item", braze_edit_item);
    routes.delete(one, Write, "Delete one item", braze_delete_item);
}

type Item = Map<String, Value>;
type Address = Path<(String, String)>;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "BrazeItemPage")]
struct Found {
    message: Message,
    items: Vec<Item>,
}

impl Found {
    fn of(items: impl IntoIterator<Item = ShownItem>) -> Json<Self> {
        let flat = |ShownItem { id, values, .. }| {
            let others = values.into_iter().filter(|(name, _)| name != "id");
            [("id".to_owned(), Value::from(id))].into_iter().chain(others).collect()
        };
        Json(Self { message: Message::Success, items: items.into_iter().map(flat).collect() })
    }
}

#[derive(Deserialize, JsonSchema)]
struct Paging {
    /// From the `Link` header of the page before.
    cursor: Option<String>,
}

async fn braze_list_items(
    State(app): State<App>,
    Path(name): Path<String>,
    Query(Paging { cursor }): Query<Paging>,
) -> Result<(Option<[(HeaderName, String); 1]>, Json<Found>)> {
    let cursor = cursor.as_deref().map(str::parse).transpose();
    let cursor =
        cursor.map_err(|_| Refused::Known("invalid-cursor", "take it from the Link header".into()))?;
    let page = app.engine.catalogs.items(&name, ItemQuery::default(), cursor, PAGE).await?;
    let link = |next| [(header::LINK, format!("</catalogs/{name}/items?cursor={next}>; rel=\"next\""))];
    Ok((page.next_cursor.map(link), Found::of(page.items)))
}

fn no_item(id: &str) -> Refused {
    Refused::Known("item-not-found", format!("there is no item {id:?}"))
}

async fn braze_get_item(State(app): State<App>, Path((name, id)): Address) -> Result<Json<Found>> {
    match app.engine.catalogs.item(&name, &id).await {
        Err(Error::NotFound(_)) if app.engine.catalogs.columns(&name).await.is_ok() => Err(no_item(&id)),
        found => Ok(Found::of([found?])),
    }
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "BrazeItems")]
struct Items {
    /// Each has an `id`, unless the address does.
    items: Vec<Item>,
}

impl Items {
    fn by_id(self) -> Result<Vec<(String, Item)>> {
        if self.items.len() > MOST {
            return Err(Refused::Known("request-includes-too-many-items", format!("at most {MOST} items")));
        }
        let mut seen = HashSet::new();
        let split = |(index, mut item): (usize, Item)| {
            let id = item.shift_remove("id").and_then(|id| Id::deserialize(id).ok()).map(String::from);
            match id {
                None => {
                    Err(Refused::Known("items-missing-ids", format!("the item at index {index} has no id")))
                }
                Some(id) if !seen.insert(id.clone()) => {
                    Err(Refused::Known("ids-not-unique", format!("two items have the id {id:?}")))
                }
                Some(id) => Ok((id, item)),
            }
        };
        self.items.into_iter().enumerate().map(split).collect()
    }

    async fn write(self, app: &App, name: &str, mode: Mode) -> Result<Accepted<Done>> {
        let items = self.by_id()?;
        let ids: Vec<_> = items.iter().map(|(id, _)| id.clone()).collect();
        let missing = app.working_on(app.engine.catalogs.write_items(name, mode, items).await??);
        let errors = ids.iter().enumerate().filter(|(_, id)| missing.contains(id));
        let errors =
            errors.map(|(index, _)| Fault { reason: "item-not-found".into(), input_array: "items", index });
        Ok(Accepted(Done { errors: errors.collect(), ..Done::default() }))
    }

    async fn write_one(self, app: &App, (name, id): (String, String), mode: Mode) -> Result<Done> {
        let Ok([item]) = <[_; 1]>::try_from(self.items) else {
            return Err(Refused::Known("item-array-invalid", "give exactly one item".into()));
        };
        if item.get("id").is_some_and(|own| *own != id) {
            return Err(Refused::Known("id-in-body", "the id goes in the address, not in the item".into()));
        }
        let item = item.into_iter().filter(|(name, _)| name != "id").collect();
        let missing = app.working_on(app.engine.catalogs.write_items(&name, mode, vec![(id, item)]).await??);
        missing.first().map_or(Ok(Done::default()), |id| Err(no_item(id)))
    }
}

/// Braze has no error for an item that exists, so a request that is sent again must pass.
async fn braze_create_items(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(items): Json<Items>,
) -> Result<Accepted<Done>> {
    items.write(&app, &name, Mode::Replace).await
}

async fn braze_replace_items(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(items): Json<Items>,
) -> Result<Accepted<Done>> {
    items.write(&app, &name, Mode::Replace).await
}

async fn braze_edit_items(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(items): Json<Items>,
) -> Result<Accepted<Done>> {
    items.write(&app, &name, Mode::Update).await
}

async fn braze_delete_items(
    State(app): State<App>,
    Path(name): Path<String>,
    Json(items): Json<Items>,
) -> Result<Accepted<Done>> {
    let items = items.by_id()?;
    let ids: Vec<_> = items.iter().map(|(id, _)| id.as_str()).collect();
    app.engine.catalogs.delete_items(&name, &ids).await?;
    Ok(Accepted(Done::default()))
}

async fn braze_create_item(
    State(app): State<App>,
    Path(address): Address,
    Json(items): Json<Items>,
) -> Result<Created<Done>> {
    items.write_one(&app, address, Mode::Create).await.map(Created)
}

async fn braze_replace_item(
    State(app): State<App>,
    Path(address): Address,
    Json(items): Json<Items>,
) -> Result<Json<Done>> {
    items.write_one(&app, address, Mode::Replace).await.map(Json)
}

async fn braze_edit_item(
    State(app): State<App>,
    Path(address): Address,
    Json(items): Json<Items>,
) -> Result<Json<Done>> {
    items.write_one(&app, address, Mode::Update).await.map(Json)
}

async fn braze_delete_item(State(app): State<App>, Path((name, id)): Address) -> Result<Json<Done>> {
    match app.engine.catalogs.delete_items(&name, &[&id]).await? {
        0 => Err(no_item(&id)),
        _ => Ok(Json(Done::default())),
    }
}
