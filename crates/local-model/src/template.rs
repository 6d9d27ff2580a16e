//! The model's own chat template, rendered as `transformers` renders it.

use anyhow::Result;
use minijinja::{Environment, Error, ErrorKind, Value, context, syntax::SyntaxConfig};

use crate::{
    files::Files,
    vocabulary::{Vocabulary, special_token},
};

const NAME: &str = "chat template";

pub struct Template {
    environment: Environment<'static>,
    /// Whether the template has Qwen3's switch for thinking.
    pub can_think: bool,
    /// Whether it lays out tool calls, and so knows the role of their results.
    pub knows_tools: bool,
}

impl Template {
    pub fn load(files: &Files) -> Result<Self> {
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", |message: String| -> Result<(), Error> {
            Err(Error::new(ErrorKind::InvalidOperation, message))
        });
        environment.add_function("strftime_now", |format: String| {
            jiff::fmt::strtime::format(format, jiff::Timestamp::now())
                .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
        });
        for name in ["bos_token", "eos_token", "pad_token", "unk_token"] {
            if let Some(token) = special_token(files, name) {
                environment.add_global(name, token.to_owned());
            }
        }
        environment.add_template_owned(NAME, files.template.clone())?;
        let has = |word| files.template.contains(word);
        Ok(Self { environment, can_think: has("enable_thinking"), knows_tools: has("tool_calls") })
    }

    /// The tokens of a conversation, given as roles and texts, up to where the answer starts.
    pub fn prompt<'a>(
        &self,
        turns: impl Iterator<Item = (&'a str, &'a str)>,
        think: bool,
        vocabulary: &Vocabulary,
    ) -> Result<Vec<u32>> {
        let messages: Vec<Value> =
            turns.map(|(role, text)| context! { role, content => vocabulary.protect(text) }).collect();
        let variables = context! { messages, add_generation_prompt => true, enable_thinking => think };
        vocabulary.encode_prompt(&self.environment.get_template(NAME)?.render(variables)?)
    }
}
