//! From source to a tree. Every `at` is a byte offset into the template's source.

mod blocks;
mod braces;
mod braze;
mod expression;
mod markup;
mod scanner;
mod tags;
mod tree;
mod usage;

pub use self::tags::TAGS;
pub use usage::Variable;
pub(crate) use {blocks::parse, tree::*, usage::Usage};

type Parsed<T> = Result<T, crate::Error>;

const MAX_SOURCE_BYTES: usize = 5_000_000;
const MAX_BLOCK_DEPTH: usize = 100;
const MAX_EXPRESSION_DEPTH: usize = 20;
