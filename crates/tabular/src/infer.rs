//! Works out each column's kind from every one of its cells.

use crate::{
    Cell, Column, DateOrder, Format, Kind, Layout, error::excerpt, layout::parse_boolean, number, time,
};

const MARKS: [char; 2] = ['.', ','];
const ORDERS: [DateOrder; 2] = [DateOrder::DayFirst, DateOrder::MonthFirst];

/// What one column has held so far.
#[derive(Default)]
pub(crate) struct Tally {
    filled: u64,
    numbers: u64,
    booleans: u64,
    times: u64,
    /// Numbers with a currency or percent sign.
    amounts: u64,
    /// Cells that the file itself types as other than text.
    typed: u64,
    nested: bool,
    /// For each of `MARKS`: some number cannot be read with it.
    mark_fails: [bool; 2],
    /// For each of `MARKS`: some number has it as its decimal mark beyond doubt.
    mark_shown: [bool; 2],
    /// For each of `ORDERS`: some date cannot be read in it.
    order_fails: [bool; 2],
    first_marked: Option<Example>,
    first_ordered: Option<Example>,
    first_word: Option<Example>,
}

/// A cell to show in a note, with its line.
struct Example(String);

impl Example {
    fn keep(slot: &mut Option<Self>, text: &str, line: u64) {
        slot.get_or_insert_with(|| Self(format!("{} on line {line}", excerpt(text))));
    }
}

impl Tally {
    pub fn add(&mut self, cell: &Cell, line: u64, format: Format) {
        let cell = cell.content();
        if cell.is_blank() {
            return;
        }
        match cell {
            // JSON says what it means: "12" is text.
            Cell::Text(text) if format == Format::Jsonl => self.times += u64::from(time::is_iso(text)),
            Cell::Text(text) => self.add_text(text.trim(), line),
            Cell::Time(text) => self.times += u64::from(time::is_iso(text)),
            Cell::Boolean(_) => self.booleans += 1,
            Cell::Json(json) if json.starts_with(['[', '{']) => self.nested = true,
            Cell::Json(json) => self.numbers += u64::from(number::from_json(json).is_some()),
            _ => self.numbers += 1,
        }
        self.typed += u64::from(!matches!(cell, Cell::Text(_)));
        self.filled += 1;
    }

    fn add_text(&mut self, text: &str, line: u64) {
        if self.add_number(text, line) {
            self.numbers += 1;
        } else if self.booleans == self.filled && parse_boolean(text).is_some() {
            self.booleans += 1;
        } else if self.times == self.filled && self.add_time(text, line) {
            self.times += 1;
        } else {
            self.amounts += u64::from(self.amounts == self.filled && is_amount(text));
            if self.first_word.is_none() && !number::is_digits(text) {
                Example::keep(&mut self.first_word, text, line);
            }
        }
    }

    fn add_number(&mut self, text: &str, line: u64) -> bool {
        if !text.bytes().any(|byte| byte == b'.' || byte == b',') {
            return number::parse(text, '.').is_some();
        }
        let fits = MARKS.map(|mark| number::parse(text, mark).is_some());
        if fits == [false; 2] {
            return false;
        }
        for (index, mark) in MARKS.into_iter().enumerate() {
            self.mark_fails[index] |= !fits[index];
            self.mark_shown[index] |= !fits[1 - index] && text.contains(mark);
        }
        Example::keep(&mut self.first_marked, text, line);
        true
    }

    fn add_time(&mut self, text: &str, line: u64) -> bool {
        if time::is_iso(text) || time::to_iso(text, None).is_some() {
            return true;
        }
        let fits = ORDERS.map(|order| time::to_iso(text, Some(order)).is_some());
        if fits == [false; 2] {
            return false;
        }
        self.order_fails = [0, 1].map(|index| self.order_fails[index] || !fits[index]);
        Example::keep(&mut self.first_ordered, text, line);
        true
    }

    fn fits(&self, mark: char) -> bool {
        !self.mark_fails[usize::from(mark == ',')]
    }

    /// The decimal mark that this column's own numbers leave no doubt of.
    fn shown_mark(&self, context: &Context) -> Option<char> {
        let shown = (0..2).find(|&index| self.mark_shown[index] && !self.mark_fails[index]);
        // Where commas separate cells, "3,4" is as likely a list as a number.
        shown
            .map(|index| MARKS[index])
            .filter(|&mark| self.numbers == self.filled && (mark == '.' || !context.comma_separated))
    }

