//! Greedy choice, and sampling as greedy choice over scores with Gumbel noise.

use rten_simd::SimdOp;
use rten_vecmath::MaxNum;

pub struct Sampler {
    temperature: Option<f32>,
    random: fastrand::Rng,
}

impl Sampler {
    pub fn new(temperature: Option<f64>) -> Self {
        let temperature = temperature.map(|value| value as f32).filter(|value| *value > 1e-4);
        Self { temperature, random: fastrand::Rng::new() }
    }

    pub fn temperature(&self) -> Option<f32> {
        self.temperature
    }

    /// Zero when greedy.
    pub fn noise(&mut self) -> f32 {
        self.temperature.map_or(0.0, |_| -(-self.random.f32().max(f32::MIN_POSITIVE).ln()).ln())
    }

    /// After this, the best of any set of tokens is a fair sample from that set.
    pub fn shake(&mut self, logits: &mut [f32]) {
        if let Some(temperature) = self.temperature {
            logits.iter_mut().for_each(|logit| *logit = *logit / temperature + self.noise());
        }
    }
}

pub fn favourite(logits: &[f32]) -> Option<u32> {
    let highest = MaxNum::new(logits).dispatch();
    logits.iter().position(|&logit| logit == highest).map(|token| token as u32)
}

pub fn best_of(logits: &[f32], tokens: impl Iterator<Item = u32>) -> Option<u32> {
    tokens.max_by(|&one, &other| logits[one as usize].total_cmp(&logits[other as usize]))
}
