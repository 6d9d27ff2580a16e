//! Picks the likeliest of a list of labels, judging each by all of its tokens.
//!
//! A label's score only falls as more of it is read, so only the leader is ever read further, and
//! the choice is made once the leader is read in full. One-token labels need no pass of their own.

use rten_simd::SimdOp;
use rten_vecmath::LogSoftmax;

use super::sampler::Sampler;

pub struct Choice {
    labels: Vec<Label>,
    temperature: f32,
}

pub struct Label {
    pub tokens: Vec<u32>,
    /// Set when another label starts with this one. Stopping here then counts as one more token.
    pub must_stop: bool,
    read: usize,
    score: f32,
}

impl Label {
    pub fn new(tokens: Vec<u32>, must_stop: bool) -> Self {
        Self { tokens, must_stop, read: 0, score: 0.0 }
    }

    fn length(&self) -> usize {
        self.tokens.len() + usize::from(self.must_stop)
    }
}

impl Choice {
    pub fn new(mut labels: Vec<Label>, sampler: &mut Sampler) -> Option<Self> {
        labels.iter_mut().for_each(|label| label.score = sampler.noise());
        let mut choice = Self { labels, temperature: sampler.temperature().unwrap_or(1.0) };
        choice.rank();
        Some(choice).filter(|choice| !choice.labels.is_empty())
    }

    pub fn winner(&self) -> Option<&Label> {
        self.labels.first().filter(|leader| leader.read == leader.length() || self.labels.len() == 1)
    }

    /// The tokens to try next, and how many logits are needed, counting back from the last.
    pub fn trial(&self) -> (&[u32], usize) {
        match &self.labels[0] {
            leader if leader.read == 0 => (&[], 1),
            leader => (&leader.tokens[..leader.length() - 1], leader.length() - leader.read),
        }
    }

    /// Takes the logits for [`Self::trial`]. `stops` tells which tokens end a label.
    pub fn score(&mut self, logits: &mut [Vec<f32>], stops: impl Fn(u32) -> bool) {
        let tried = self.trial().0.to_vec();
        for (depth, logits) in (self.labels[0].read..).zip(logits) {
            let odds = LogSoftmax::new_mut(logits).dispatch();
            let stopping =
                || (0..).zip(&*odds).filter(|(token, _)| stops(*token)).map(|(_, odds)| odds.exp());
            for label in &mut self.labels {
                if label.read == depth && depth < label.length() && label.tokens.starts_with(&tried[..depth])
                {
                    let next = label.tokens.get(depth);
                    let next =
                        next.map_or_else(|| stopping().sum::<f32>().ln(), |&token| odds[token as usize]);
                    label.score += next / self.temperature;
                    label.read += 1;
                }
            }
        }
        self.rank();
    }

    fn rank(&mut self) {
        self.labels.sort_by(|one, other| other.score.total_cmp(&one.score));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STOP: u32 = 0;

    /// A made-up model of four tokens, whose odds depend on all that came before.
    fn logits(seed: u64, before: &[u32]) -> Vec<f32> {
        let mut random =
            fastrand::Rng::with_seed(before.iter().fold(seed, |all, &one| all * 5 + u64::from(one)));
        (0..4).map(|_| random.f32() * 4.0).collect()
    }

    fn likelihood(seed: u64, tokens: &[u32]) -> f32 {
        let odds = |(depth, &token): (usize, &u32)| {
            let logits = logits(seed, &tokens[..depth]);
            logits[token as usize].exp() / logits.iter().map(|logit| logit.exp()).sum::<f32>()
        };
        tokens.iter().enumerate().map(odds).product()
    }

    #[test]
    fn the_winner_is_the_label_that_scoring_all_in_full_would_pick() {
        for seed in 1..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut all: Vec<Vec<u32>> =
                (0..8).map(|_| (0..random.usize(1..5)).map(|_| random.u32(1..4)).collect()).collect();
            all.sort();
            all.dedup();
            let must_stop =
                |label: &[u32]| all.iter().any(|other| other != label && other.starts_with(label));
            let whole =
                |label: &[u32]| likelihood(seed, &[label, &[STOP][..must_stop(label).into()]].concat());
            let expected = all.iter().max_by(|one, other| whole(one).total_cmp(&whole(other))).unwrap();

            let labels = all.iter().map(|label| Label::new(label.clone(), must_stop(label))).collect();
            let mut choice = Choice::new(labels, &mut Sampler::new(None)).unwrap();
            while choice.winner().is_none() {
                let (tried, wanted) = choice.trial();
                let ends = tried.len() + 1 - wanted..=tried.len();
                let mut rows: Vec<_> = ends.map(|end| logits(seed, &tried[..end])).collect();
                choice.score(&mut rows, |token| token == STOP);
            }
            assert_eq!(&choice.winner().unwrap().tokens, expected, "seed {seed}");
        }
    }
}
