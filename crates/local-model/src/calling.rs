//! Tool calls as answers. A request with tools becomes one whose schema allows exactly one call with valid
//! arguments, or the final answer written as a call of its own. So any chat model can call tools, trained to or not.

use std::{borrow::Cow, sync::Arc};

use errand_model::{Ending, Message, Reply, Request, Sink, ToolCall, ToolSpec};
use serde::Deserialize;
use serde_json::{Deserializer, Value, json, value::RawValue};

/// Tools' names are made of letters, digits, `_` and `-`, so none has this one.
const FINAL: &str = "final answer";

/// The system prompt, with the tools.
pub fn instructions(request: &Request) -> Cow<'_, str> {
    let own = request.instructions_with_descriptions();
    if request.tools.is_empty() {
        return own;
    }
    let tools: String = request.tools.iter().map(|tool| format!("{}\n", json!(tool))).collect();
    let answer = if request.schema.is_some() { "your answer" } else { "the text for the user" };
    // No example, which a small model would copy.
    format!(
        "{own}\n\nYou can call these tools:\n{tools}\n\
         To call one, reply with its name and arguments as JSON, and you get its result. When you have what \
         you need, reply with the name \"{FINAL}\", and {answer} in the arguments."
    )
    .into()
}

/// What the next step may be: the final answer, or a call of one of `tools`.
pub fn schema(request: &Request, tools: &[ToolSpec]) -> Arc<Value> {
    let text = json!({"type": "object", "properties": {"text": {"type": "string", "minLength": 1}}, "required": ["text"]});
    let tools = tools.iter().map(|tool| (tool.name.as_str(), &tool.parameters));
    let steps = tools.chain([(FINAL, request.schema.as_deref().unwrap_or(&text))]).enumerate();
    let step = |(index, (name, arguments)): (usize, (&str, &Value))| {
        let mut arguments = arguments.clone();
        repoint(&mut arguments, &format!("/anyOf/{index}/properties/arguments"));
        if let Some(keywords) = arguments.as_object_mut() {
            keywords.retain(|keyword, _| keyword != "$id" && keyword != "$schema");
            keywords.insert("type".into(), "object".into());
        }
        json!({"type": "object", "properties": {"name": {"const": name}, "arguments": arguments}, "required": ["name", "arguments"]})
    };
    Arc::new(json!({"anyOf": steps.map(step).collect::<Vec<_>>()}))
}

/// Makes references follow their schema to its place in a larger one.
fn repoint(schema: &mut Value, place: &str) {
    match schema {
        Value::Array(list) => list.iter_mut().for_each(|one| repoint(one, place)),
        Value::Object(keywords) => {
            if let Some(Value::String(target)) = keywords.get_mut("$ref")
                && (target == "#" || target.starts_with("#/"))
            {
                target.insert_str(1, place);
            }
            keywords.values_mut().for_each(|one| repoint(one, place));
        }
        _ => {}
    }
}

