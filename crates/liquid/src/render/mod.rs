//! One pass over a template's tree.

mod answers;
mod catalog;
mod connected_content;
mod expression;
mod loops;
mod nodes;
mod partials;
pub(crate) mod request;
mod scope;

use std::cell::OnceCell;

use elsa::FrozenVec;
use jiff::Timestamp;
use serde_json::{Map, Value as Json};

pub(crate) use self::answers::{Answers, Question};
use self::scope::{Gaps, Scope};
use crate::{Error, Lookup, Options, Rendered, Template, budget::Budget, error::Fallible, value::Builder};

pub(crate) enum Pass {
    Done(Rendered),
    Needs(Question),
}

pub(crate) fn pass(
    template: &Template,
    data: &Map<String, Json>,
    options: &Options,
    answers: Option<&Answers>,
) -> Result<Pass, Error> {
    let world = World {
        budget: Budget::new(options.limits),
        now: options.now.map_or_else(OnceCell::new, OnceCell::from),
        documents: FrozenVec::new(),
        templates: FrozenVec::new(),
    };
    let mut renderer = Renderer {
        world: &world,
        budget: &world.budget,
        data,
        answers,
        scope: Scope::default(),
        gaps: Gaps::default(),
        random: options.seed.map(fastrand::Rng::with_seed),
        depth: 0,
        rerendering: false,
    };
    let mut out = Builder::for_destination(options.escape, template.source.len() + 128, &world.budget);
    let Err(stop) = renderer.nodes(&template.nodes, &mut out) else {
        return Ok(Pass::Done(Rendered {
            text: out.into_string(),
            empty: renderer.gaps.finish(),
            aborted: None,
        }));
    };
    let Stop { at, within, reason } = *stop;
    let error = |message: String| Error::new(&template.source, at, within.unwrap_or_default() + &message);
    match reason {
        Reason::Fault(message) => Err(error(message)),
        Reason::Abort(reason) => Ok(Pass::Done(Rendered { aborted: Some(reason), ..Rendered::default() })),
        Reason::Needs(lookup) => {
            Ok(Pass::Needs(Question { lookup, place: error(String::new()), steps: world.budget.spent() }))
        }
    }
}

/// What outlives every value of a pass, so that values can borrow from it.
pub(crate) struct World {
    pub budget: Budget,
    now: OnceCell<Timestamp>,
    documents: FrozenVec<Box<Json>>,
    templates: FrozenVec<Box<Template>>,
}

impl World {
    pub fn now(&self) -> Timestamp {
        *self.now.get_or_init(Timestamp::now)
    }

    pub fn keep(&self, document: Json) -> &Json {
        self.documents.push_get(Box::new(document))
    }
}

struct Renderer<'a> {
    world: &'a World,
    budget: &'a Budget,
    data: &'a Map<String, Json>,
    answers: Option<&'a Answers>,
    scope: Scope<'a>,
    gaps: Gaps<'a>,
    random: Option<fastrand::Rng>,
    depth: usize,
    rerendering: bool,
}

/// What the enclosing loop should do next.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
}

/// Why a pass ended early.
struct Stop {
    at: usize,
    /// The place inside a content block, when `at` is the tag that brought the block in.
    within: Option<String>,
    reason: Reason,
}

enum Reason {
    Fault(String),
    Abort(String),
    Needs(Lookup),
}

type Outcome<T> = Result<T, Box<Stop>>;

#[cold]
fn stop<T>(at: usize, reason: Reason) -> Outcome<T> {
    Err(Box::new(Stop { at, within: None, reason }))
}

fn fault<T>(at: usize, message: impl Into<String>) -> Outcome<T> {
    stop(at, Reason::Fault(message.into()))
}

trait Locate<T> {
    fn at(self, at: usize) -> Outcome<T>;
}

impl<T> Locate<T> for Fallible<T> {
    #[inline]
    fn at(self, at: usize) -> Outcome<T> {
        self.or_else(|message| fault(at, message))
    }
}
