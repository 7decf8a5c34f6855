//! What one consumer sees: small bursts, a large one, and a steady pace.

use std::time::Duration;

use hdrhistogram::Histogram;

use crate::contenders::*;
use crate::support::page::{Table, figure};
use crate::support::rounds::{Quartiles, interleave};
use crate::timing::{BURST, Running, pinned, spaced_burst, spin_for};

/// Nanoseconds an ID, for each of many bursts.
pub fn burst_samples(running: &mut dyn Running) -> Vec<f64> {
    let mut ids = [0; BURST];
    let sample = |_| spaced_burst(running, &mut ids).as_nanos() as f64 / BURST as f64;
    (0..60).map(sample).collect()
}

pub fn bursts() -> Table {
    let contenders = all();
    let samples = pinned(|| interleave(9, &contenders, |it| burst_samples(&mut *(it.start)())));
    let costs: Vec<_> = samples
        .iter()
        .map(|rounds| Quartiles::of(rounds.concat()))
        .collect();
    let median = |name| costs[contenders.iter().position(|it| it.name == name).unwrap()].median;

    let mut table = Table::new([
        "way",
        "ns an ID",
        "middle half",
        "against the pipeline",
        "against ringflake direct",
    ]);
    for (contender, cost) in contenders.iter().zip(&costs) {
        let ratio = |ours| format!("{}x", figure(cost.median / median(ours)));
        let reads_the_clock = [DIRECT, SNOWFLAKED, MUTEX].contains(&contender.name);
        table.push([
            contender.name.to_owned(),
            figure(cost.median),
            format!("{} to {}", figure(cost.lower), figure(cost.upper)),
            ratio(PIPELINE),
            if reads_the_clock {
                ratio(DIRECT)
            } else {
                String::new()
            },
        ]);
    }
    table
}

pub fn large_burst() -> Table {
    let wanted = |it: &Contender| it.family != Family::Counter && it.name != LEASED;
    let contenders: Vec<_> = all().into_iter().filter(wanted).collect();
    let (mut ids, mut random) = (vec![1; 50_000], fastrand::Rng::with_seed(1));
    let measure = |contender: &Contender| {
        let mut running = (contender.start)();
        // A direct generator's state does not depend on the pause, so it needs fewer.
        let bursts = if contender.family == Family::Buffered {
            12
        } else {
            2
        };
        let sample = |_| {
            spin_for(Duration::from_micros(random.u64(20_000..200_000)));
            running.burst(&mut ids).as_secs_f64() * 1e6
        };
        (
            (0..bursts).map(sample).collect::<Vec<_>>(),
            running.empty_waits(),
        )
    };
    let samples = pinned(|| interleave(4, &contenders, measure));

    let micros = |rounds: &[(Vec<f64>, _)]| {
        rounds
            .iter()
            .flat_map(|round| round.0.clone())
            .collect::<Vec<_>>()
    };
    let ours = Quartiles::of(micros(&samples[0])).median;
    let mut table = Table::new([
        "way",
        "median µs",
        "slowest µs",
        "against the pipeline",
        "found empty",
    ]);
    for (contender, rounds) in contenders.iter().zip(&samples) {
        let (median, slowest) = (
            Quartiles::of(micros(rounds)).median,
            micros(rounds).into_iter().fold(0.0, f64::max),
        );
        let empty: Option<u64> = rounds.iter().map(|round| round.1).sum();
        table.push([
            contender.name.to_owned(),
            figure(median),
            figure(slowest),
            format!("{}x", figure(median / ours)),
            empty.map_or(String::new(), |count| {
                format!("{count} times in {} bursts", micros(rounds).len())
            }),
        ]);
    }
    table
}

pub fn latency() -> Table {
    const QUANTILES: [f64; 5] = [0.5, 0.99, 0.999, 0.9999, 1.0];
    let contenders: Vec<_> = all().into_iter().filter(|it| it.name != LEASED).collect();
    let measure = |contender: &Contender| {
        let mut nanos = Histogram::new_with_max(1_000_000_000, 3).unwrap();
        (contender.start)().paced(Duration::from_micros(2), 100_000, &mut nanos);
        QUANTILES.map(|quantile| nanos.value_at_quantile(quantile) as f64)
    };
    let samples = pinned(|| interleave(9, &contenders, measure));

    let mut table = Table::new(["way", "p50", "p99", "p99.9", "p99.99", "max"]);
    for (contender, rounds) in contenders.iter().zip(samples) {
        let name = match contender.name {
            COUNTER => "an empty timed call",
            name => name,
        };
        let median = |column: usize| {
            Quartiles::of(rounds.iter().map(|round| round[column]))
                .median
                .to_string()
        };
        table.push(
            [name.to_owned()]
                .into_iter()
                .chain((0..QUANTILES.len()).map(median)),
        );
    }
    table
}
