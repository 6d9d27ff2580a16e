//! Reads a request in any wire format into one form for scripts and assertions.

use std::time::Instant;

use axum::http::Method;
use serde_json::Value;

use crate::loopback::find_header;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Format {
    Chat,
    Responses,
    Anthropic,
    Gemini,
}

impl Format {
    /// `None` for a route that no provider has.
    pub fn of(method: &Method, path: &str, headers: &[(String, String)]) -> Option<Self> {
        let segments: Vec<_> = path.split('/').skip(1).collect();
        let is_anthropic = find_header(headers, "anthropic-version").is_some();
        let is_gemini = path.starts_with("/v1beta/") || find_header(headers, "x-goog-api-key").is_some();
        Some(match (method.as_str(), segments.as_slice()) {
            ("POST", ["v1" | "serving-endpoints", "chat", "completions"])
            | ("POST", ["openai", "deployments", _, "chat", "completions"]) => Self::Chat,
            ("POST", ["v1", "responses"] | ["openai", "v1", "responses"]) => Self::Responses,
            ("POST", ["v1", "messages"]) | ("GET", ["v1", "models"]) if is_anthropic => Self::Anthropic,
            ("POST", ["v1beta" | "v1", "models", action])
                if action.ends_with(":generateContent") || action.ends_with(":streamGenerateContent") =>
            {
                Self::Gemini
            }
            ("GET", ["v1beta" | "v1", "models"]) if is_gemini => Self::Gemini,
            (
                "GET",
                ["v1" | "openai", "models"]
                | ["openai", "v1", "models"]
                | ["api", "2.0", "serving-endpoints"],
            ) => Self::Chat,
            _ => return None,
        })
    }
}

/// One request for an answer.
#[derive(Debug, Clone)]
pub struct Call {
    /// From 0, in order of arrival.
    pub number: usize,
    pub at: Instant,
    pub model: String,
    pub instructions: String,
    /// The text of each turn after the instructions, tool results included.
    pub messages: Vec<String>,
    /// The last user message.
    pub input: String,
    /// The schema as sent in the provider's own field for it.
    pub schema: Option<Value>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    pub tool_results: Vec<String>,
    pub api_key: Option<String>,
    /// With its query.
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Value,
}

impl Call {
    pub fn header(&self, name: &str) -> Option<&str> {
        find_header(&self.headers, name)
    }

    pub fn is_streamed(&self) -> bool {
        self.body["stream"] == true || self.path.ends_with(":streamGenerateContent?alt=sse")
    }

    pub(super) fn read(
        number: usize,
        format: Format,
        path: String,
        headers: Vec<(String, String)>,
        body: Value,
    ) -> Self {
        let (instructions, turns, schema) = match format {
            Format::Chat => (&Value::Null, "messages", "/response_format/json_schema/schema"),
            Format::Responses => (&body["instructions"], "input", "/text/format/schema"),
            Format::Anthropic => (&body["system"], "messages", "/output_config/format/schema"),
            Format::Gemini => {
                (&body["systemInstruction"]["parts"], "contents", "/generationConfig/responseJsonSchema")
            }
        };
        let turns: Vec<_> = items(&body[turns]).iter().flat_map(texts_by_role).collect();
        let by = |wanted: Role| {
            turns.iter().filter(move |(role, _)| *role == wanted).map(|(_, text)| text.clone())
        };
        let tools = items(body["tools"][0].get("functionDeclarations").unwrap_or(&body["tools"])).iter();
        let model_in_path = path.split(['/', ':']).nth(3);
        let bearer = find_header(&headers, "authorization").and_then(|value| value.strip_prefix("Bearer "));
        let own_header =
            ["x-api-key", "api-key", "x-goog-api-key"].iter().find_map(|name| find_header(&headers, name));
        Self {
            number,
            at: Instant::now(),
            model: body["model"].as_str().or(model_in_path).unwrap_or_default().to_owned(),
            instructions: text(instructions) + &by(Role::System).collect::<String>(),
            messages: turns
                .iter()
                .filter(|(role, _)| *role != Role::System)
                .map(|(_, text)| text.clone())
                .collect(),
            input: by(Role::User).next_back().unwrap_or_default(),
            schema: body.pointer(schema).cloned(),
            tools: tools.map(|tool| text(&tool.get("function").unwrap_or(tool)["name"])).collect(),
            tool_results: by(Role::Tool).collect(),
            api_key: bearer.or(own_header).map(str::to_owned),
            path,
            headers,
            body,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    System,
    User,
    Assistant,
    Tool,
}

fn texts_by_role(turn: &Value) -> Vec<(Role, String)> {
    let role = match turn["role"].as_str() {
        Some("system" | "developer") => Role::System,
        Some("user") => Role::User,
        Some("tool") => Role::Tool,
        _ => Role::Assistant,
    };
    let piece = |block: &Value| {
        let result = block.pointer("/functionResponse/response/output");
        match (block["type"].as_str(), result) {
            (Some("function_call_output"), _) => Some((Role::Tool, text(&block["output"]))),
            (Some("tool_result"), _) => Some((Role::Tool, text(&block["content"]))),
            (_, Some(result)) => Some((Role::Tool, text(result))),
            _ => block.as_str().or(block["text"].as_str()).map(|text| (role, text.to_owned())),
        }
    };
    match turn.get("content").or(turn.get("parts")).unwrap_or(turn) {
        Value::Array(blocks) => blocks.iter().filter_map(piece).collect(),
        whole => piece(whole).into_iter().collect(),
    }
}

/// A string, or the text of a list of blocks.
fn text(content: &Value) -> String {
    let blocks = items(content).iter().filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(blocks).collect()
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
