//! Equality, order and `contains`.

use std::{cmp::Ordering, rc::Rc};

use super::{Number, Value};
use crate::{budget::Budget, error::Fallible};

impl Value<'_> {
    pub fn equals(&self, other: &Self, budget: &Budget) -> Fallible<bool> {
        budget.handle(self.bytes().min(other.bytes()))?;
        Ok(match (self, other) {
            (Self::Nil, Self::Nil) => true,
            (Self::Bool(left), Self::Bool(right)) => left == right,
            (Self::Text(left), Self::Text(right)) => **left == **right,
            (Self::Range(a, b), Self::Range(c, d)) => (a, b) == (c, d),
            (Self::Loop(left), Self::Loop(right)) => Rc::ptr_eq(left, right),
            (Self::Object(left), Self::Object(right)) if left.len() == right.len() => {
                for (key, value) in *left {
                    budget.handle(key.len())?;
                    let Some(twin) = right.get(key) else { return Ok(false) };
                    if !Self::from(value).equals(&twin.into(), budget)? {
                        return Ok(false);
                    }
                }
                true
            }
            _ if self.is_array() && other.is_array() && self.len() == other.len() => {
                for (left, right) in self.items().zip(other.items()) {
                    if !left.equals(&right, budget)? {
                        return Ok(false);
                    }
                }
                true
            }
            _ => self.order(other) == Some(Ordering::Equal),
        })
    }

    /// The order of two numbers, two strings or two times.
    pub fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => Some(left.compare(*right)),
            (Self::Text(left), Self::Text(right)) => Some(str::cmp(left, right)),
            (Self::Time(left), Self::Time(right)) => Some(left.cmp(right)),
            _ => None,
        }
    }

    pub fn is_ordered(&self) -> bool {
        matches!(self, Self::Number(_) | Self::Text(_) | Self::Time(_))
    }

    pub fn cannot_compare(&self, other: &Self) -> String {
        format!("cannot compare {} with {}", self.describe(), other.describe())
    }

    pub fn contains(&self, sought: &Self, budget: &Budget) -> Fallible<bool> {
        Ok(match (self, sought) {
            _ if !sought.is_truthy() => false,
            (Self::Text(text), _) => {
                let sought = sought.text(budget)?;
                budget.handle(sought.len())?;
                text.contains(&*sought)
            }
            (Self::Object(object), Self::Text(key)) => object.contains_key(&**key),
            (Self::Range(first, last), Self::Number(number)) => {
                number.compare(Number::Int((*first).into())).is_ge()
                    && number.compare(Number::Int((*last).into())).is_le()
            }
            _ if self.is_array() => {
                for item in self.items() {
                    if item.equals(sought, budget)? {
                        return Ok(true);
                    }
                }
                false
            }
            _ => false,
        })
    }
}
