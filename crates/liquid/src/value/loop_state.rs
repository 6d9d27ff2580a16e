//! `forloop` and `tablerowloop`.

use std::cell::Cell;

use super::Value;

#[derive(Default)]
pub(crate) struct Loop<'a> {
    pub name: &'a str,
    pub length: usize,
    pub index: Cell<usize>,
    pub parent: Value<'a>,
    /// Set in a `tablerow` only.
    pub columns: Option<usize>,
}

impl<'a> Loop<'a> {
    pub(super) fn property(&self, name: &str) -> Option<Value<'a>> {
        let index = self.index.get();
        Some(match (name, self.columns) {
            ("length", _) => Value::count(self.length),
            ("index", _) => Value::count(index + 1),
            ("index0", _) => Value::count(index),
            ("rindex", _) => Value::count(self.length - index),
            ("rindex0", _) => Value::count(self.length - index - 1),
            ("first", _) => Value::Bool(index == 0),
            ("last", _) => Value::Bool(index + 1 == self.length),
            ("name", None) => Value::data(self.name),
            ("parentloop", None) => self.parent.clone(),
            ("row", Some(columns)) => Value::count(index / columns + 1),
            ("col", Some(columns)) => Value::count(index % columns + 1),
            ("col0", Some(columns)) => Value::count(index % columns),
            ("col_first", Some(columns)) => Value::Bool(index.is_multiple_of(columns)),
            ("col_last", Some(columns)) => Value::Bool(index % columns + 1 == columns),
            _ => return None,
        })
    }
}
