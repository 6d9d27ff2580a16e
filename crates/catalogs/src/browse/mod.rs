//! Looking at catalogs: what each holds, and pages of its items.

mod orders;
mod scan;
mod select;

use std::{collections::HashMap, num::ParseIntError, str::FromStr, sync::Arc};

use errand_filter::Filter;
use errand_runs::log::RunId;
use errand_store::{Conn, Error, Result, Spec, definitions};
use errand_tabular::Kind;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::select::{Selected, Wanted};
pub(crate) use self::{orders::Orders, scan::View};
use crate::{
    Catalog, CatalogSpec, Catalogs,
    fields::{CellState, FieldStatus, Outlook, Sheet},
    places::{Place, Span},
    rows::Row,
};

const MOST_WORDS: usize = 32;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Catalog")]
pub struct Overview {
    pub name: String,
    pub description: Option<String>,
    pub items: u64,
    /// The columns that make an item's id. With none, items are matched by their content.
    pub key: Vec<String>,
    pub columns: Vec<CatalogColumn>,
    pub fields: Vec<FieldStatus>,
}

#[derive(Serialize, JsonSchema)]
pub struct CatalogColumn {
    pub name: String,
    pub kind: Kind,
    pub key: bool,
    /// The attached field that fills it.
    pub field: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Item")]
pub struct ShownItem {
    pub id: String,
    pub values: Map<String, Value>,
    /// For the columns that a field fills, and those with a hand edit.
    pub cells: IndexMap<String, ItemCell>,
}

#[derive(Serialize, JsonSchema)]
pub struct ItemCell {
    pub state: CellState,
    /// Why it is skipped, empty or outdated, or why its run failed.
    pub reason: Option<String>,
    pub run: Option<RunId>,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct ItemQuery {
    /// Words that must each be in some column, in any letter case.
    pub search: Option<String>,
    /// Such as `price < 20 and status = active`.
    pub filter: Option<String>,
    /// A column. Blanks come last.
    pub sort: Option<String>,
    #[serde(default)]
    pub descending: bool,
    /// With `state`: only items whose cell in this field has that state.
    pub field: Option<String>,
    pub state: Option<CellState>,
    /// How many items to pass over.
    #[serde(default)]
    pub offset: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct ItemPage {
    pub items: Vec<ShownItem>,
    /// How many items the whole result has.
    pub total: u64,
    /// Whether a large catalog has changed since it was searched, filtered or sorted. The values are current, and
    /// a new order is on its way.
    pub stale: bool,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// The place of the next item, and how many came before it.
#[derive(Clone, Copy)]
pub struct Cursor {
    next: Place,
    before: u32,
}

impl FromStr for Cursor {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (next, before) = text.split_once('-').unwrap_or_default();
        Ok(Self { next: next.parse()?, before: before.parse()? })
    }
}

impl Cursor {
    /// Items may have come or gone since, above all those that the caller has just dealt with.
    fn find_in(self, places: &[Place], is_sorted: bool) -> usize {
        if !is_sorted {
            return places.partition_point(|&place| place < self.next);
        }
        places.iter().position(|&place| place == self.next).unwrap_or(self.before as usize)
    }
}

impl Catalogs {
    /// In the order of their names.
    pub async fn names(&self) -> Result<Vec<String>> {
        let heads = definitions::list(&mut *self.db.reader().acquire().await?).await?;
        let is_live = |head: &definitions::Head| {
            head.key.kind == CatalogSpec::KIND
                && head.published.is_some()
                && head.state != definitions::State::Archived
        };
        Ok(heads.into_iter().filter(is_live).map(|head| head.key.name).collect())
    }

    pub async fn has_import(&self, name: &str) -> Result<bool> {
        Ok(Catalog::open(&mut *self.db.reader().acquire().await?, name).await?.import != 0)
    }

    pub async fn overview(&self, name: &str) -> Result<Overview> {
        let conn = &mut *self.db.reader().acquire().await?;
        let description = CatalogSpec::require(conn, name).await?.description;
        let sheet = self.sheet(conn, name).await?;
        let catalog = &sheet.catalog;
        let (columns, mut fields) = (catalog.described(), Vec::new());
        for field in 0..catalog.fields.len() {
            fields.push(sheet.status(conn, field).await?);
        }
        let (items, key) = (catalog.contents.items, catalog.key_names());
        Ok(Overview { name: name.to_owned(), description, items, key, columns, fields })
    }

    pub async fn item(&self, name: &str, id: &str) -> Result<ShownItem> {
        let conn = &mut *self.db.reader().acquire().await?;
        let sheet = self.sheet(conn, name).await?;
        Ok(sheet.show(sheet.catalog.row(conn, id).await?))
    }

    pub async fn items(
        &self,
        name: &str,
        query: ItemQuery,
        cursor: Option<Cursor>,
        limit: usize,
    ) -> Result<ItemPage> {
        let sheet = self.sheet(&mut *self.db.reader().acquire().await?, name).await?;
        let (catalog, offset) = (&sheet.catalog, query.offset as usize);
        let Some(view) = view(&sheet, query)? else {
            let conn = &mut *self.db.reader().acquire().await?;
            let mut after = cursor.map_or(0, |cursor| cursor.next.saturating_sub(1));
            if offset > 0 {
                after = catalog.reach(conn, after, offset).await?;
            }
            let last = catalog.reach(conn, after, limit).await?;
            let items =
                catalog.rows(conn, Span::Between(after, last)).await?.into_iter().map(|row| sheet.show(row));
            let items = items.collect();
            let has_more = catalog.reach(conn, last, 1).await? <= catalog.contents.places;
            let next_cursor = has_more.then(|| format!("{}-0", last + 1));
            return Ok(ItemPage { items, total: catalog.contents.items, stale: false, next_cursor });
        };

        let is_sorted = view.sort.is_some();
        let order = self.orders.get(catalog, view, "the request").await?;
        let start = (cursor.map_or(0, |cursor| cursor.find_in(&order.places, is_sorted)) + offset)
            .min(order.places.len());
        let end = (start + limit).min(order.places.len());
        let places = &order.places[start..end];
        let rows = catalog.rows(&mut *self.db.reader().acquire().await?, Span::Only(places)).await?;
        let mut rows: HashMap<Place, Row> = rows.into_iter().map(|row| (row.imported.place, row)).collect();
        Ok(ItemPage {
            items: places.iter().filter_map(|place| rows.remove(place)).map(|row| sheet.show(row)).collect(),
            total: order.places.len() as u64,
            stale: order.stale,
            next_cursor: (end < order.places.len()).then(|| format!("{}-{}", order.places[end], end)),
        })
    }

    pub(crate) async fn sheet(&self, conn: &mut Conn, name: &str) -> Result<Sheet> {
        let catalog = Catalog::open(conn, name).await?;
        Sheet::load(conn, &self.runner, Arc::new(catalog)).await
    }
}

/// `None` for every item in the catalog's own order.
fn view(sheet: &Sheet, query: ItemQuery) -> Result<Option<View>> {
    let ItemQuery { search, filter, sort, descending, field, state, offset: _ } = query;
    let words: Vec<_> = search.unwrap_or_default().split_whitespace().map(str::to_lowercase).collect();
    if words.len() > MOST_WORDS {
        return Err(Error::Invalid(format!("search: at most {MOST_WORDS} words")));
    }
    let filter = filter.filter(|text| !text.trim().is_empty()).map(|text| text.parse::<Filter>());
    let filter = filter.transpose().map_err(|fault| Error::Invalid(format!("filter: {fault}")))?;
    let state = match (field, state) {
        (Some(field), Some(state)) => Some((sheet.outlook(sheet.catalog.field(&field)?), state)),
        (None, None) => None,
        _ => return Err(Error::Invalid("give `field` and `state` together".into())),
    };
    if descending && sort.is_none() {
        return Err(Error::Invalid("`descending` needs a column in `sort`".into()));
    }
    let is_plain = words.is_empty() && filter.is_none() && state.is_none() && sort.is_none();
    Ok((!is_plain).then_some(View { words, filter, state, sort, descending, most: None }))
}

impl Sheet {
    pub(crate) fn show(&self, row: Row) -> ShownItem {
        let catalog = &self.catalog;
        let cell = |(index, name): (usize, &str)| {
            let cell = if row.is_edited(catalog, index) {
                ItemCell { state: CellState::Edited, reason: None, run: None }
            } else {
                let outlook: Outlook = self.outlook(catalog.filler(index)?);
                let cell = row.cells[outlook.field].as_ref();
                let (state, reason) = outlook.standing(cell);
                ItemCell { state, reason: reason.map(str::to_owned), run: cell.and_then(|cell| cell.run()) }
            };
            Some((name.to_owned(), cell))
        };
        let cells = catalog.column_names().into_iter().enumerate().filter_map(cell).collect();
        let item = row.into_item(catalog, None);
        ShownItem { values: catalog.values(&item), id: item.key, cells }
    }
}
