//! The values of a render. Data is borrowed, never copied; what filters make is shared.

mod compare;
mod loop_state;
mod number;
mod print;
mod text;

use std::rc::Rc;

use jiff::ZonedDateTime;
use serde_json::{Map, Value as Json};

pub(crate) use self::{
    loop_state::Loop,
    number::{Number, Operation},
    text::{Builder, Text, is_space},
};
use crate::{
    budget::Budget,
    error::{Fallible, quoted},
    escape::Safe,
};

#[derive(Clone, Default)]
pub(crate) enum Value<'a> {
    #[default]
    Nil,
    Bool(bool),
    Number(Number),
    Text(Text<'a>),
    /// Both ends are included. It is never expanded unless a filter needs its items.
    Range(i64, i64),
    Array(&'a [Json]),
    List(Rc<Vec<Value<'a>>>),
    Object(&'a Map<String, Json>),
    Time(Rc<ZonedDateTime>),
    Loop(Rc<Loop<'a>>),
}

impl<'a> From<&'a Json> for Value<'a> {
    fn from(json: &'a Json) -> Self {
        match json {
            Json::Null => Self::Nil,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::Number(match number.as_i128() {
                Some(whole) => Number::Int(whole),
                None => Number::Float(number.as_f64().unwrap_or_default()),
            }),
            Json::String(text) => Self::data(text),
            Json::Array(items) => Self::Array(items),
            Json::Object(object) => Self::Object(object),
        }
    }
}

impl<'a> Value<'a> {
    pub const EMPTY: Self = Self::Text(Text::Borrowed("", Safe::Anywhere));

    pub fn data(text: &'a str) -> Self {
        Self::Text(Text::Borrowed(text, Safe::Nowhere))
    }

    pub fn int(whole: i128) -> Self {
        Self::Number(Number::Int(whole))
    }

    pub fn count(count: usize) -> Self {
        Self::int(count as i128)
    }

    pub fn list(items: Vec<Self>) -> Self {
        Self::List(Rc::new(items))
    }

    pub fn pair((key, value): (&'a String, &'a Json)) -> Self {
        Self::list(vec![Self::data(key), value.into()])
    }

    pub fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    pub fn is_truthy(&self) -> bool {
        !matches!(self, Self::Nil | Self::Bool(false))
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(_) | Self::List(_))
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) => text.is_empty(),
            Self::Object(object) => object.is_empty(),
            _ => self.is_array() && self.len() == 0,
        }
    }

    pub fn is_blank(&self) -> bool {
        match self {
            Self::Text(text) => text.trim().is_empty(),
            _ => !self.is_truthy() || self.is_empty(),
        }
    }

    /// What it costs to read or copy the value's text.
    pub fn bytes(&self) -> usize {
        if let Self::Text(text) = self { text.weight() } else { 0 }
    }

    /// The number of items in an array or range; otherwise 0.
    pub fn len(&self) -> usize {
        match self {
            Self::Array(items) => items.len(),
            Self::List(items) => items.len(),
            Self::Range(first, last) => {
                usize::try_from((i128::from(*last) - i128::from(*first) + 1).max(0)).unwrap_or(usize::MAX)
            }
            _ => 0,
        }
    }

    /// An item of an array or range.
    pub fn item(&self, index: usize) -> Self {
        match self {
            _ if index >= self.len() => Self::Nil,
            Self::Array(items) => (&items[index]).into(),
            Self::List(items) => items[index].clone(),
            Self::Range(first, _) => Self::int(i128::from(*first) + index as i128),
            _ => Self::Nil,
        }
    }

    pub fn items(&self) -> impl Iterator<Item = Self> {
        (0..self.len()).map(|index| self.item(index))
    }

    /// The value as a list filter sees it: nested arrays flattened, nil as no items, others as one.
    pub fn flatten(&self, budget: &Budget) -> Fallible<Vec<Self>> {
        let mut flat = Vec::new();
        match self {
            Self::Nil => {}
            Self::Array(_) | Self::List(_) | Self::Range(..) => self.flatten_into(&mut flat, budget)?,
            other => flat.push(other.clone()),
        }
        Ok(flat)
    }

    fn flatten_into(&self, flat: &mut Vec<Self>, budget: &Budget) -> Fallible<()> {
        budget.allow_items(self.len())?;
        budget.spend(self.len())?;
        for item in self.items() {
            if item.is_array() {
                item.flatten_into(flat, budget)?;
            } else {
                flat.push(item);
            }
        }
        budget.allow_items(flat.len())
    }

    /// `value[key]`.
    pub fn index(&self, key: &Self) -> Self {
        match key {
            Self::Text(name) => self.entry(name).unwrap_or_default(),
            Self::Number(Number::Int(index)) if self.is_array() => {
                let index = if *index < 0 { index + self.len() as i128 } else { *index };
                usize::try_from(index).map_or(Self::Nil, |index| self.item(index))
            }
            _ => Self::Nil,
        }
    }

    pub fn entry(&self, name: &str) -> Option<Self> {
        match self {
            Self::Object(object) => object.get(name).map(Self::from),
            Self::Loop(state) => state.property(name),
            _ => None,
        }
    }

    /// `value.name`, which also knows `size`, `first` and `last`.
    pub fn property(&self, name: &str, budget: &Budget) -> Fallible<Self> {
        Ok(match (self.entry(name), name) {
            (Some(entry), _) => entry,
            (None, "size") => {
                budget.handle(self.bytes())?;
                self.size().map_or(Self::Nil, Self::count)
            }
            (None, "first") => self.first(),
            (None, "last") => self.last(),
            _ => Self::Nil,
        })
    }

    pub fn size(&self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.chars().count()),
            Self::Object(object) => Some(object.len()),
            Self::Array(_) | Self::List(_) | Self::Range(..) => Some(self.len()),
            // Ruby answers with the width of a machine word.
            Self::Number(Number::Int(_)) => Some(8),
            _ => None,
        }
    }

    pub fn first(&self) -> Self {
        match self {
            Self::Text(text) => Self::Text(text.slice(0..text.ceil_char_boundary(1))),
            Self::Object(object) => object.iter().next().map_or(Self::Nil, Self::pair),
            Self::Range(first, _) => Self::int((*first).into()),
            _ => self.item(0),
        }
    }

    pub fn last(&self) -> Self {
        match self {
            Self::Text(text) => {
                Self::Text(text.slice(text.floor_char_boundary(text.len().saturating_sub(1))..text.len()))
            }
            Self::Range(_, last) => Self::int((*last).into()),
            _ => self.item(self.len().saturating_sub(1)),
        }
    }

    /// The value in arithmetic, where whatever is not a number counts as 0.
    pub fn number(&self) -> Number {
        match self {
            Self::Number(number) => *number,
            Self::Text(text) => Number::leading(text),
            _ => Number::Int(0),
        }
    }

    /// The value as a range's end or a table's size, where any number or text will do.
    pub fn truncated(&self) -> Fallible<i64> {
        match self {
            Self::Nil | Self::Number(_) | Self::Text(_) => Ok(self.number().truncate()),
            other => Err(format!("expected a number, found {}", other.describe())),
        }
    }

    /// The value as a position or a count, which must be a whole number.
    pub fn integer(&self) -> Fallible<i64> {
        let whole = match self {
            Self::Number(Number::Int(whole)) => Some(*whole),
            Self::Text(text) => text.trim().parse().ok(),
            _ => None,
        };
        let whole = whole.ok_or_else(|| format!("expected a whole number, found {}", self.describe()))?;
        Ok(Number::Int(whole).truncate())
    }

    /// Names the value in a message.
    pub fn describe(&self) -> String {
        match self {
            Self::Nil => "nil".into(),
            Self::Bool(flag) => flag.to_string(),
            Self::Number(number) => format!("the number {number}"),
            Self::Text(text) => format!("the text {}", quoted(text)),
            Self::Range(..) => "a range".into(),
            Self::Array(_) | Self::List(_) => "a list".into(),
            Self::Object(_) | Self::Loop(_) => "an object".into(),
            Self::Time(_) => "a time".into(),
        }
    }
}
