//! Reads each line's object as a row, keeping every value as it was spelled.

use std::{borrow::Cow, collections::HashMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::{
    Cell, Row,
    error::{Fault, Result, excerpt},
    limits,
    lines::Lines,
};

pub(crate) struct Objects {
    lines: Lines,
    columns: HashMap<String, usize>,
}

impl Objects {
    pub fn new(lines: Lines) -> Self {
        Self { lines, columns: HashMap::new() }
    }

    /// The next row. Calls `new_key` for each key that no earlier row had.
    pub fn next(&mut self, mut new_key: impl FnMut(&str)) -> Result<Option<Row>> {
        while self.lines.advance()? && self.lines.text.trim_start().is_empty() {}
        if self.lines.text.is_empty() {
            return Ok(None);
        }
        let (line, text) = (self.lines.number, self.lines.body());
        let Members(members) =
            serde_json::from_str(text).map_err(|error| not_an_object(line, text, &error))?;

        let mut cells = Vec::with_capacity(members.len());
        for (position, (Key(key), value)) in members.into_iter().enumerate() {
            let index = self.columns.get(key.as_ref()).copied().unwrap_or(self.columns.len());
            if index == self.columns.len() {
                limits::check_columns(index + 1, line)?;
                self.columns.insert(key.to_string(), index);
                new_key(&key);
            }
            let cell = cell(value.get(), line)?;
            match cells.get_mut(index) {
                None => {
                    cells.resize(index, Cell::Blank);
                    cells.push(cell);
                }
                Some(slot @ Cell::Blank) => *slot = Cell::Moved(position, Box::new(cell)),
                Some(_) => {
                    return Err(Fault::at(
                        line,
                        format!("the key {} appears twice; keep one", excerpt(&key)),
                    ));
                }
            }
        }
        Ok(Some(Row { line, cells }))
    }
}

fn cell(json: &str, line: u64) -> Result<Cell> {
    Ok(match json.as_bytes() {
        b"true" => Cell::Boolean(true),
        b"false" => Cell::Boolean(false),
        // Half of a surrogate pair is valid JSON, but not valid text.
        [b'"', ..] => serde_json::from_str(json).map_or_else(|_| Cell::Json(json.to_owned()), Cell::Text),
        [b'[' | b'{', ..] if is_too_deep(json) => {
            let limit = limits::JSON_DEPTH;
            return Err(Fault::at(line, format!("a value is nested more than {limit} deep, the limit")));
        }
        _ => Cell::Json(json.to_owned()),
    })
}

fn is_too_deep(json: &str) -> bool {
    let (mut depth, mut in_string) = (0, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next().filter(|_| depth <= limits::JSON_DEPTH) {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
    }
    depth > limits::JSON_DEPTH
}

fn not_an_object(line: u64, text: &str, error: &serde_json::Error) -> Fault {
    let cause = error.to_string().replace(" at line 1 column ", " at column ");
    let fix = match text.trim() {
        text if text.starts_with('[') => "; to convert a JSON list, run jq -c '.[]'",
        "{" => "; to put each object on one line, run jq -c .",
        _ => "",
    };
    Fault::at(line, format!("each line must be one whole JSON object, and this is not ({cause}){fix}"))
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's members in order, repeated keys too.
struct Members<'a>(Vec<(Key<'a>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