/// The conversation as roles and texts, with each earlier step as the model would have written it. A template that
/// knows of no tools gets their results from the user.
pub fn turns(request: &Request, has_tool_role: bool) -> Vec<(&'static str, String)> {
    let step = |name: &str, arguments: &dyn std::fmt::Display| {
        format!(r#"{{"name": {}, "arguments": {arguments}}}"#, json!(name))
    };
    let system = Some(instructions(request)).filter(|text| !text.is_empty());
    let mut turns = Vec::from_iter(system.map(|text| ("system", text.into_owned())));
    for message in &request.messages {
        let turn = match message {
            Message::User { content } => ("user", content.clone()),
            Message::Assistant { tool_calls, .. } if !tool_calls.is_empty() => {
                let calls: Vec<_> = tool_calls.iter().map(|call| step(&call.name, &call.arguments)).collect();
                ("assistant", calls.join("\n"))
            }
            Message::Assistant { content, .. } if request.tools.is_empty() => ("assistant", content.clone()),
            Message::Assistant { content, .. } if request.schema.is_some() => {
                ("assistant", step(FINAL, content))
            }
            Message::Assistant { content, .. } => ("assistant", step(FINAL, &json!({"text": content}))),
            Message::Tool { content, .. } if has_tool_role => ("tool", content.clone()),
            Message::Tool { name, content, .. } => ("user", format!("The result of {name}:\n{content}")),
        };
        // Such templates often insist that roles alternate.
        match turns.last_mut() {
            Some(("user", earlier)) if turn.0 == "user" && matches!(message, Message::Tool { .. }) => {
                earlier.extend(["\n\n", &turn.1]);
            }
            _ => turns.push(turn),
        }
    }
    turns
}

/// Takes a step that was written under [`schema`] apart.
pub fn read(request: &Request, mut reply: Reply) -> Reply {
    #[derive(Deserialize)]
    struct Step {
        name: String,
        arguments: Box<RawValue>,
    }
    let Some(step) =
        serde_json::from_str::<Step>(&reply.text).ok().filter(|_| reply.ending == Ending::Complete)
    else {
        return Reply { ending: Ending::CutShort, ..reply };
    };
    let arguments: Value = serde_json::from_str(step.arguments.get()).unwrap_or_default();
    reply.text = match &request.schema {
        // Half an argument must not be acted on.
        _ if step.name != FINAL && reply.shortened => return Reply { ending: Ending::CutShort, ..reply },
        _ if step.name != FINAL => {
            let id = format!("call_{}", request.messages.len());
            reply.tool_calls.push(ToolCall { id, name: step.name, arguments });
            String::new()
        }
        Some(_) => step.arguments.get().to_owned(),
        None => arguments["text"].as_str().unwrap_or_default().trim().to_owned(),
    };
    reply
}

/// The request's sink, for a text that may be a step: of those it is told only the final answer.
pub fn sink(request: &Request) -> Option<Sink> {
    let sink = request.sink.as_ref()?.without_repeats();
    if request.tools.is_empty() {
        return Some(sink);
    }
    let is_text = request.schema.is_none();
    Some(Sink::new(move |step| sink.tell(answer_so_far(step, is_text).unwrap_or_default().trim())))
}

/// The grammar fixes how a step is spelled.
fn answer_so_far(step: &str, is_text: bool) -> Option<String> {
    /// A surrogate pair, as `\ud83d\ude41`.
    const LONGEST_ESCAPE: usize = 12;
    let arguments = step.strip_prefix(&format!(r#"{{"name": "{FINAL}", "arguments": "#))?;
    if !is_text {
        let whole = <&RawValue>::deserialize(&mut Deserializer::from_str(arguments));
        return Some(whole.map_or(arguments, RawValue::get).to_owned());
    }
    let open = arguments.strip_prefix(r#"{"text": "#)?;
    (0..LONGEST_ESCAPE).find_map(|unfinished| {
        let closed = format!("{}\"", open.get(..open.len().checked_sub(unfinished)?)?);
        String::deserialize(&mut Deserializer::from_str(&closed)).ok()
    })
}

/// Whether the model has only copied its last step, as small ones do until they run out of steps.
pub fn repeats_itself(request: &Request, reply: &Reply) -> bool {
    let last = request.messages.iter().rfind(|message| !matches!(message, Message::Tool { .. }));
    let (Some(Message::Assistant { tool_calls, .. }), [call]) = (last, &reply.tool_calls[..]) else {
        return false;
    };
    tool_calls.iter().any(|earlier| earlier.name == call.name && earlier.arguments == call.arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_start_of_a_step_shows_a_start_of_its_answer_or_nothing() {
        let starts = |step: &str, is_text| -> Vec<_> {
            (0..=step.len()).filter_map(|end| answer_so_far(step.get(..end)?, is_text)).collect()
        };
        let shown =
            starts(r#"{"name": "final answer", "arguments": {"text": "é \"a\"\n\ud83d\ude41\\"}}"#, true);
        assert_eq!(shown.last().unwrap(), "é \"a\"\n🙁\\");
        assert!(
            shown.contains(&"é \"a".to_owned()) && shown.windows(2).all(|two| two[1].starts_with(&two[0]))
        );

        let shown = starts(r#"{"name": "final answer", "arguments": {"ok": true}}"#, false);
        assert_eq!(shown.last().unwrap(), r#"{"ok": true}"#);
        assert_eq!(starts(r#"{"name": "final", "arguments": {"text": "a"}}"#, true), [""; 0]);
    }
}
