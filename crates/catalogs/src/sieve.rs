//! A filter applied to a catalog's items.

use errand_filter::{Condition, Filter, Now, Op};
use errand_store::Result;
use serde_json::Value;

use crate::{Catalog, rows::Item};

pub(crate) struct Sieve<'a> {
    catalog: &'a Catalog,
    filter: Option<&'a Filter>,
    fields: Vec<Field<'a>>,
    now: Now,
}

struct Field<'a> {
    name: &'a str,
    column: usize,
    /// Whether the filter asks if it is above or below a number.
    is_measured: bool,
    /// How many of its cells were no numbers, and the line of the first.
    unmeasurable: Option<(u64, u64)>,
}

impl<'a> Sieve<'a> {
    /// Every field of `filter`, which `asker` names in errors, must be a column.
    pub fn new(catalog: &'a Catalog, filter: Option<&'a Filter>, asker: &str, now: Now) -> Result<Self> {
        let conditions = filter.map(Filter::conditions).unwrap_or_default();
        let field = |name| {
            let is_measured =
                conditions.iter().any(|condition| condition.field() == name && measures(condition));
            Ok(Field { name, column: catalog.column(name, asker)?, is_measured, unmeasurable: None })
        };
        let fields = filter.iter().flat_map(|filter| filter.fields()).map(field).collect::<Result<_>>()?;
        Ok(Self { catalog, filter, fields, now })
    }

    /// Those that the filter reads.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.fields.iter().map(|field| field.column)
    }

    pub fn passes(&mut self, item: &Item) -> bool {
        let Some(filter) = self.filter else { return true };
        let values: Vec<_> =
            self.fields.iter_mut().map(|field| (field.name, field.value(self.catalog, item))).collect();
        let get =
            |name: &str| values.iter().find(|(field, _)| *field == name).map(|(_, value)| value.clone());
        filter.matches(&get, &self.now)
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.fields.iter().filter_map(|Field { name, unmeasurable, .. }| {
            let (cells, line) = (*unmeasurable)?;
            Some(format!("the filter compares {name:?} with a number, but cannot read {cells} of its cells as one, the first on line {line}"))
        })
    }
}

impl Field<'_> {
    /// One `n/a` makes a column text, but the numbers in it can still be compared.
    fn value(&mut self, catalog: &Catalog, item: &Item) -> Value {
        let value = catalog.value(item, self.column);
        let Some(cell) = item.cell(self.column).filter(|_| self.is_measured && value.is_string()) else {
            return value;
        };
        if let Some(amount) = catalog.layout().amount(cell) {
            return amount.into();
        }
        // The filter itself compares whole numbers of any length.
        if !cell.text().trim().bytes().all(|byte| byte.is_ascii_digit()) {
            self.unmeasurable.get_or_insert((0, item.line)).0 += 1;
        }
        value
    }
}

fn measures(condition: &Condition) -> bool {
    let value = condition.value();
    matches!(condition.op(), Op::GreaterThan | Op::AtLeast | Op::LessThan | Op::AtMost)
        && (value.is_number() || value.as_str().is_some_and(|text| text.parse::<f64>().is_ok()))
}
