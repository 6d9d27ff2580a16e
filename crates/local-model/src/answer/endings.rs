//! Where a text or a list that must stop is best cut.

/// How much of `text` to keep so that it ends with a sentence, a clause or at least a word.
/// `next` is what would have followed.
pub fn natural_end(text: &[u8], next: &[u8]) -> Option<usize> {
    let whole = [text, next].concat();
    let breaks =
        |at: usize| whole.get(at).is_some_and(u8::is_ascii_whitespace) || whole[at..].starts_with(b"\\n");
    let sentence = |at: usize| {
        let ends_with = |marks: &[&str]| marks.iter().any(|mark| text[..at].ends_with(mark.as_bytes()));
        ends_with(&[".", "!", "?"]) && breaks(at) || ends_with(&["。", "！", "？"])
    };
    let clause = |at: usize| {
        whole.get(at).is_some_and(|mark| b",;:.!?".contains(mark))
            && (at + 1 == whole.len() || breaks(at + 1))
    };
    let word = |at: usize| {
        let last = text[at - 1];
        let closes = last.is_ascii_alphanumeric() || !last.is_ascii() || b"%)'.!?".contains(&last);
        closes && (breaks(at) || whole.get(at).is_some_and(|mark| b",;:!?".contains(mark)))
    };
    let last =
        |least: usize, fits: &dyn Fn(usize) -> bool| (least.max(1)..=text.len()).rev().find(|&at| fits(at));
    last(text.len() / 3, &sentence)
        .or_else(|| last(text.len() / 2, &clause))
        .or_else(|| last(1, &|at| word(at) && !dangles(&text[..at])))
        .or_else(|| last(1, &word))
}

/// Whether the last word is an English one that promises more.
fn dangles(text: &[u8]) -> bool {
    const WORDS: &str = "a an and are as at but by for from in is its of on or our that the to with your";
    let last = text.rsplit(u8::is_ascii_whitespace).next().unwrap_or_default();
    WORDS.split(' ').any(|word| word.as_bytes() == last)
}

/// If `items` end by repeating themselves back to back for at least `least` items, how many come
/// before the repetition.
pub fn before_cycle<T: PartialEq>(items: &[T], least: usize) -> Option<usize> {
    echoes(items)
        .find(|&(distance, length)| length >= least.max(distance))
        .map(|(_, length)| items.len() - length)
}

/// If a text's tokens have begun to go round in circles, how many came before that. A name or a
/// phrase may well come up again, so it takes a cycle, a long passage twice, or a phrase four times.
pub fn before_rambling(tokens: &[u32]) -> Option<usize> {
    let passage = || echoes(tokens).map(|(_, length)| length).find(|&length| length >= 32);
    let phrase = || echoes(tokens).map(|(_, length)| length).filter(|&length| length >= 8).nth(2);
    before_cycle(tokens, 12).or_else(|| Some(tokens.len() - passage().or_else(phrase)?))
}

/// Whether a list ends in four texts of which each only adds to the one before.
pub fn is_snowballing(items: &[&[u8]]) -> bool {
    let grows = |pair: &[&[u8]]| pair[0].strip_suffix(b"\"").is_some_and(|start| pair[1].starts_with(start));
    items.last_chunk::<4>().is_some_and(|last| last.windows(2).all(grows))
}

/// For each distance back, how many of the last items also stand that far back.
fn echoes<T: PartialEq>(items: &[T]) -> impl Iterator<Item = (usize, usize)> {
    (1..items.len()).map(|distance| {
        let pairs = items.iter().rev().zip(items.iter().rev().skip(distance));
        (distance, pairs.take_while(|(late, early)| late == early).count())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_ends_at_the_best_break() {
        for (text, next, kept) in [
            ("Warm and light. It also ke", "eps", Some("Warm and light.")),
            ("Hi. A warm hoodie for cold days, made of wo", "ol", Some("Hi. A warm hoodie for cold days")),
            ("A warm hoodie for the out", "doors", Some("A warm hoodie")),
            ("A warm hoodie", " for", Some("A warm hoodie")),
            ("A warm hoodie", ".", Some("A warm hoodie")),
            ("Costs 3.50 or 4", ".25", Some("Costs 3.50")),
            ("暖かい。軽", "い", Some("暖かい。")),
            ("Unbreak", "able", None),
            ("", "A", None),
        ] {
            assert_eq!(natural_end(text.as_bytes(), next.as_bytes()).map(|end| &text[..end]), kept, "{text}");
        }
    }

    #[test]
    fn cycles_are_cut_to_one_round_and_a_repeated_name_is_left() {
        assert_eq!(before_rambling(&[[7, 8].as_slice(), &[1, 2, 3].repeat(5)].concat()), Some(5));
        let name: Vec<u32> = (100..112).collect();
        assert_eq!(before_rambling(&[&name[..], &[1, 2, 3], &name, &[4, 5], &name].concat()), None);
        assert_eq!(before_cycle(&[1, 1, 2, 1, 1], 8), None);
    }
}
