//! Cursor pagination. A cursor names the last item given, so a page is right even if items came or went.

use std::{fmt::Display, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ApiError, Result};

const USUAL_LIMIT: usize = 100;
const HIGHEST_LIMIT: usize = 1000;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Paging {
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    /// The most items in the page; 100 when absent.
    #[schemars(range(min = 1, max = HIGHEST_LIMIT))]
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub(crate) struct Page<T> {
    pub items: Vec<T>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

impl Paging {
    pub fn limit(&self) -> Result<usize> {
        Some(self.limit.unwrap_or(USUAL_LIMIT))
            .filter(|limit| (1..=HIGHEST_LIMIT).contains(limit))
            .ok_or_else(|| ApiError::bad_request(format!("limit: from 1 to {HIGHEST_LIMIT}")))
    }

    pub fn cursor<C: FromStr>(&self) -> Result<Option<C>> {
        let cursor = self.cursor.as_deref().map(str::parse).transpose();
        cursor.map_err(|_| ApiError::bad_request("cursor: give the next_cursor of the page before"))
    }

    /// A page of `items`, which were read from the cursor on: one more than the limit, if there are as many.
    pub fn page<T, C: Display>(&self, mut items: Vec<T>, cursor_of: impl Fn(&T) -> C) -> Result<Page<T>> {
        let limit = self.limit()?;
        let next_cursor = (items.len() > limit).then(|| cursor_of(&items[limit - 1]).to_string());
        items.truncate(limit);
        Ok(Page { items, next_cursor })
    }

    /// A page of a list that is short enough to hold whole, in the order of its cursors.
    pub fn slice<T, C: Display + FromStr + Ord>(
        &self,
        mut all: Vec<T>,
        cursor_of: impl Fn(&T) -> C,
    ) -> Result<Page<T>> {
        if let Some(after) = self.cursor::<C>()? {
            all.retain(|item| cursor_of(item) > after);
        }
        all.sort_by_cached_key(&cursor_of);
        self.page(all, cursor_of)
    }
}
