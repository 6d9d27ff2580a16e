//! Brings together in one job the questions that may share a call.

use std::collections::HashMap;

use errand_runs::{
    Assignment,
    agent::{Binding, Input},
    packing::{Kin, Packing},
};
use errand_store::{Conn, Result};

use super::cell::Payload;
use crate::{Catalog, places::Span, rows::Item};

/// The items of a fill whose agent packs rows.
pub(crate) struct Packer<'a> {
    pub assignment: &'a Assignment,
    pub packing: &'a Packing,
    pub catalog: &'a Catalog,
    pub binding: &'a Binding,
    /// `None` for a file.
    pub field: Option<usize>,
}

impl Packer<'_> {
    pub(super) async fn deal(&self, conn: &mut Conn, questions: Vec<Payload>) -> Result<Vec<Vec<Payload>>> {
        let Self { assignment, catalog, .. } = self;
        let mut about = HashMap::<_, (Kin, usize)>::new();
        for questions in questions.chunks(catalog.chunk_size()) {
            let places: Vec<_> = questions.iter().map(|question| question.0).collect();
            for row in catalog.rows(conn, Span::Only(&places)).await? {
                let item = row.into_item(catalog, self.field);
                let input = typed_input(catalog, self.binding, &item);
                about.insert(item.place, (assignment.kin(&input), input.message().len()));
            }
        }
        let about = |&Payload(place, .., failed_before): &Payload| {
            about.get(&place).copied().filter(|_| !failed_before)
        };
        Ok(self.packing.deal(questions, about))
    }
}

/// An item's input as a run gets it.
pub(super) fn typed_input(catalog: &Catalog, binding: &Binding, item: &Item) -> Input {
    let mut input = catalog.input(binding, item);
    binding.add_types(&mut input, |column| catalog.value(item, column));
    input
}
