//! JSON Schemas as llguidance grammars, each compiled once.

mod adapt;
mod outline;

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

use anyhow::Result;
use llguidance::{Matcher, ParserFactory, api::TopLevelGrammar, toktrie::TokEnv};
use serde_json::{Value, json};

pub use self::outline::{Expected, Step};

/// How many compiled schemas are kept.
const KEPT: usize = 64;

pub struct Grammar {
    pub schema: Arc<Value>,
    start: Mutex<Matcher>,
}

impl Grammar {
    /// A matcher at the start of an answer. It shares no state, so one answer cannot spoil another.
    pub fn matcher(&self) -> Matcher {
        self.start.lock().unwrap_or_else(PoisonError::into_inner).deep_clone()
    }
}

pub struct Grammars {
    factory: ParserFactory,
    /// The most recently used is last.
    compiled: Mutex<VecDeque<(String, Arc<Grammar>)>>,
}

impl Grammars {
    pub fn new(vocabulary: TokEnv) -> Result<Self> {
        // No slices: they take longer to build than the few whole masks that answers need.
        let mut factory = ParserFactory::new(&vocabulary, Default::default(), &[])?;
        factory.quiet();
        Ok(Self { factory, compiled: Mutex::default() })
    }

    pub fn get(&self, schema: &Arc<Value>) -> Result<Arc<Grammar>> {
        // Values that differ only in the order of their fields are equal, but their answers are not.
        let key = schema.to_string();
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        let found = compiled.iter().position(|(known, _)| *known == key);
        let grammar = match found.and_then(|index| compiled.remove(index)) {
            Some((_, grammar)) => grammar,
            None => Arc::new(Grammar { schema: schema.clone(), start: Mutex::new(self.compile(schema)?) }),
        };
        if compiled.len() == KEPT {
            compiled.pop_front();
        }
        compiled.push_back((key, grammar.clone()));
        Ok(grammar)
    }

    /// Compiles the strictest form of the schema that llguidance takes.
    fn compile(&self, schema: &Value) -> Result<Matcher> {
        let attempt = |mut schema: Value| {
            if let Some(root) = schema.as_object_mut() {
                let options = json!({
                    "item_separator": ", ",
                    "key_separator": ": ",
                    "whitespace_flexible": false,
                    "coerce_one_of": true,
                    "lenient": true,
                });
                root.insert("x-guidance".to_owned(), options);
            }
            self.factory.create_parser(TopLevelGrammar::from_json_schema(schema))
        };
        let parser = attempt(adapt::closed(schema.clone()))
            .or_else(|_| attempt(adapt::closed(adapt::loosened(schema.clone()))))
            .or_else(|_| attempt(adapt::loosened(schema.clone())))?;
        Ok(Matcher::new(Ok(parser)))
    }
}
