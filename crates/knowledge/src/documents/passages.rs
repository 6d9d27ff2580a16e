//! Cuts a document into passages: at its headings, and then where its text breaks best.

use errand_runs::html::Heading;

/// About what the built-in model reads.
const LONGEST: usize = 1000;
const LONGEST_HEADING: usize = 120;
/// From the best place to cut to the worst.
const BREAKS: [&[&str]; 4] = [&["\n\n"], &[". ", ".\n", "? ", "! ", "。"], &["\n"], &[" "]];

#[derive(Debug, PartialEq)]
pub(super) struct Passage {
    /// The headings that it is under, such as `Returns › Refunds`.
    pub heading: String,
    pub text: String,
    pub page: Option<u32>,
}

pub(super) fn under_headings(text: &str, headings: &[Heading]) -> Vec<Passage> {
    let (mut passages, mut path, mut start) = (Vec::new(), Vec::<&Heading>::new(), 0);
    for next in headings.iter().map(Some).chain([None]) {
        let titles = path.iter().map(|heading| heading.title.trim()).filter(|title| !title.is_empty());
        let titles: Vec<_> =
            titles.map(|title| &title[..title.floor_char_boundary(LONGEST_HEADING)]).collect();
        let mut body = text.get(start..next.map_or(text.len(), |next| next.range.start)).unwrap_or_default();
        // A heading with nothing under it is still something that the document says.
        if let Some(last) = path.last().filter(|last| next.is_none_or(|next| next.level <= last.level))
            && body.trim().is_empty()
        {
            body = &last.title;
        }
        passages.extend(cut(body).map(|text| Passage { heading: titles.join(" › "), text, page: None }));
        if let Some(next) = next {
            path.retain(|heading| heading.level < next.level);
            path.push(next);
            start = next.range.end;
        }
    }
    passages
}

pub(super) fn cut(mut text: &str) -> impl Iterator<Item = String> {
    text = text.trim();
    std::iter::from_fn(move || {
        let mut end = text.len();
        if end > LONGEST {
            // The last two pieces share what is left, so that neither is a scrap.
            let most = &text[..text.floor_char_boundary(LONGEST.min(end * 2 / 3))];
            let after =
                |mark: &&str| most.rfind(mark).map(|at| at + mark.len()).filter(|&at| at > most.len() / 3);
            end = BREAKS.iter().find_map(|marks| marks.iter().filter_map(after).max()).unwrap_or(most.len());
        }
        let (piece, rest) = text.split_at(end);
        text = rest.trim_start();
        Some(piece.trim_end().to_owned()).filter(|piece| !piece.is_empty())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cutting_loses_nothing_and_keeps_to_the_length() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let bits = &["word", "é", "語", " ", ". ", "\n", "\n\n"][..random.usize(1..8)];
            let text: String = (0..random.usize(..2000)).map(|_| bits[random.usize(..bits.len())]).collect();
            let pieces: Vec<_> = cut(&text).collect();
            assert!(pieces.iter().all(|piece| (1..=LONGEST).contains(&piece.len())));
            assert_eq!(
                String::from_iter(pieces.concat().split_whitespace()),
                String::from_iter(text.split_whitespace())
            );
        }
    }
}
