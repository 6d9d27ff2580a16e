//! The standard job's one call.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{
    json,
    value::{RawValue, to_raw_value},
};

pub struct Model {
    client: reqwest::Client,
    url: reqwest::Url,
    rules: String,
    format: Box<RawValue>,
}

pub struct Done {
    pub id: i64,
    pub prompt: String,
    pub output: String,
    pub tokens: i64,
}

#[derive(Deserialize)]
struct Customer<'a> {
    name: &'a str,
    city: &'a str,
    orders: i64,
}

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    messages: [Message<&'a str>; 1],
    response_format: &'a RawValue,
}

#[derive(Serialize, Deserialize)]
struct Message<T> {
    role: T,
    content: T,
}

#[derive(Deserialize)]
struct Completion {
    choices: [Choice; 1],
    usage: Usage,
}

#[derive(Deserialize)]
struct Choice {
    message: Message<String>,
}

#[derive(Deserialize)]
struct Usage {
    total_tokens: i64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "reading it is the validation")]
struct Answer {
    subject: String,
    segment: Segment,
    score: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Segment {
    New,
    Loyal,
    Lapsed,
}

impl Model {
    pub fn new(url: &str, rules: String) -> Result<Self> {
        let properties = json!({
            "subject": {"type": "string"},
            "segment": {"type": "string", "enum": ["new", "loyal", "lapsed"]},
            "score": {"type": "number"},
        });
        let required = ["subject", "segment", "score"];
        let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        let format = json!({"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": schema}});
        Ok(Self {
            client: reqwest::Client::builder().no_proxy().build()?,
            url: format!("{url}/v1/chat/completions").parse()?,
            rules,
            format: to_raw_value(&format)?,
        })
    }

    pub async fn ask(&self, id: i64, customer: &str) -> Result<Done> {
        let Customer { name, city, orders } = serde_json::from_str(customer)?;
        let prompt = format!("{}Customer: {name} from {city}, {orders} orders.", self.rules);
        let messages = [Message { role: "user", content: prompt.as_str() }];
        let request = Request { model: "mock", messages, response_format: &self.format };
        let response = self.client.post(self.url.clone()).json(&request).send().await?.error_for_status()?;
        let Completion { choices: [Choice { message }], usage } = response.json().await?;
        serde_json::from_str::<Answer>(&message.content)?;
        Ok(Done { id, prompt, output: message.content, tokens: usage.total_tokens })
    }
}
