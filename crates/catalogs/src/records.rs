//! Items as plain values, for the features that follow a catalog's [`changes`](crate::changes).

use errand_filter::Filter;
use errand_runs::WorkspaceSpec;
use errand_store::{Conn, Result};
use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::{Catalog, places::Span, rows::Item, sieve::Sieve};

#[derive(Debug, Clone)]
pub struct Record<Values = Map<String, Value>> {
    pub place: u32,
    pub id: String,
    pub values: Values,
}

impl Catalog {
    /// No item has a higher one.
    pub fn last_place(&self) -> u32 {
        self.contents.places
    }

    /// Those that are there and pass, in order.
    pub async fn records(
        &self,
        conn: &mut Conn,
        places: &[u32],
        filter: Option<&Filter>,
        now: Timestamp,
    ) -> Result<Vec<Record>> {
        self.read(conn, places, filter, now, |item| self.values(item)).await
    }

    /// Like [`Self::records`], with only these columns.
    pub async fn records_of(
        &self,
        conn: &mut Conn,
        columns: &[String],
        places: &[u32],
        filter: Option<&Filter>,
        now: Timestamp,
    ) -> Result<Vec<Record<Vec<Value>>>> {
        let columns: Vec<_> = columns.iter().map(|name| self.column(name, "it")).collect::<Result<_>>()?;
        let values = |item: &Item| columns.iter().map(|&column| self.value(item, column)).collect();
        self.read(conn, places, filter, now, values).await
    }

    async fn read<Values>(
        &self,
        conn: &mut Conn,
        places: &[u32],
        filter: Option<&Filter>,
        now: Timestamp,
        values: impl Fn(&Item) -> Values,
    ) -> Result<Vec<Record<Values>>> {
        let items = self.shown(conn, Span::Only(places)).await?;
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let mut sieve = Sieve::new(self, filter, "where", WorkspaceSpec::now_for(conn, filter, now).await?)?;
        let passing = items.into_iter().filter(|item| sieve.passes(item));
        Ok(passing.map(|item| Record { place: item.place, values: values(&item), id: item.key }).collect())
    }

    /// Why a definition cannot use these columns of the catalog `name`. Before its first import, any will do.
    pub async fn lacks(conn: &mut Conn, name: &str, columns: &[&str]) -> Result<Option<String>> {
        let catalog = Self::find(conn, name).await?.filter(|catalog| catalog.import != 0);
        let fault =
            catalog.and_then(|catalog| columns.iter().find_map(|column| catalog.column(column, "it").err()));
        Ok(fault.map(|fault| fault.to_string()))
    }
}
