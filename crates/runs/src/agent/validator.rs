//! Checks values against a JSON Schema that a person or an MCP server wrote, in bounded time and stack.
//!
//! A new definition keeps the stated limits. Any other schema is refused only where it would crash or hang a server.

use std::collections::{HashMap, HashSet};

use jsonschema::{PatternOptions, ValidationError};
use serde_json::Value;

const MOST_VALUES: usize = 20_000;
/// With each reference replaced by what it names.
const MOST_UNFOLDED: usize = 200_000;
const DEEPEST_UNFOLDED: usize = 128;
/// References by anchor or id.
const MOST_NAMED_REFERENCES: usize = 12;
/// Compiled. A schema's patterns share the second equally.
const LARGEST_PATTERN: usize = 10 << 20;
const ALL_PATTERNS: usize = 50 << 20;
/// Of a value whose schema refers to itself.
const DEEPEST_RECURSION: usize = 32;
/// Each level of such a value may take the stack through all the levels of its schema.
const MOST_FRAMES: usize = 1024;
/// Past these, even a stored schema is refused.
const MOST_BEARABLE_UNFOLDED: usize = 10_000_000;
const MOST_PATTERNS_OVER_SHARE: usize = 32;
/// Enough to compile a schema of [`MOST_FRAMES`] levels.
const DEEP_STACK: usize = 256 << 20;

pub struct Validator {
    compiled: jsonschema::Validator,
    /// How many of its references may lead back to where they stand.
    loops: usize,
    deepest_value: u32,
    /// Too large for its faults to be placed.
    is_vast: bool,
}

/// One way in which a value is off the schema.
pub(super) struct Fault {
    pub pointer: String,
    pub message: String,
    pub is_of_type: bool,
}

impl Validator {
    /// For a tool's arguments, where `format` is only a hint.
    pub fn new(schema: &Value) -> Result<Self, String> {
        Self::build(schema, jsonschema::options)
    }

    pub(super) fn with_formats(schema: &Value) -> Result<Self, String> {
        Self::build(schema, || jsonschema::options().should_validate_formats(true))
    }

    fn build<'o>(
        schema: &Value,
        options: impl Fn() -> jsonschema::ValidationOptions<'o> + Sync,
    ) -> Result<Self, String> {
        let mut survey = Survey::new(schema);
        let Extent { levels, values } = survey.measure(schema, 0)?;
        let deepest_value = DEEPEST_RECURSION.min(MOST_FRAMES / levels.max(1)) as u32;
        let compile = |size: usize| {
            let options = options().with_pattern_options(PatternOptions::fancy_regex().size_limit(size));
            options.build(schema).map_err(|error| {
                let is_pattern = error.to_string().contains("regex");
                let hint = format!("; each pattern here may compile to {} KB", size >> 10);
                format!(
                    "not a valid JSON Schema: {}{}",
                    describe(&error),
                    if is_pattern { &hint } else { "" }
                )
            })
        };
        let compile = |size| match levels > DEEPEST_UNFOLDED {
            true => on_deep_stack(|| compile(size)),
            false => compile(size),
        };
        let share = LARGEST_PATTERN.min(ALL_PATTERNS / survey.patterns.len().max(1));
        let compiled = match compile(share) {
            Err(_) if share < LARGEST_PATTERN && survey.may_exceed(share) => compile(LARGEST_PATTERN),
            compiled => compiled,
        }?;
        Ok(Self {
            compiled,
            loops: survey.loops + survey.named,
            deepest_value,
            is_vast: values > MOST_UNFOLDED,
        })
    }

    /// The error is the first fault, with its place.
    pub fn check(&self, value: &Value) -> Result<(), String> {
        self.without_detail(value)
            .unwrap_or_else(|| self.compiled.validate(value).map_err(|error| describe(&error)))
    }

    pub(super) fn faults(&self, value: &Value) -> Vec<Fault> {
        if let Some(verdict) = self.without_detail(value) {
            let whole = |message| Fault { pointer: String::new(), message, is_of_type: false };
            return verdict.err().map(whole).into_iter().collect();
        }
        let fault = |error: ValidationError<'_>| Fault {
            pointer: error.instance_path().to_string(),
            message: describe(&error),
            is_of_type: error.kind().keyword() == "type",
        };
        self.compiled.iter_errors(value).map(fault).collect()
    }

    /// To place a fault, every branch of every union is tried, which under recursion multiplies at each level.
    fn without_detail(&self, value: &Value) -> Option<Result<(), String>> {
        let levels = if self.loops == 0 { 0 } else { depth(value) };
        if levels > self.deepest_value {
            return Some(Err(format!("it is nested more than {} deep, the limit", self.deepest_value)));
        }
        let verdict =
            || self.compiled.is_valid(value).then_some(()).ok_or("it does not match the schema".into());
        (self.is_vast || self.loops.saturating_pow(levels) > MOST_VALUES).then(verdict)
    }
}

