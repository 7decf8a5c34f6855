//! Comparing contenders on a machine whose speed drifts.

/// Measures every contender once a round, so that a slow spell hits them all alike. Returns each
/// contender's samples.
pub fn interleave<C, S>(
    rounds: usize,
    contenders: &[C],
    mut measure: impl FnMut(&C) -> S,
) -> Vec<Vec<S>> {
    let mut samples: Vec<Vec<S>> = contenders.iter().map(|_| Vec::new()).collect();
    for _ in 0..rounds {
        for (contender, samples) in contenders.iter().zip(&mut samples) {
            samples.push(measure(contender));
        }
    }
    samples
}

/// The median of some samples, and the range of their middle half.
#[derive(Clone, Copy)]
pub struct Quartiles {
    pub lower: f64,
    pub median: f64,
    pub upper: f64,
}

impl Quartiles {
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut samples: Vec<f64> = samples.into_iter().collect();
        samples.sort_by(f64::total_cmp);
        let quartile = |nth: usize| samples[samples.len() * nth / 4];
        Self {
            lower: quartile(1),
            median: quartile(2),
            upper: quartile(3),
        }
    }
}
