//! Where the end of an unfinished JSON text is.

use std::ops::Range;

use crate::grammar::Step;

#[derive(Debug, Default)]
pub struct Cursor {
    /// The open objects and lists, outermost first.
    pub open: Vec<Container>,
    pub place: Place,
}

#[derive(Debug)]
pub struct Container {
    pub start: usize,
    pub is_list: bool,
    /// The values that are finished.
    pub values: Vec<Range<usize>>,
    /// In an object, the field whose value is being written.
    field: Option<String>,
}

/// Offsets are those of a value's or a name's first byte.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    #[default]
    Between,
    Name(usize),
    /// After a colon, or a list's comma.
    BeforeValue,
    Text(usize),
    /// In a number, `true`, `false` or `null`.
    Bare(usize),
}

impl Cursor {
    /// `json` must be the start of a valid text.
    pub fn after(json: &[u8]) -> Self {
        let mut cursor = Self::default();
        let mut bytes = json.iter().enumerate();
        while let Some((at, byte)) = bytes.next() {
            match (cursor.place, byte) {
                (Place::Name(_) | Place::Text(_), b'\\') => _ = bytes.next(),
                (Place::Name(start), b'"') => {
                    if let Some(object) = cursor.open.last_mut() {
                        object.field = Some(serde_json::from_slice(&json[start..=at]).unwrap_or_default());
                    }
                    cursor.place = Place::Between;
                }
                (Place::Text(start), b'"') => cursor.finish(start..at + 1),
                (Place::Name(_) | Place::Text(_), _) => {}
                (Place::Bare(start), b',' | b']' | b'}' | b' ') => {
                    cursor.finish(start..at);
                    cursor.read_outside_values(at, *byte);
                }
                (Place::Bare(_), _) => {}
                (Place::Between | Place::BeforeValue, _) => cursor.read_outside_values(at, *byte),
            }
        }
        cursor
    }

    /// The way to the value that is being written in the `depth` outermost containers.
    pub fn path(&self, depth: usize) -> impl Iterator<Item = Step> {
        self.open[..depth].iter().map(|container| match &container.field {
            Some(name) => Step::Field(name.clone()),
            None => Step::Item(container.values.len()),
        })
    }

    fn read_outside_values(&mut self, at: usize, byte: u8) {
        let expects_name = self.open.last().is_some_and(|inner| !inner.is_list && inner.field.is_none());
        match byte {
            b' ' => {}
            b'{' | b'[' => {
                self.open.push(Container {
                    start: at,
                    is_list: byte == b'[',
                    values: Vec::new(),
                    field: None,
                });
                self.place = Place::Between;
            }
            b'}' | b']' => {
                if let Some(closed) = self.open.pop() {
                    self.finish(closed.start..at + 1);
                }
            }
            b',' if expects_name => {}
            b':' | b',' => self.place = Place::BeforeValue,
            b'"' if expects_name => self.place = Place::Name(at),
            b'"' => self.place = Place::Text(at),
            _ => self.place = Place::Bare(at),
        }
    }

    fn finish(&mut self, value: Range<usize>) {
        if let Some(inner) = self.open.last_mut() {
            inner.values.push(value);
            inner.field = None;
        }
        self.place = Place::Between;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_place_and_path_follow_the_text() {
        let field = |name: &str| Step::Field(name.to_owned());
        for (json, place, path) in [
            (r#"{"a": "#, Place::BeforeValue, vec![field("a")]),
            (r#"{"a": "x\"}], "#, Place::Text(6), vec![field("a")]),
            (r#"{"a": 1, "b\"": -2.5"#, Place::Bare(16), vec![field("b\"")]),
            (r#"{"a": [1, {"b": []}, ""#, Place::Text(21), vec![field("a"), Step::Item(2)]),
            (r#"{"a": [true]"#, Place::Between, vec![Step::Item(1)]),
        ] {
            let cursor = Cursor::after(json.as_bytes());
            assert_eq!((cursor.place, cursor.path(cursor.open.len()).collect()), (place, path), "{json}");
        }
    }
}
