//! Finds the header among a table's first rows, and gives each column a name of its own.

use std::collections::{HashMap, HashSet};

use crate::{Cell, Column, DateOrder, Kind, Row, error::excerpt, layout::parse_boolean, number, time};

/// How many rows with something in them may stand above a header that is found unasked.
const MOST_TITLES: usize = 20;

/// The index of the header in `rows`, none of them blank, or `None` if the first row is data.
/// `follows_gap` tells whether a blank row stood just above a row.
pub(crate) fn find(rows: &[&Row], follows_gap: impl Fn(&Row) -> bool) -> Option<usize> {
    let below_titles = (1..rows.len().min(MOST_TITLES + 1))
        .find(|&index| is_below_titles(rows, index, follows_gap(rows[index])));
    below_titles.or_else(|| (!starts_with_data(rows)).then_some(0))
}

/// Whether the row at `index` is the header, and what stands above it is not.
fn is_below_titles(rows: &[&Row], index: usize, after_gap: bool) -> bool {
    let (above, row, below) = (&rows[..index], rows[index], &rows[index + 1..]);
    let spans_the_table = below.iter().filter(|other| extent(other) > extent(row)).count() * 2 <= below.len();
    if !spans_the_table || holds_values(row) {
        return false;
    }
    let widest_title = above.iter().map(|title| filled(title)).max().unwrap_or(0);

    let over_values = names_typed_column(row, below);
    if filled(row) <= widest_title {
        // Such as "Exported, 2024-01-31" above a table of two columns.
        return filled(row) == 2 && widest_title == 2 && after_gap && over_values && holds_values(above[0]);
    }
    // A one-column file of unquoted prose has wider rows below its header too.
    let is_prose = row.cells.iter().any(|cell| cell.text().starts_with(' '));
    let never_split = above.iter().all(|title| title.cells.len() == 1)
        && !below.is_empty()
        && below.iter().all(|other| other.cells.len() == row.cells.len());
    over_values
        || (after_gap && widest_title <= 2)
        || (widest_title == 1 && !is_prose && (filled(row) >= 3 || never_split))
}

/// Whether the first row has numbers or dates just as the rows below do, and no name above any.
fn starts_with_data(rows: &[&Row]) -> bool {
    let [first, below @ ..] = rows else { return false };
    let cells = || first.cells.iter().enumerate();
    let is_numbered = cells().all(|(index, cell)| cell.text() == index.to_string());
    let like_below = |(index, cell): (usize, &Cell)| {
        kind(cell).is_some_and(is_typed) && !is_year(cell) && kind(cell) == column_kind(below, index)
    };
    !is_numbered && !names_typed_column(first, below) && cells().any(like_below)
}

fn holds_values(row: &Row) -> bool {
    row.cells.iter().any(|cell| kind(cell).is_some_and(is_typed) && !is_year(cell))
}

fn names_typed_column(row: &Row, below: &[&Row]) -> bool {
    let mut cells = row.cells.iter().enumerate();
    cells.any(|(index, cell)| {
        kind(cell) == Some(Kind::String) && column_kind(below, index).is_some_and(is_typed)
    })
}

/// The kind that every filled cell of a column shares.
fn column_kind(rows: &[&Row], index: usize) -> Option<Kind> {
    let mut kinds = rows.iter().filter_map(|row| kind(row.cells.get(index)?));
    kinds.next().filter(|&first| kinds.all(|kind| kind == first))
}

fn kind(cell: &Cell) -> Option<Kind> {
    let text = cell.text();
    let text = text.trim();
    let is_date = |order| time::to_iso(text, Some(order)).is_some();
    Some(match text {
        "" => return None,
        _ if number::is_digits(text) => Kind::Number,
        _ if number::parse(text, '.').or_else(|| number::parse(text, ',')).is_some() => Kind::Number,
        _ if parse_boolean(text).is_some() => Kind::Boolean,
        _ if is_date(DateOrder::DayFirst) || is_date(DateOrder::MonthFirst) => Kind::Time,
        _ => Kind::String,
    })
}

fn is_typed(kind: Kind) -> bool {
    kind != Kind::String
}

/// Years are the numbers that people use as headers.
fn is_year(cell: &Cell) -> bool {
    cell.text().trim().parse().is_ok_and(|year: u16| (1900..=2100).contains(&year))
}

fn filled(row: &Row) -> usize {
    row.cells.iter().filter(|cell| !cell.is_blank()).count()
}

fn extent(row: &Row) -> usize {
    row.cells.iter().rposition(|cell| !cell.is_blank()).map_or(0, |last| last + 1)
}

/// Hands out column names that are unique, trimmed and never blank.
#[derive(Default)]
pub(crate) struct Names {
    /// Headers as written, which a made-up name must leave free.
    reserved: HashSet<String>,
    given: HashSet<String>,
    repeats: HashMap<String, usize>,
    renamed: Vec<String>,
}

impl Names {
    pub fn reserve(&mut self, header: &str) {
        self.reserved.insert(header.trim().to_owned());
    }

    pub fn column(&mut self, header: &str) -> Column {
        let position = self.given.len() + 1;
        let wanted = header.trim();
        let stem = if wanted.is_empty() { format!("column_{position}") } else { wanted.to_owned() };
        let mut name = stem.clone();
        while self.given.contains(&name) || (name != wanted && self.reserved.contains(&name)) {
            let repeat = self.repeats.entry(stem.clone()).or_insert(1);
            *repeat += 1;
            name = format!("{stem}_{repeat}");
        }
        if name != wanted {
            self.renamed.push(format!("column {position} is called {}", excerpt(&name)));
        }
        self.given.insert(name.clone());
        Column { header: (name != header).then(|| header.to_owned()), name, ..Column::default() }
    }

    /// Tells of the names made up since it was last asked.
    pub fn take_note(&mut self) -> Option<String> {
        let mut renamed = std::mem::take(&mut self.renamed);
        if renamed.len() > 6 {
            let more = renamed.len() - 5;
            renamed.splice(5.., [format!("and so on for {more} more")]);
        }
        (!renamed.is_empty())
            .then(|| format!("some headers are blank or repeated, so {}", renamed.join(", ")))
    }
}
