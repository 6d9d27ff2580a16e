//! Slots that bulk work leaves free while people are about. Going first in line is not enough: with every
//! slot taken, a person would still wait for some row's call to end.

/// A crowd is remembered for between one and two of these, in seconds.
const MEMORY: f64 = 30.0;

#[derive(Default)]
pub(super) struct Headroom {
    /// The people in line or in a call.
    people: usize,
    /// The most at once, in the period before and in this one.
    peaks: [usize; 2],
    period: u64,
}

impl Headroom {
    pub fn arrive(&mut self, now: f64) {
        self.age(now);
        self.people += 1;
        self.peaks[1] = self.peaks[1].max(self.people);
    }

    pub fn leave(&mut self, now: f64) {
        self.age(now);
        self.people -= 1;
    }

    /// How many of `slots` to keep free. Bulk work always has a quarter of them, unless people are using it.
    pub fn spare(&mut self, now: f64, slots: usize) -> usize {
        self.age(now);
        match self.peaks[0].max(self.peaks[1]) {
            0 => 0,
            peak => (peak + peak / 2 + slots / 16).min(slots * 3 / 4).saturating_sub(self.people),
        }
    }

    fn age(&mut self, now: f64) {
        let period = (now / MEMORY) as u64;
        self.peaks = match period.saturating_sub(self.period) {
            0 => return,
            1 => [self.peaks[1], self.people],
            _ => [self.people; 2],
        };
        self.period = period;
    }
}