fn on_deep_stack<T: Send>(work: impl FnOnce() -> Result<T, String> + Send) -> Result<T, String> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(DEEP_STACK).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| format!("the schema could not be compiled: {error}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn depth(value: &Value) -> u32 {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// Of a part of a schema, with its references followed.
#[derive(Clone, Copy)]
struct Extent {
    values: usize,
    levels: usize,
}

const SCALAR: Extent = Extent { values: 1, levels: 0 };

struct Survey<'a> {
    root: &'a Value,
    /// Each part by its address. It has no extent while it is being measured.
    seen: HashMap<*const Value, Option<Extent>>,
    patterns: HashSet<&'a str>,
    loops: usize,
    is_new: bool,
    /// The parts that have an anchor or an id.
    names: HashMap<&'a str, &'a Value>,
    named: usize,
    /// References whose target was not found here.
    lost: usize,
}

/// How an anchor or an id ends, which is the same wherever it is named from.
fn last_name(address: &str) -> &str {
    address.trim_end_matches('#').rsplit(['/', '#']).next().unwrap_or_default()
}

impl<'a> Survey<'a> {
    fn new(root: &'a Value) -> Self {
        let (mut names, mut parts) = (HashMap::new(), vec![root]);
        while let Some(part) = parts.pop() {
            let own = ["$anchor", "$dynamicAnchor", "$id"].iter().filter_map(|key| part[key].as_str());
            names.extend(own.map(|name| (last_name(name), part)));
            parts.extend(part.as_array().into_iter().flatten());
            parts.extend(part.as_object().into_iter().flat_map(|keywords| keywords.values()));
        }
        let (seen, patterns, is_new) = (HashMap::new(), HashSet::new(), errand_intake::is_new());
        Self { root, seen, patterns, loops: 0, is_new, names, named: 0, lost: 0 }
    }

    /// Whether all its patterns may be compiled in full, though some need more than `share`.
    fn may_exceed(&self, share: usize) -> bool {
        let is_over = |text: &&&str| regex::RegexBuilder::new(text).size_limit(share).build().is_err();
        !self.is_new && self.patterns.iter().filter(is_over).nth(MOST_PATTERNS_OVER_SHARE).is_none()
    }

    /// `above` is the number of levels that lead to `part`. Each part is walked once.
    fn measure(&mut self, part: &'a Value, above: usize) -> Result<Extent, String> {
        let over = |what: String| Err(format!("the schema {what}, the limit"));
        let (deepest, most) = match self.is_new {
            true => (DEEPEST_UNFOLDED, MOST_UNFOLDED),
            false => (MOST_FRAMES, MOST_BEARABLE_UNFOLDED),
        };
        let too_deep = || over(format!("nests more than {deepest} deep, with its references followed"));
        match self.seen.get(&std::ptr::from_ref(part)) {
            Some(Some(extent)) if above + extent.levels > deepest => return too_deep(),
            Some(Some(extent)) => return Ok(*extent),
            Some(None) => {
                self.loops += 1;
                return Ok(SCALAR);
            }
            None if above > deepest => return too_deep(),
            None if self.is_new && self.seen.len() == MOST_VALUES => {
                return over(format!("has more than {MOST_VALUES} values"));
            }
            None => self.seen.insert(part, None),
        };
        let mut extent = SCALAR;
        for inner in self.within(part) {
            let Extent { values, levels } = self.measure(inner, above + 1)?;
            extent = Extent { values: extent.values + values, levels: extent.levels.max(levels + 1) };
        }
        if extent.values > most {
            return over(format!("has more than {most} values, with its references followed"));
        }
        if (if self.is_new { self.named } else { self.lost }) > MOST_NAMED_REFERENCES {
            return over(format!("has more than {MOST_NAMED_REFERENCES} references that are no `#/` path"));
        }
        self.seen.insert(part, Some(extent));
        Ok(extent)
    }

    /// What `part` holds or refers to. Notes its patterns.
    fn within(&mut self, part: &'a Value) -> Vec<&'a Value> {
        let Value::Object(keywords) = part else { return part.as_array().into_iter().flatten().collect() };
        self.patterns.extend(part["pattern"].as_str());
        let by_name = part["patternProperties"].as_object().into_iter().flat_map(|named| named.keys());
        self.patterns.extend(by_name.map(String::as_str));
        let mut inner: Vec<_> = keywords.values().collect();
        for reference in ["$ref", "$dynamicRef", "$recursiveRef"].iter().filter_map(|key| part[key].as_str())
        {
            let reference = percent_encoding::percent_decode_str(reference).decode_utf8_lossy();
            let mut target = reference.strip_prefix('#').and_then(|path| self.root.pointer(path));
            if target.is_none() {
                self.named += 1;
                let (name, path) =
                    reference.find("#/").map_or((&*reference, "#"), |at| reference.split_at(at));
                target = self.names.get(last_name(name)).and_then(|named| named.pointer(&path[1..]));
            }
            self.lost += usize::from(target.is_none());
            inner.extend(target);
        }
        inner
    }
}

fn describe(error: &ValidationError<'_>) -> String {
    const LONGEST: usize = 300;
    let text = error.to_string();
    // The message quotes the value, which may be the whole answer.
    let text = if text.len() > LONGEST { error.masked().to_string() } else { text };
    match error.instance_path().to_string().strip_prefix('/') {
        Some(place) => format!("{}: {text}", place.replace('/', ".")),
        None => text,
    }
}
