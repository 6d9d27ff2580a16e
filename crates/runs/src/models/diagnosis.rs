//! Finds what is wrong with a provider's set-up, step by step.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use errand_model::{Ending, Hosted, Message, ModelError, Request};
use errand_store::Result;
use serde_json::{Value, json};

use crate::{Failure, Runner, usage};

const MOST_LISTED: usize = 12;

/// What each step found: that it is fine, or what is wrong. Without a `model`, those that agents
/// use are tried. The calls hold no one's data, and are no runs.
pub async fn diagnose(
    runner: &Runner,
    name: &str,
    model: Option<&str>,
) -> Result<Vec<Result<String, String>>> {
    let provider = runner.models.provider(&mut *runner.db.reader().acquire().await?, name).await?;
    let hosted = match &provider.hosted {
        Ok(hosted) => hosted,
        Err(error) => return Ok(vec![Err(explain(error))]),
    };
    let models: BTreeSet<_> = match model {
        Some(model) => [model.to_owned()].into(),
        None => {
            let used = usage::agents(runner)
                .await?
                .into_iter()
                .flat_map(|agent| agent.backup_models.into_iter().chain([agent.model]));
            used.filter_map(|model| Some(model.strip_prefix(name)?.strip_prefix('/')?.to_owned())).collect()
        }
    };

    let (address, listed) = (provider.spec.address(), hosted.list_models().await);
    let mut findings = Vec::new();
    for model in &models {
        findings.push(try_model(hosted, model).await);
    }
    match listed {
        Ok(names) => {
            let more = if names.len() > MOST_LISTED {
                format!(" and {} more", names.len() - MOST_LISTED)
            } else {
                String::new()
            };
            let names = names[..names.len().min(MOST_LISTED)].join(", ");
            findings.insert(0, Ok(format!("{address} answers, and offers: {names}{more}")));
        }
        // Some servers and keys may call models but not list them.
        Err(_) if findings.iter().any(Result::is_ok) => {}
        Err(error) => findings.insert(0, Err(format!("{address}: {}", explain(&error)))),
    }
    Ok(findings)
}

async fn try_model(hosted: &Hosted, model: &str) -> Result<String, String> {
    let schema = json!({"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"], "additionalProperties": false});
    let request = Request {
        instructions: "Answer in JSON, with `ok` set to true.".into(),
        messages: vec![Message::user("Is this connection working?")],
        schema: Some(Arc::new(schema)),
        tools: Vec::new(),
        thinking: None,
        temperature: None,
        max_output_tokens: 2048,
        timeout: Duration::from_secs(20),
        sink: None,
    };
    let reply = hosted
        .model(model)
        .complete(&request)
        .await
        .map_err(|error| format!("{model}: {}", explain(&error)))?;
    if reply.ending == Ending::Complete
        && serde_json::from_str::<Value>(&reply.text).is_ok_and(|answer| answer.is_object())
    {
        return Ok(format!("{model} answers in JSON, in {} ms", reply.elapsed.as_millis()));
    }
    let start = &reply.text[..reply.text.floor_char_boundary(80)];
    Err(format!(
        "{model} answers, but not with the JSON that was asked for ({start:?}); it may not support structured output"
    ))
}

fn explain(error: &ModelError) -> String {
    let advice = match error {
        ModelError::Auth(_) | ModelError::Forbidden(_) => "check the API key",
        ModelError::Quota(_) => "check the account's balance and spending limits",
        ModelError::RateLimited { .. } => "the key works, but the provider is busy; try again",
        ModelError::Timeout | ModelError::CutOff(_) => "check base_url and the network",
        ModelError::Unavailable(_) => "check base_url and the model's name",
        ModelError::Rejected(_) | ModelError::TooLong { .. } => {
            "check the provider's type, and that the model supports structured output"
        }
    };
    format!("{error} ({}); {advice}", Failure::from(error).reason)
}
