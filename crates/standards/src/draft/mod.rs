//! A journey taken apart for checking: its graph, its templates, and what each step reads and sets. Unlike a plan, it
//! may have any fault.

mod coverage;
mod graph;
mod uses;

use std::{
    collections::{BTreeSet, HashMap},
    sync::{Arc, LazyLock},
};

use errand_deliveries::{CONTEXT_NAMES, ChannelSpec, MessageSpec};
use errand_journeys::{ActionSpec, JourneySpec, MOST_STEPS, StepSpec};
use errand_liquid::Template;
use errand_runs::text::pattern;
use errand_store::{Conn, Result};
use regex::Regex;

pub(crate) use self::{
    coverage::{Coverage, substance},
    uses::Published,
};
use self::{graph::Graph, uses::Uses};

static LIQUID: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)\{%-?\s*comment\s*-?%\}.*?endcomment\s*-?%\}|\{%.*?%\}|\{\{.*?\}\}+"));
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{%-?\s*([a-z_]+)(.*?)%\}"));
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?s)<!--.*?-->|(?i-u:<style).*?</[a-zA-Z]+>|</?[a-zA-Z!][^<>]*>"));

pub(crate) struct Draft {
    pub name: String,
    pub spec: JourneySpec,
    pub graph: Graph,
    pub steps: Vec<Parts>,
    pub uses: Uses,
    /// By a name in the context, the steps that set it.
    setters: HashMap<String, Vec<usize>>,
}

/// What one step is made of.
#[derive(Default)]
pub(crate) struct Parts {
    pub templates: Vec<Template>,
    /// Those that its templates include, directly or not.
    pub blocks: Vec<Arc<Template>>,
    /// The path of each variable in those.
    pub variables: BTreeSet<Vec<String>>,
    /// The fields that its conditions test.
    pub fields: Vec<String>,
}

impl Draft {
    pub async fn load(conn: &mut Conn, name: &str, mut spec: JourneySpec) -> Result<Self> {
        // Too many is a fault of its own, and the graph takes their square.
        spec.steps.truncate(MOST_STEPS + 1);
        let mut steps: Vec<_> = spec.steps.iter().map(Parts::new).collect();
        let blocks =
            steps.iter().flat_map(|step| &step.templates).flat_map(Template::content_blocks).collect();
        let uses = Uses::load(conn, &spec, blocks).await?;
        steps.iter_mut().for_each(|step| step.include(&uses.blocks));

        let mut setters = HashMap::<_, Vec<_>>::new();
        for (index, step) in spec.steps.iter().enumerate() {
            let names = match &step.action {
                ActionSpec::Agent(ask) => vec![&ask.save_as],
                ActionSpec::Context(step) => step.set.keys().collect(),
                _ => Vec::new(),
            };
            names.into_iter().for_each(|name| setters.entry(name.clone()).or_default().push(index));
        }
        Ok(Self { name: name.into(), graph: Graph::new(&spec), spec, steps, uses, setters })
    }

    pub fn id(&self, step: usize) -> &str {
        &self.spec.steps[step].id
    }

    pub fn action(&self, step: usize) -> &ActionSpec {
        &self.spec.steps[step].action
    }

    pub fn message(&self, step: usize) -> Option<&MessageSpec> {
        if let ActionSpec::Message(message) = self.action(step) { Some(message) } else { None }
    }

    pub fn channel(&self, step: usize) -> Option<&ChannelSpec> {
        self.uses.channels.get(&self.message(step)?.channel)
    }

    pub fn agent(&self, step: usize) -> Option<&Published> {
        if let ActionSpec::Agent(ask) = self.action(step) { self.uses.agents.get(&ask.agent) } else { None }
    }

    pub fn is_branch(&self, step: usize) -> bool {
        use ActionSpec::{ActionPaths, AudiencePaths, Decision, Experiment};
        matches!(self.action(step), Decision(_) | AudiencePaths(_) | ActionPaths(_) | Experiment(_))
    }

    pub fn is_campaign(&self) -> bool {
        (0..self.steps.len()).filter_map(|step| self.message(step)).count() == 1
    }

    pub fn setters(&self, name: &str) -> &[usize] {
        self.setters.get(name).map_or(&[], Vec::as_slice)
    }

    /// Those that someone can pass on the way to `step`.
    pub fn setters_before(&self, name: &str, step: usize) -> impl Iterator<Item = usize> {
        self.setters(name).iter().copied().filter(move |&setter| self.graph.precedes(setter, step))
    }
}

impl Parts {
    fn new(step: &StepSpec) -> Self {
        let filters = step.filters().into_iter().filter_map(|(_, filter)| filter);
        Self {
            templates: step.texts().into_iter().filter_map(|(_, text)| Template::parse(text).ok()).collect(),
            fields: filters.flat_map(|filter| filter.fields()).map(String::from).collect(),
            ..Self::default()
        }
    }

    fn include(&mut self, known: &HashMap<String, Arc<Template>>) {
        let mut names: Vec<_> = self.templates.iter().flat_map(Template::content_blocks).collect();
        while let Some(name) = names.pop() {
            if let Some(block) =
                known.get(&name).filter(|&block| !self.blocks.iter().any(|it| Arc::ptr_eq(it, block)))
            {
                names.extend(block.content_blocks());
                self.blocks.push(block.clone());
            }
        }
        self.variables =
            self.all().flat_map(Template::variables).map(|variable| variable.path.clone()).collect();
    }

    pub fn all(&self) -> impl Iterator<Item = &Template> {
        self.templates.iter().chain(self.blocks.iter().map(Arc::as_ref))
    }

    /// The paths that its templates read within the context. An empty one is the whole of it.
    pub fn context_paths(&self) -> impl Iterator<Item = &[String]> {
        let paths = self.variables.iter().filter_map(|path| path.split_first());
        paths.filter(|(root, _)| CONTEXT_NAMES.contains(&root.as_str())).map(|(_, path)| path)
    }

    /// The names in the context that it reads or tests, once each.
    pub fn context_names(&self) -> impl Iterator<Item = &str> {
        let tested = self.fields.iter().filter_map(|field| context_name(field));
        let read = self.context_paths().filter_map(|path| path.first().map(String::as_str));
        read.chain(tested).collect::<BTreeSet<_>>().into_iter()
    }

    /// The name and the arguments of each tag in its Liquid.
    pub fn tags(&self) -> impl Iterator<Item = [&str; 2]> {
        self.all().flat_map(|template| TAG.captures_iter(template.source())).map(|tag| tag.extract().1)
    }

    /// Whether it has text that a sample may never show.
    pub fn has_branches(&self) -> bool {
        self.tags().any(|[name, _]| ["if", "unless", "case", "for", "liquid"].contains(&name))
    }

    /// Whether the variable at `path` seems to be compared as a number.
    pub fn compares(&self, path: &[String]) -> bool {
        path.last().is_some_and(|key| {
            self.tags().any(|[_, markup]| markup.contains(['<', '>']) && markup.contains(key.as_str()))
        })
    }

    /// All that its author wrote for someone to read, in every branch of its Liquid.
    pub fn wording(&self) -> String {
        self.all()
            .map(|template| without_markup(&without_liquid(template.source())))
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// `verdict`, of the field `context.verdict.sentiment`.
pub(crate) fn context_name(field: &str) -> Option<&str> {
    field.strip_prefix("context.")?.split('.').next()
}

pub(crate) fn without_liquid(source: &str) -> String {
    LIQUID.replace_all(source, "…").into_owned()
}

pub(crate) fn without_markup(html: &str) -> String {
    MARKUP.replace_all(html, " ").into_owned()
}
