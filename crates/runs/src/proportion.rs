//! How far a rate that was counted can be trusted.

/// The ends of Wilson's interval, of `z` standard deviations, for a `rate` among `count`.
pub fn wilson(rate: f64, count: f64, z: f64) -> (f64, f64) {
    let (middle, scale) = (rate + z * z / (2.0 * count), 1.0 + z * z / count);
    let reach = z * (rate * (1.0 - rate) / count + z * z / (4.0 * count * count)).sqrt();
    (((middle - reach) / scale).clamp(0.0, rate), ((middle + reach) / scale).min(1.0).max(rate))
}
