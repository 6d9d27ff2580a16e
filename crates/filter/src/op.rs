//! The operators, and the words that people type for them.

use serde::{Deserialize, Serialize};

/// Each `not_` operator passes exactly the values that its opposite does not, blank ones included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "FilterOp")]
pub enum Op {
    Equals,
    NotEquals,
    In,
    NotIn,
    GreaterThan,
    #[serde(alias = "greater_than_or_equal")]
    AtLeast,
    LessThan,
    #[serde(alias = "less_than_or_equal")]
    AtMost,
    Contains,
    NotContains,
    ContainsAll,
    StartsWith,
    NotStartsWith,
    EndsWith,
    NotEndsWith,
    Matches,
    NotMatches,
    IsBlank,
    IsNotBlank,
    Before,
    After,
    WithinLast,
    WithinNext,
    Anniversary,
}

/// What follows an operator in the text form.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    Nothing,
    Value,
    List,
}

/// Every spelling, with `|` between alternatives. The first of each is the one that is printed.
pub(crate) const SPELLINGS: &[(Op, Takes, &str)] = &[
    (Op::Equals, Takes::Value, "=|==|===|is|equals|is equal to"),
    (Op::NotEquals, Takes::Value, "!=|!==|<>|≠|is not|isn't|not equals|does not equal|is not equal to"),
    (Op::In, Takes::List, "in|is in|is any of|is one of"),
    (Op::NotIn, Takes::List, "not in|is not in|is none of|is not any of|is not one of"),
    (Op::GreaterThan, Takes::Value, ">|greater than|is greater than|is more than"),
    (Op::AtLeast, Takes::Value, ">=|=>|≥|at least|is at least"),
    (Op::LessThan, Takes::Value, "<|less than|is less than"),
    (Op::AtMost, Takes::Value, "<=|=<|≤|at most|is at most"),
    (Op::Contains, Takes::Value, "contains|includes"),
    (Op::Contains, Takes::List, "contains any of|contains any|includes any of|includes any"),
    (Op::NotContains, Takes::Value, "does not contain|doesn't contain|not contains|does not include"),
    (Op::NotContains, Takes::List, "contains none of|contains none|includes none of|includes none"),
    (Op::ContainsAll, Takes::List, "contains all of|contains all|includes all of|includes all"),
    (Op::StartsWith, Takes::Value, "starts with|startswith|begins with"),
    (Op::NotStartsWith, Takes::Value, "does not start with|doesn't start with|not starts with"),
    (Op::EndsWith, Takes::Value, "ends with|endswith"),
    (Op::NotEndsWith, Takes::Value, "does not end with|doesn't end with|not ends with"),
    (Op::Matches, Takes::Value, "matches|=~"),
    (Op::NotMatches, Takes::Value, "does not match|doesn't match|not matches|!~"),
    (Op::IsBlank, Takes::Nothing, "is blank|is empty|is null|is not set|= null|== null"),
    (
        Op::IsNotBlank,
        Takes::Nothing,
        "is not blank|is not empty|is not null|is set|isn't blank|isn't empty|not blank|not empty|!= null",
    ),
    (Op::Before, Takes::Value, "before|is before"),
    (Op::After, Takes::Value, "after|is after"),
    (
        Op::WithinLast,
        Takes::Value,
        "within last|within the last|is within the last|in the last|is in the last",
    ),
    (
        Op::WithinNext,
        Takes::Value,
        "within next|within the next|is within the next|in the next|is in the next",
    ),
    (Op::Anniversary, Takes::Value, "anniversary|anniversary is"),
];

impl Op {
    /// The operator that this one denies, if it is a negative one.
    pub(crate) fn denies(self) -> Option<Self> {
        Some(match self {
            Self::NotEquals => Self::Equals,
            Self::NotIn => Self::In,
            Self::NotContains => Self::Contains,
            Self::NotStartsWith => Self::StartsWith,
            Self::NotEndsWith => Self::EndsWith,
            Self::NotMatches => Self::Matches,
            Self::IsBlank => Self::IsNotBlank,
            _ => return None,
        })
    }

    /// How the operator is printed before what it `takes`, if it can take that.
    pub(crate) fn spelling(self, takes: Takes) -> Option<&'static str> {
        let (.., spellings) = SPELLINGS.iter().find(|entry| (entry.0, entry.1) == (self, takes))?;
        spellings.split('|').next()
    }
}
