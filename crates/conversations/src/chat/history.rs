//! What a model is told of a chat so far.

use errand_model::Message;

use super::{Line, LineRole};
use crate::message::MOST_RECALLED_BYTES;

/// Of the lines before a turn, those that are read for it.
pub(super) const MOST_LINES: i64 = 80;

const SHORT_RESULT: usize = 2000;

/// Providers want the user to speak first.
const START: &str = "(The customer has not written yet.)";

/// The history, and the input: what the customer has said since they were last answered. Only lines up to `input`
/// count. It is cut only before something that the customer said, so no call loses its result.
pub(super) fn recall(mut lines: Vec<Line>, input: i64, opening: Option<&str>) -> (Vec<Message>, String) {
    let place = |line: &Line| line.work.as_ref().map_or((line.id, false), |(_, after)| (*after, true));
    let is_whole = lines.first().is_some_and(|line| line.id == 1);
    lines.retain(|line| !line.is_aside && !line.is_withheld);
    // A reply that came after the customer's latest words was not an answer to them.
    let last = lines.iter().position(|line| line.id == input).map(|at| lines.remove(at));
    lines.retain(|line| line.role != LineRole::Customer || line.id < input);
    lines.sort_by_key(place);

    let mut messages = Vec::from_iter(opening.filter(|_| is_whole).map(Message::assistant));
    for message in lines.into_iter().chain(last).flat_map(as_messages) {
        match (messages.last_mut(), message) {
            (Some(Message::User { content }), Message::User { content: more }) => {
                *content += &format!("\n{more}")
            }
            (
                Some(Message::Assistant { content, tool_calls, .. }),
                Message::Assistant { content: more, tool_calls: calls, .. },
            ) if tool_calls.is_empty() && calls.is_empty() => {
                *content += &format!("\n\n{more}");
            }
            (_, message) => messages.push(message),
        }
    }
    let said = messages.pop().map(|message| message.content().to_owned()).unwrap_or_default();

    // What was said matters more than the whole of what was looked up.
    if messages.iter().map(size).sum::<usize>() > MOST_RECALLED_BYTES {
        for message in &mut messages {
            if let Message::Tool { content, .. } = message
                && content.len() > SHORT_RESULT
            {
                content.truncate(content.floor_char_boundary(SHORT_RESULT));
                content.push_str("\n[cut here, for room]");
            }
        }
    }
    let mut room = MOST_RECALLED_BYTES as i64;
    let fitting = messages.iter().rev().take_while(|message| {
        room -= size(message) as i64;
        room >= 0
    });
    let first = messages.len() - fitting.count();
    let is_users = |message: &Message| matches!(message, Message::User { .. });
    if is_whole && first == 0 {
        if messages.first().is_some_and(|message| !is_users(message)) {
            messages.insert(0, Message::user(START));
        }
        return (messages, said);
    }
    (messages.into_iter().skip(first).skip_while(|message| !is_users(message)).collect(), said)
}

fn size(message: &Message) -> usize {
    let Message::Assistant { content, tool_calls, .. } = message else { return message.content().len() };
    content.len() + tool_calls.iter().map(|call| call.arguments.to_string().len()).sum::<usize>()
}

fn as_messages(line: Line) -> Vec<Message> {
    let Line { role, mut text, choices, media, work, .. } = line;
    match role {
        LineRole::Customer => {
            for file in &media {
                let kind = if file.content_type.starts_with("image/") { "photo" } else { "file" };
                text += &format!("\n(A {kind} is attached. You cannot see it, but staff can.)");
            }
            vec![Message::user(text.trim())]
        }
        LineRole::Agent if choices.is_empty() => vec![Message::assistant(text)],
        LineRole::Agent => vec![Message::assistant(format!("{text}\n[[{}]]", choices.join("|")))],
        LineRole::Staff => vec![Message::assistant(format!("(A colleague wrote:) {text}"))],
        LineRole::Work => work.map(|(messages, _)| messages).unwrap_or_default(),
        LineRole::Notice | LineRole::Note | LineRole::Event => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use errand_model::ToolCall;

    use super::*;

    fn work(after: i64, bytes: usize) -> Line {
        let call = ToolCall { id: after.to_string(), name: "t".into(), arguments: serde_json::json!({}) };
        let messages = vec![
            Message::Assistant { content: String::new(), tool_calls: vec![call], replay: None },
            Message::Tool { call_id: after.to_string(), name: "t".into(), content: "r".repeat(bytes) },
        ];
        Line { work: Some((messages, after)), ..Line::new(LineRole::Work, "") }
    }

    #[test]
    fn however_it_is_cut_a_call_keeps_its_result() {
        let mut random = fastrand::Rng::with_seed(18);
        for _ in 0..300 {
            let (mut lines, mut heard) = (Vec::new(), 1);
            let count = random.i64(2..120);
            for id in 1..=count {
                let role =
                    [LineRole::Customer, LineRole::Agent, LineRole::Work, LineRole::Note][random.usize(..4)];
                let role = if id == 1 || id == count { LineRole::Customer } else { role };
                heard = if role == LineRole::Customer { id } else { heard };
                let line = if role == LineRole::Work {
                    work(heard, random.usize(..20_000))
                } else {
                    Line::new(role, format!("{}{id}", "x".repeat(random.usize(..2000))))
                };
                lines.push(Line { id, ..line });
            }
            lines.retain(|line| line.id > count - MOST_LINES);
            let (history, said) = recall(lines, count, None);
            assert!(said.ends_with(&count.to_string()));
            assert!(history.iter().map(size).sum::<usize>() <= MOST_RECALLED_BYTES);
            assert!(history.first().is_none_or(|first| matches!(first, Message::User { .. })));
            let is_call = |message: &Message| matches!(message, Message::Assistant { tool_calls, .. } if !tool_calls.is_empty());
            assert!(!history.last().is_some_and(is_call));
            assert!(
                history.windows(2).all(|pair| is_call(&pair[0]) == matches!(pair[1], Message::Tool { .. }))
            );
        }
    }
}
