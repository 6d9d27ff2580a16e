//! Calls that several catalog rows share.

use serde_json::{Map, Value, json};

use super::{Call, Play};

impl Call {
    /// Each row's key and input, if rows share it.
    pub fn rows(&self) -> Option<Vec<(u64, String)>> {
        let rows: Map<String, Value> = serde_json::from_str(&self.input).ok()?;
        rows.into_iter().map(|(key, input)| Some((key.parse().ok()?, input.as_str()?.to_owned()))).collect()
    }
}

impl Play {
    pub fn answers(answers: impl IntoIterator<Item = (u64, Value)>) -> Self {
        let entries = answers.into_iter().map(|(key, answer)| json!({"row": key, "answer": answer}));
        Self::json(json!({"answers": entries.collect::<Vec<_>>()}))
    }
}
