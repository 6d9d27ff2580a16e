//! A parsed template, and the two ways to render it.

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::{
    Error, Escape, Limits, Resolver, Variable,
    render::{self, Answers, Pass},
    syntax::{self, Kind, Node, Usage},
};

/// The passes that stop at a look-up may together take this many times the limit on steps.
const REPEATED_WORK: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub escape: Escape,
    /// What `'now'` means. The default is the system's clock, read once per render.
    pub now: Option<Timestamp>,
    /// Makes `{% random %}` repeatable.
    pub seed: Option<u64>,
    pub limits: Limits,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rendered {
    pub text: String,
    /// Each data variable, as written, that was printed as nothing with no `default` to cover it.
    pub empty: Vec<String>,
    /// The reason given to `abort_message`. The text is then empty.
    pub aborted: Option<String>,
}

/// Parse once, render many times, from any thread.
#[derive(Clone, Debug)]
pub struct Template {
    pub(crate) source: String,
    pub(crate) nodes: Vec<Node>,
    usage: Usage,
}

impl Template {
    pub fn parse(source: &str) -> Result<Self, Error> {
        let (nodes, usage) = syntax::parse(source)?;
        Ok(Self { source: source.to_owned(), nodes, usage })
    }

    /// Renders from the data alone. Reaching a look-up is an error.
    pub fn render(&self, data: &Map<String, Value>, options: &Options) -> Result<Rendered, Error> {
        match render::pass(self, data, options, None)? {
            Pass::Done(rendered) => Ok(rendered),
            Pass::Needs(question) => Err(question.fail("there is no resolver for look-ups here")),
        }
    }

    /// Renders, putting each look-up that is reached to the resolver.
    pub async fn render_with(
        &self,
        data: &Map<String, Value>,
        options: &Options,
        resolver: &dyn Resolver,
    ) -> Result<Rendered, Error> {
        if !self.has_lookups() {
            return self.render(data, options);
        }
        // Every pass must take the same path as the one before it.
        let options = Options {
            now: Some(options.now.unwrap_or_else(Timestamp::now)),
            seed: Some(options.seed.unwrap_or_else(|| fastrand::u64(..))),
            ..*options
        };
        let mut answers = Answers::default();
        let mut spare_steps = options.limits.steps.saturating_mul(REPEATED_WORK);
        loop {
            let question = match render::pass(self, data, &options, Some(&answers))? {
                Pass::Done(rendered) => return Ok(rendered),
                Pass::Needs(question) => question,
            };
            let limit = options.limits.lookups;
            if answers.len() >= limit {
                return Err(question.fail(&format!("the template is over the limit of {limit} look-ups")));
            }
            spare_steps = (spare_steps.checked_sub(question.steps))
                .ok_or_else(|| question.fail("the template takes too many steps between its look-ups"))?;
            let answer = resolver.resolve(&question.lookup).await;
            answer
                .and_then(|answer| answers.add(&question.lookup, answer))
                .map_err(|why| question.fail(&why))?;
        }
    }

    pub fn source(&self) -> &str {
        &self.source
    }

    /// What the template reads from its data, once each, in order. Its content blocks may read more.
    pub fn variables(&self) -> &[Variable] {
        &self.usage.variables
    }

    /// The content blocks that the template names outright, sorted.
    pub fn content_blocks(&self) -> Vec<String> {
        self.usage.content_blocks.iter().cloned().collect()
    }

    /// The catalogs that the template names outright, sorted.
    pub fn catalogs(&self) -> Vec<String> {
        self.usage.catalogs.iter().cloned().collect()
    }

    /// The credentials that `:basic_auth` and `:auth_credentials` name outright, sorted.
    pub fn credentials(&self) -> Vec<String> {
        self.usage.credentials.iter().cloned().collect()
    }

    /// The top-level literal text, joined: what a render prints whatever its data, unless it aborts.
    pub fn fixed_text(&self) -> String {
        let reached = self.nodes.iter().take_while(|node| !node.may_interrupt());
        let texts = reached.filter_map(|node| match &node.kind {
            Kind::Text(text) | Kind::Raw(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    /// Whether rendering may need a resolver.
    pub fn has_lookups(&self) -> bool {
        self.usage.has_lookups
    }
}
