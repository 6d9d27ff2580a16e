//! Works out which items a search, a filter and a sort give, by reading them all.

use std::{cmp::Ordering, collections::VecDeque, sync::Arc};

use errand_filter::{Filter, Now};
use errand_runs::WorkspaceSpec;
use errand_store::{Db, Error, Result};
use serde::Serialize;
use serde_json::Value;

use crate::{
    Catalog,
    fields::{CellState, Outlook},
    places::{Place, Span},
    rows::{Depth, Fetched, Item},
    sieve::Sieve,
};

/// Chunks that are being parsed while the next is read.
const IN_HAND: usize = 3;
/// Texts are sorted by this many characters, which bounds a sort's memory.
const RANKED_CHARS: usize = 200;

#[derive(Default, Serialize)]
pub(crate) struct View {
    /// In lower case. Each must be in some column.
    pub words: Vec<String>,
    pub filter: Option<Filter>,
    /// Only items whose cell in a field has this state.
    pub state: Option<(Outlook, CellState)>,
    pub sort: Option<String>,
    pub descending: bool,
    pub most: Option<usize>,
}

/// Numbers come before texts, and blanks last either way.
enum Rank {
    Number(f64),
    Text(Box<str>),
    Blank,
}

impl Rank {
    fn of(value: Value) -> Self {
        let text = match value {
            Value::Null => return Self::Blank,
            Value::Number(number) => return Self::Number(number.as_f64().unwrap_or_default()),
            Value::String(text) => text,
            other => other.to_string(),
        };
        let end = text.char_indices().nth(RANKED_CHARS).map_or(text.len(), |(end, _)| end);
        Self::Text(text[..end].trim_start().to_lowercase().into())
    }

    fn compare(&self, other: &Self, descending: bool) -> Ordering {
        let ascending = match (self, other) {
            (Self::Blank, _) | (_, Self::Blank) => {
                return matches!(self, Self::Blank).cmp(&matches!(other, Self::Blank));
            }
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Number(_), Self::Text(_)) => Ordering::Less,
            (Self::Text(_), Self::Number(_)) => Ordering::Greater,
        };
        if descending { ascending.reverse() } else { ascending }
    }
}

struct Scan {
    catalog: Arc<Catalog>,
    view: Arc<View>,
    sort: Option<usize>,
    now: Now,
}

/// `asker` names the view in errors.
pub(super) async fn scan(db: &Db, catalog: Arc<Catalog>, view: Arc<View>, asker: &str) -> Result<Vec<Place>> {
    if catalog.contents.places == 0 {
        return Ok(Vec::new());
    }
    let sort = view.sort.as_deref().map(|name| catalog.column(name, asker)).transpose()?;
    let now = WorkspaceSpec::now_in(db, view.filter.as_ref()).await?;
    let read: Vec<_> =
        Sieve::new(&catalog, view.filter.as_ref(), asker, now.clone())?.columns().chain(sort).collect();
    let depth = |field: usize| match &view.state {
        Some((outlook, _)) if outlook.field == field => Depth::Whole,
        _ if !view.words.is_empty() || read.iter().any(|&column| catalog.fields[field].fills(column)) => {
            Depth::Values
        }
        _ => Depth::Nothing,
    };
    let scan = Arc::new(Scan { catalog: catalog.clone(), view: view.clone(), sort, now });
    let joined = |fault: tokio::task::JoinError| Error::Stopped(fault.to_string());

    let (mut found, mut parsing, mut after) = (Vec::new(), VecDeque::new(), 0);
    let is_enough = |found: &Vec<_>| sort.is_none() && view.most.is_some_and(|most| found.len() >= most);
    while !is_enough(&found) && (after < catalog.contents.places || !parsing.is_empty()) {
        if after < catalog.contents.places && parsing.len() < IN_HAND {
            let conn = &mut *db.reader().acquire().await?;
            let last = catalog.reach(conn, after, catalog.chunk_size()).await?;
            let (fetched, scan) =
                (catalog.fetch(conn, Span::Between(after, last), depth).await?, scan.clone());
            parsing.push_back(tokio::task::spawn_blocking(move || scan.sift(fetched)));
            after = last;
        } else if let Some(chunk) = parsing.pop_front() {
            found.extend(chunk.await.map_err(joined)??);
        }
    }
    let in_order = move || {
        found.sort_by(|(a, _), (b, _)| a.compare(b, scan.view.descending));
        found.iter().take(scan.view.most.unwrap_or(usize::MAX)).map(|&(_, place)| place).collect()
    };
    tokio::task::spawn_blocking(in_order).await.map_err(joined)
}

impl Scan {
    fn sift(&self, fetched: Fetched) -> Result<Vec<(Rank, Place)>> {
        let Self { catalog, view, .. } = self;
        let (mut sieve, mut text) =
            (Sieve::new(catalog, view.filter.as_ref(), "", self.now.clone())?, String::new());
        let (mut rows, _) = fetched.parse()?;
        if let Some((outlook, state)) = &view.state {
            rows.retain(|row| outlook.standing(row.cells[outlook.field].as_ref()).0 == *state);
        }
        let items = rows.into_iter().map(|row| row.into_item(catalog, None));
        let rank =
            |item: &Item| self.sort.map_or(Rank::Blank, |column| Rank::of(catalog.value(item, column)));
        let kept = items.filter(|item| sieve.passes(item) && has_words(item, &view.words, &mut text));
        Ok(kept.map(|item| (rank(&item), item.place)).collect())
    }
}

/// `text` is only a buffer.
fn has_words(item: &Item, words: &[String], text: &mut String) -> bool {
    if words.is_empty() {
        return true;
    }
    text.clear();
    item.cells.iter().for_each(|cell| text.extend([&*cell.text(), "\n"]));
    if text.is_ascii() {
        text.make_ascii_lowercase();
    } else {
        *text = text.to_lowercase();
    }
    words.iter().all(|word| text.contains(word))
}
