use serde_json::json;

use super::*;

fn entry(place: u32, first: &str, rest: &str) -> Option<Entry> {
    Entry::new(Record { place, id: place.to_string(), values: vec![json!(first), json!(rest)] }, 2)
}

fn by_words(texts: &[&str], query: &str) -> Vec<u32> {
    let mut index = Index::default();
    (1..).zip(texts).for_each(|(place, text)| index.put(place, entry(place, text, "")));
    index.search(query, None, 10, |_| true).into_iter().map(|(_, entry)| entry.place).collect()
}

#[test]
fn words_match_as_people_vary_them() {
    let texts = [
        "Phone KX-TG9333T",
        "Phone KX-TG1032S",
        "Crème brûlée",
        "Returning parcels",
        "送料は無料です",
        "e-mail",
    ];
    for (query, place) in [
        ("kxtg9333t", 1),
        ("TG 1032", 2),
        ("CREME", 3),
        ("return a parcel", 4),
        ("送料", 5),
        ("email", 6),
        ("ＴＧ９３３３", 1),
    ] {
        assert_eq!(by_words(&texts, query).first(), Some(&place), "{query}");
    }
    assert!(by_words(&texts, "tent ?!").is_empty());
}

fn direction(text: &str) -> Vec<f32> {
    let mut random = fastrand::Rng::with_seed(hash(text.as_bytes()) as u64);
    (0..8).map(|_| random.f32() - 0.5).collect()
}

fn embed_all(index: &mut Index) {
    let embed = |entry: Unembedded| {
        let vector = Vector::mean(entry.texts.iter().map(|text| direction(text)));
        (entry.place, (entry.hash, Vector::parse(&vector.to_text()).unwrap()))
    };
    assert!(index.embed(&index.unembedded(usize::MAX).into_iter().map(embed).collect()));
}

#[test]
fn after_any_changes_it_scores_as_a_new_index_would() {
    let mut random = fastrand::Rng::with_seed(6);
    let text = |random: &mut fastrand::Rng| {
        let words = ["tent", "stove", "x200", "red", "wool", "rain", "2l"];
        (0..random.usize(..4)).map(|_| words[random.usize(..words.len())]).collect::<Vec<_>>().join(" ")
    };
    let (mut index, mut texts) = (Index::default(), HashMap::new());
    for _ in 0..40 {
        for _ in 0..random.usize(..30) {
            let (place, first, rest) = (random.u32(1..40), text(&mut random), text(&mut random));
            let (first, rest) = if random.u8(..4) == 0 { Default::default() } else { (first, rest) };
            index.put(place, entry(place, &first, &rest));
            texts.insert(place, (first, rest));
        }
        let mut new = Index::default();
        texts.iter().for_each(|(&place, (first, rest))| new.put(place, entry(place, first, rest)));
        let query = text(&mut random);
        let [changed, new] = [&mut index, &mut new].map(|index| {
            embed_all(index);
            let found = index.search(&query, Some(&direction(&query)), 7, |entry| entry.place % 3 > 0);
            found.into_iter().map(|(score, entry)| (score, entry.place)).collect::<Vec<_>>()
        });
        assert_eq!(changed, new);
    }
    assert!(index.len() > 20 && index.slots.len() < 2 * index.len());
}
