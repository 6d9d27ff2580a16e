//! The parsed form of a template.

use crate::{filters::Filter, value::Number};

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub at: usize,
    pub kind: Kind,
}

impl Node {
    /// Whether this holds a `break` or a `continue` that skips what comes after it.
    pub fn may_interrupt(&self) -> bool {
        let any = |nodes: &[Self]| nodes.iter().any(Self::may_interrupt);
        match &self.kind {
            Kind::Break | Kind::Continue => true,
            Kind::Capture(_, body) | Kind::IfChanged(body) => any(body),
            Kind::If(branches) => branches.iter().any(|branch| any(&branch.body)),
            Kind::Case(_, whens) => whens.iter().any(|when| any(&when.body)),
            Kind::For(spec) => any(&spec.otherwise),
            _ => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Text(String),
    /// Unlike text, kept even when it is white space in a block that prints nothing else.
    Raw(String),
    Output(Expr),
    Assign(String, Expr),
    Capture(String, Vec<Node>),
    /// `if` and `unless`. The first branch that holds is taken.
    If(Vec<Branch>),
    Case(Expr, Vec<When>),
    For(Box<Loop>),
    TableRow(Box<Loop>),
    Break,
    Continue,
    Cycle(Box<Cycle>),
    Increment(String),
    Decrement(String),
    IfChanged(Vec<Node>),
    Include(Box<Partial>),
    Render(Box<Partial>),
    Abort(Option<Expr>),
    Random(Option<Expr>),
    Catalog(Box<Catalog>),
    ConnectedContent(Box<ConnectedContent>),
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Nil,
    Bool(bool),
    Number(Number),
    Text(String),
    Blank,
    Empty,
    Range {
        at: usize,
        ends: Box<[Expr; 2]>,
    },
    Path(Box<Path>),
    ContentBlock {
        at: usize,
        name: Box<Expr>,
    },
    Filtered(Box<Expr>, Vec<FilterCall>),
    /// A word of one of Braze's tags: text and outputs.
    Interpolated(Vec<Node>),
}

#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub at: usize,
    pub written: String,
    pub root: Key,
    pub keys: Vec<Key>,
}

#[derive(Clone, Debug)]
pub(crate) enum Key {
    /// `name`
    Name(String),
    /// `${name}`
    Attribute(String),
    /// `[expression]`
    Index(Expr),
}

impl Key {
    /// The key, when it is known without rendering.
    pub fn fixed(&self) -> Option<&str> {
        match self {
            Self::Name(name) | Self::Attribute(name) | Self::Index(Expr::Text(name)) => Some(name),
            Self::Index(_) => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct FilterCall {
    pub at: usize,
    pub filter: &'static Filter,
    pub arguments: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub(crate) struct Branch {
    /// `None` for `else`.
    pub condition: Option<Condition>,
    pub negated: bool,
    pub body: Vec<Node>,
}

/// Tests, each with the word that joins it to all those after it: Liquid groups from the right.
pub(crate) type Condition = Vec<(Test, Option<Join>)>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Join {
    And,
    Or,
}

#[derive(Clone, Debug)]
pub(crate) struct Test {
    pub at: usize,
    pub left: Expr,
    pub right: Option<(Operator, Expr)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Contains,
}

#[derive(Clone, Debug)]
pub(crate) struct When {
    /// Empty for `else`.
    pub values: Vec<Expr>,
    pub body: Vec<Node>,
}

#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub variable: String,
    pub collection: Expr,
    /// `forloop.name`, by which `offset: continue` finds where the last loop stopped.
    pub name: String,
    pub limit: Option<Expr>,
    pub offset: Option<Expr>,
    pub continues: bool,
    pub reversed: bool,
    pub columns: Option<Expr>,
    pub body: Vec<Node>,
    pub otherwise: Vec<Node>,
}

#[derive(Clone, Debug)]
pub(crate) struct Cycle {
    /// Cycles whose groups are equal share one position.
    pub group: Expr,
    pub values: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub(crate) struct Partial {
    pub name: Expr,
    /// The value after `with` or `for`.
    pub subject: Option<Expr>,
    pub repeats: bool,
    pub alias: Option<String>,
    pub arguments: Vec<(String, Expr)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Catalog {
    pub name: Expr,
    pub wanted: Wanted,
    pub rerender: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Wanted {
    Ids(Vec<Expr>),
    Selection(Expr),
}

#[derive(Clone, Debug)]
pub(crate) struct ConnectedContent {
    pub url: Expr,
    pub method: Option<Expr>,
    pub headers: Option<Expr>,
    pub body: Option<Expr>,
    pub content_type: Option<Expr>,
    pub credentials: Option<Expr>,
    pub cache_max_age: Option<Expr>,
    pub save: Option<String>,
    pub no_cache: bool,
    pub retry: bool,
    pub rerender: bool,
}

impl ConnectedContent {
    /// The variable that takes a JSON response when there is no `:save`.
    pub const UNSAVED: &str = "connected";
}
