//! Which language a text is in. Counts of letters settle a long one. A message is often too short for that, so
//! its common words vote.

use std::{collections::HashMap, sync::LazyLock};

use whatlang::{Detector, Lang};

use super::KNOWN;

/// More text changes no guess.
const MOST_WORDS: usize = 100;
const MOST_CHARACTERS: usize = 1000;

static LANGUAGES: LazyLock<Vec<(Lang, &str)>> = LazyLock::new(|| {
    KNOWN.iter().filter_map(|(code, known)| Some((Lang::from_code(&known.iso)?, code.as_str()))).collect()
});

static VOTERS: LazyLock<HashMap<&str, Vec<Lang>>> = LazyLock::new(|| {
    let mut voters = HashMap::<_, Vec<_>>::new();
    for &(language, code) in LANGUAGES.iter() {
        KNOWN[code].words.split_whitespace().for_each(|word| voters.entry(word).or_default().push(language));
    }
    voters
});

/// The language's code, or `None` if it is unsure.
pub fn detect(text: &str) -> Option<&'static str> {
    let prose = prose(text);
    let mut words: Vec<_> =
        prose.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let length = words.len();
    words.sort_unstable();
    words.dedup();
    let votes = |language| {
        words.iter().filter(|word| VOTERS.get(**word).is_some_and(|it| it.contains(&language))).count()
    };
    let tally: Vec<_> = LANGUAGES.iter().map(|&(language, _)| (language, votes(language))).collect();
    let most = tally.iter().map(|&(_, votes)| votes).max()?;
    let guess = |least| {
        let among = tally.iter().filter(|&&(_, votes)| votes >= least).map(|&(language, _)| language);
        Detector::with_allowlist(among.collect()).detect(&prose)
    };

    let by_letters = guess(0)?;
    let language = match most {
        _ if by_letters.is_reliable() && votes(by_letters.lang()) + 1 >= most => by_letters.lang(),
        0 => (length >= 5 && by_letters.confidence() > 0.4).then_some(by_letters.lang())?,
        1 => (length >= 3 && votes(by_letters.lang()) == 1).then_some(by_letters.lang())?,
        _ => guess(most).filter(|guess| votes(guess.lang()) == most)?.lang(),
    };
    LANGUAGES.iter().find(|&&(known, _)| known == language).map(|&(_, code)| code)
}

/// Its start in lower case, less the ids, addresses and codes that belong to no language.
fn prose(text: &str) -> String {
    let is_code =
        |word: &&str| word.is_ascii() && word.contains(|c: char| c.is_ascii_digit() || "@/_=".contains(c));
    let words = text.split_whitespace().filter(|word| !is_code(word)).take(MOST_WORDS);
    words
        .flat_map(|word| word.chars().chain([' ']))
        .take(MOST_CHARACTERS)
        .flat_map(char::to_lowercase)
        .collect()
}
