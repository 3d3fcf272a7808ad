//! A histogram of latencies, small and quick enough to fill in a timed loop.

use std::time::Duration;

/// A bucket is a latency in nanoseconds as an `f32`, cut down to the exponent and the first five
/// bits of the fraction. So it is at most 3% wide.
const DROPPED_BITS: u32 = 18;
const BUCKETS: usize = 1 << (31 - DROPPED_BITS);

pub struct Latencies(Vec<u64>);

impl Default for Latencies {
    fn default() -> Self {
        Self(vec![0; BUCKETS])
    }
}

impl Latencies {
    #[inline]
    fn bucket(latency: Duration) -> usize {
        ((latency.as_nanos() as u64 as f32).to_bits() >> DROPPED_BITS) as usize
    }

    #[inline]
    pub fn record(&mut self, latency: Duration) {
        self.0[Self::bucket(latency)] += 1;
    }

    pub fn share_above(&self, limit: Duration) -> f64 {
        self.0[Self::bucket(limit)..].iter().sum::<u64>() as f64 / self.0.iter().sum::<u64>() as f64
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.0.iter_mut().zip(other.0).for_each(|(count, more)| *count += more);
        self
    }

    /// The nanoseconds within which this share of the latencies fell.
    pub fn quantile(&self, share: f64) -> f64 {
        let wanted = (self.0.iter().sum::<u64>() as f64 * share).ceil() as u64;
        let mut seen = 0;
        let bucket = self.0.iter().position(|count| {
            seen += count;
            seen >= wanted
        });
        f32::from_bits((bucket.unwrap() as u32 + 1) << DROPPED_BITS).into()
    }
}
