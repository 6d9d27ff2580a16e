//! The forward pass against `transformers`, whose logits `scripts/fixtures/local_model.py` saved.

use serde::Deserialize;

use super::*;
use crate::{
    template::Template,
    testing::{FIXTURES, files, network},
    vocabulary::Vocabulary,
};

#[derive(Deserialize)]
struct Reference {
    messages: Vec<Turn>,
    tokens: Vec<u32>,
    rows: Vec<Highest>,
}

#[derive(Deserialize)]
struct Turn {
    role: String,
    content: String,
}

#[derive(Deserialize)]
struct Highest {
    position: usize,
    ids: Vec<usize>,
    logits: Vec<f32>,
}

fn reference(name: &str) -> Reference {
    serde_json::from_slice(&std::fs::read(format!("{FIXTURES}/{name}.json")).unwrap()).unwrap()
}

fn all_logits(network: &Network, tokens: &[u32]) -> Vec<Vec<f32>> {
    let feed = Feed { sequence: &mut network.pages.sequence(), tokens, wanted: tokens.len() };
    network.forward(&mut [feed], &mut Workspace::default()).unwrap().to_vec()
}

/// The root-mean-square error in the gaps between logits, which are all that matters of them.
fn error(logits: &[Vec<f32>], reference: &Reference) -> f32 {
    let mut squares = Vec::new();
    for row in &reference.rows {
        let errors =
            row.ids.iter().zip(&row.logits).map(|(&id, expected)| logits[row.position][id] - expected);
        let mean = errors.clone().sum::<f32>() / row.ids.len() as f32;
        squares.extend(errors.map(|error| (error - mean).powi(2)));
    }
    (squares.iter().sum::<f32>() / squares.len() as f32).sqrt()
}

#[tokio::test]
async fn logits_match_transformers_to_within_quantization() {
    for (name, tolerance) in [("tiny-qwen3", 0.08), ("tiny-llama3", 0.08), ("smollm2", 0.35)] {
        let (files, reference) = (files(name).await, reference(name));
        for precision in [Precision::for_this_cpu(), Precision::Seven] {
            let network = network(&files, precision);
            let error = error(&all_logits(&network, &reference.tokens), &reference);
            assert!(error < tolerance, "{name} with {precision:?} bits is off by {error}");
        }
    }
}

#[tokio::test]
async fn the_tolerance_is_tight_enough_to_notice_missing_rope_scaling() {
    let (mut files, reference) = (files("tiny-llama3").await, reference("tiny-llama3"));
    files.config.frequencies = (0..8).map(|pair| 500_f32.powf(-(pair as f32) / 8.0)).collect();
    let network = network(&files, Precision::for_this_cpu());
    assert!(error(&all_logits(&network, &reference.tokens), &reference) > 0.16);
}

#[tokio::test]
async fn prompts_are_the_tokens_that_transformers_makes() {
    for name in ["tiny-qwen3", "tiny-llama3", "smollm2"] {
        let (files, reference) = (files(name).await, reference(name));
        let turns = reference.messages.iter().map(|turn| (turn.role.as_str(), turn.content.as_str()));
        let prompt = Template::load(&files).unwrap().prompt(turns, false, &Vocabulary::load(&files).unwrap());
        assert_eq!(prompt.unwrap(), reference.tokens, "{name}");
    }
}

#[tokio::test]
async fn batching_splitting_and_shared_prefixes_change_no_bit() {
    let network = network(&files("tiny-qwen3").await, Precision::for_this_cpu());
    let mut workspace = Workspace::default();
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let first: Vec<u32> = (0..150).map(|_| random.u32(..272)).collect();
        let mut donor = network.pages.sequence();
        network
            .forward(&mut [Feed { sequence: &mut donor, tokens: &first, wanted: 0 }], &mut workspace)
            .unwrap();

        let mut branches = Vec::new();
        for _ in 0..random.usize(1..7) {
            let mut sequence = donor.clone();
            sequence.truncate(random.usize(..=first.len()));
            let mut tokens = sequence.tokens().to_vec();
            tokens.extend((0..random.usize(1..90)).map(|_| random.u32(..272)));
            branches.push((sequence, all_logits(&network, &tokens), tokens));
        }
        while !branches.is_empty() {
            let (mut feeds, mut expected) = (Vec::new(), Vec::new());
            for (sequence, alone, tokens) in &mut branches {
                let start = sequence.tokens().len();
                let end = tokens.len().min(start + random.usize(1..40));
                expected.extend_from_slice(&alone[start..end]);
                feeds.push(Feed { sequence, tokens: &tokens[start..end], wanted: end - start });
            }
            assert!(*network.forward(&mut feeds, &mut workspace).unwrap() == expected, "seed {seed}");
            branches.retain(|(sequence, _, tokens)| sequence.tokens().len() < tokens.len());
        }
    }
    assert_eq!(network.pages.in_use(), 0);
}
