//! The forms that a reply takes: its choices, and the messages that carry it to a phone.

use errand_channels::twilio::LONGEST_BODY;
use serde_json::Value;

const MOST_CHOICES: usize = 10;
const LONGEST_CHOICE: usize = 100;
/// Of one reply. A model that runs on must not run up the bill.
pub(super) const MOST_PARTS: usize = 3;

/// Takes the choices off a reply that ends in `[[One|Two]]`.
pub(super) fn with_choices(reply: &str) -> (&str, Vec<String>) {
    let (mut text, mut choices) = (reply.trim(), Vec::new());
    while let Some((before, list)) = text.strip_suffix("]]").and_then(|rest| rest.rsplit_once("[[")) {
        let listed = list.split('|').map(str::trim).filter(|choice| !choice.is_empty());
        choices.extend(listed.rev().map(|choice| choice.chars().take(LONGEST_CHOICE).collect::<String>()));
        text = before.trim_end();
    }
    choices.reverse();
    choices.truncate(MOST_CHOICES);
    if choices.is_empty() { (reply.trim(), choices) } else { (text, choices) }
}

/// What may be shown of a reply that is still being written.
pub(super) fn so_far(reply: &str) -> &str {
    reply.split_once("[[").map_or(reply, |(text, _)| text).trim_end_matches('[').trim()
}

/// In lower case, and without the punctuation around it.
pub(super) fn bare(text: &str) -> String {
    text.trim_matches(|c: char| !c.is_alphanumeric()).replace(',', "").to_lowercase()
}

/// What stands before each choice on a phone. Choices that are numbers themselves get letters.
fn labels(choices: &[String]) -> Vec<String> {
    let has_numbers = choices.iter().any(|choice| choice.parse::<u8>().is_ok());
    let label = |(n, letter): (usize, char)| if has_numbers { letter.into() } else { n.to_string() };
    (1..=choices.len()).zip('A'..='Z').map(label).collect()
}

/// The choice that a bare label stands for.
pub(super) fn chosen<'a>(said: &str, choices: &'a [String]) -> Option<&'a String> {
    let said = said.trim().trim_end_matches(['.', ')']);
    choices.get(labels(choices).iter().position(|label| label.eq_ignore_ascii_case(said))?)
}

/// Whether the whole message asks for a person. That must work while the model does not.
pub(super) fn calls_for_a_person(said: &str) -> bool {
    let said = bare(said);
    let wanted = ["talk to a ", "speak to a ", "talk to an ", "speak to an "]
        .iter()
        .find_map(|it| said.strip_prefix(it));
    let wanted = wanted.unwrap_or(&said).trim_end_matches(" please");
    ["human", "person", "real person", "agent", "live agent", "operator", "representative"].contains(&wanted)
}

/// A call as it would be made, for a customer to confirm.
pub(super) fn describe_call(tool: &str, arguments: &Value) -> String {
    fn add(lines: &mut Vec<String>, name: &str, value: &Value) {
        match value {
            Value::Object(fields) => fields.iter().for_each(|(name, value)| add(lines, name, value)),
            Value::Null => {}
            // No value may pass for a line of its own.
            Value::String(text) => {
                lines.push(format!("{}: {}", in_words(name), text.replace(char::is_control, " ")))
            }
            other => lines.push(format!("{}: {other}", in_words(name))),
        }
    }
    let mut lines = vec![in_words(tool)];
    add(&mut lines, "", arguments);
    lines.join("\n")
}

fn in_words(name: &str) -> String {
    let name = name.replace(|c: char| c == '_' || c == '-' || c.is_control(), " ");
    let mut letters = name.trim().chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The messages that carry a line to a phone. Its choices are numbered, and are never what is cut.
pub(super) fn parts(text: &str, choices: &[String], how_to_choose: &str) -> Vec<String> {
    let labels = labels(choices);
    let how_to_choose = if labels.first().is_some_and(|first| first == "1") { how_to_choose } else { "" };
    let numbered = labels.iter().zip(choices).map(|(label, choice)| format!("{label}. {choice}\n"));
    let menu = (!choices.is_empty()).then(|| numbered.collect::<String>() + how_to_choose);
    let (mut rest, mut parts) = (text.trim(), Vec::<String>::new());
    while !rest.is_empty() && parts.len() < MOST_PARTS {
        let (part, after) = rest.split_at(end_of_part(rest));
        rest = after.trim_start();
        let is_cut = parts.len() + 1 == MOST_PARTS && !rest.is_empty();
        parts.push(format!("{}{}", part.trim_end(), if is_cut { "..." } else { "" }));
    }
    match (menu, parts.last_mut()) {
        (Some(menu), Some(last)) if units(last) + units(&menu) + 2 <= LONGEST_BODY => {
            *last += &format!("\n\n{menu}")
        }
        (menu, _) => parts.extend(menu.map(|menu| menu[..end_of_part(&menu)].to_owned())),
    }
    parts
}

/// Twilio counts an emoji twice.
fn units(text: &str) -> usize {
    text.encode_utf16().count()
}

/// After a paragraph, a sentence or a word, if the second half of what fits has one.
fn end_of_part(text: &str) -> usize {
    let mut used = 0;
    let too_far = text.char_indices().find(|(_, c)| {
        used += c.len_utf16();
        used > LONGEST_BODY - "...".len()
    });
    let Some((end, _)) = too_far else { return text.len() };
    let after = |gap: &str| text[..end].rfind(gap).filter(|at| *at > end / 2).map(|at| at + gap.len());
    ["\n", ". ", "。", " "].into_iter().find_map(after).unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_come_off_the_end_of_a_reply() {
        assert_eq!(with_choices("Which?\n[[ Red | Blue ]]\n"), ("Which?", vec!["Red".into(), "Blue".into()]));
        assert_eq!(with_choices("Which? [[Red]] [[Blue]]").1, ["Red", "Blue"]);
        assert_eq!(with_choices("a[[0]] is a list"), ("a[[0]] is a list", vec![]));
        assert_eq!(["Which?\n[", "Which?\n[[Re"].map(so_far), ["Which?"; 2]);
    }

    #[test]
    fn a_number_is_never_taken_for_another() {
        let sizes = ["2", "3", "4"].map(String::from);
        assert_eq!(parts("Size?", &sizes, "Pick."), ["Size?\n\nA. 2\nB. 3\nC. 4\n"]);
        assert_eq!([chosen("2", &sizes), chosen("b)", &sizes)], [None, Some(&sizes[1])]);
    }

    #[test]
    fn any_reply_fits_its_messages_and_loses_nothing_until_it_is_too_long() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..200 {
            let pieces = ["word", " ", ". ", "\n", "😀", "語"];
            let kinds = random.usize(1..=pieces.len());
            let text: String = (0..random.usize(1..2500)).map(|_| pieces[random.usize(..kinds)]).collect();
            let choices = vec!["x".repeat(LONGEST_CHOICE); random.usize(..=MOST_CHOICES)];
            let sent = parts(&text, &choices, "Pick.");
            assert!(sent.len() <= MOST_PARTS + 1 && sent.iter().all(|part| units(part) <= LONGEST_BODY));
            let letters = |text: &str| text.split_whitespace().collect::<String>();
            assert!(units(&text) > 2300 || letters(&sent.concat()).starts_with(&letters(&text)));
            assert_eq!(sent.concat().ends_with("Pick."), !choices.is_empty());
        }
    }
}