    /// Sets the column's kind, and returns anything that the user should know about it.
    fn settle(&self, column: &mut Column, context: &Context) -> Option<String> {
        column.empty = self.filled == 0;
        // A worksheet's column of digits that is text throughout was made so on purpose.
        let kept_as_text = context.format == Format::Xlsx && self.typed == 0 && self.first_marked.is_none();
        if column.empty {
            return None;
        } else if self.times == self.filled {
            return self.settle_time(column, context);
        } else if self.numbers == self.filled {
            return if kept_as_text { None } else { self.settle_number(column, context) };
        } else if self.booleans == self.filled {
            column.kind = Kind::Boolean;
        } else if context.format == Format::Jsonl && self.is_mixed() {
            column.kind = Kind::Json;
        }
        let words = self.filled - self.numbers;
        let nearly_numbers =
            (words == 1 && self.numbers >= 2) || words * 20 <= self.numbers || self.amounts == self.filled;
        let Example(word) = self.first_word.as_ref().filter(|_| nearly_numbers)?;
        Some(format!("is read as text, because {word} is not a plain number"))
    }

    fn is_mixed(&self) -> bool {
        let some = |count| count > 0 && count < self.filled;
        self.nested || some(self.typed) || some(self.booleans)
    }

    fn settle_number(&self, column: &mut Column, context: &Context) -> Option<String> {
        let Some(Example(example)) = &self.first_marked else {
            column.kind = Kind::Number;
            return None;
        };
        let certain = context.given.or_else(|| self.shown_mark(context));
        let usual = (context.comma_separated && example.contains('.')).then_some('.');
        column.decimal = certain.or(context.shown).or(usual).filter(|&mark| self.fits(mark));
        let Some(mark) = column.decimal else {
            return Some(match context.given {
                Some(mark) => format!("is read as text, because not all of it fits --decimal '{mark}'"),
                None if self.mark_fails == [true; 2] => {
                    "is read as text, because it mixes decimal points and decimal commas".to_owned()
                }
                None => format!(
                    "is read as text, because {example} can be read in more than one way; \
                     for numbers, give --decimal '.' or --decimal ','"
                ),
            });
        };
        column.kind = Kind::Number;
        certain.is_none().then(|| {
            format!("is read with '{mark}' as the decimal mark ({example}); if that is wrong, give --decimal")
        })
    }

    fn settle_time(&self, column: &mut Column, context: &Context) -> Option<String> {
        if let Some(Example(example)) = &self.first_ordered {
            column.date_order = match self.order_fails {
                [false, false] => context.date_order,
                [true, true] => None,
                [day_first_fails, _] => Some(ORDERS[usize::from(day_first_fails)]),
            };
            if column.date_order.is_none() {
                let fix = if self.order_fails[0] { "write them as 2024-01-31" } else { "give --date-order" };
                return Some(format!(
                    "is read as text, because it does not show whether the day or the month comes first \
                     ({example}); for dates, {fix}"
                ));
            }
        }
        column.kind = Kind::Time;
        None
    }
}

fn is_amount(text: &str) -> bool {
    let bare = text.trim_matches(['$', '€', '£', '¥', '₹', '%']).trim();
    bare.len() < text.len() && MARKS.into_iter().any(|mark| number::parse(bare, mark).is_some())
}

/// What the rest of the file says about a column's numbers.
struct Context {
    format: Format,
    comma_separated: bool,
    /// The mark from `--decimal`.
    given: Option<char>,
    /// The mark on which all columns that show one agree.
    shown: Option<char>,
    date_order: Option<DateOrder>,
}

/// Sets the kind of each of the layout's columns.
pub(crate) fn settle(
    layout: &mut Layout,
    tallies: &[Tally],
    decimal: Option<char>,
    date_order: Option<DateOrder>,
) {
    let comma_separated = layout.format == Format::Csv && layout.dialect.delimiter == ',';
    let mut context =
        Context { format: layout.format, comma_separated, given: decimal, shown: None, date_order };
    let marks: Vec<char> = tallies.iter().filter_map(|tally| tally.shown_mark(&context)).collect();
    context.shown = marks.first().copied().filter(|first| marks.iter().all(|mark| mark == first));
    layout.decimal = decimal.or(context.shown);
    for (column, tally) in layout.columns.iter_mut().zip(tallies) {
        if let Some(note) = tally.settle(column, &context) {
            layout.notes.push(format!("column {} {note}", excerpt(&column.name)));
        }
    }
}
