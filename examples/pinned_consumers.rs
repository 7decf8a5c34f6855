//! Pins a consumer to each core, pulls IDs for a second, checks them, and prints what a take costs.

use std::error::Error;
use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use hdrhistogram::Histogram;
use ringflake::{Consumer, IdError, Layout, Pipeline, Snowflake};

const LAYOUT: Layout = Layout::TWITTER;
const SPAN: Duration = Duration::from_secs(1);
/// A take is far quicker than reading the clock, so a burst is timed as one.
const BURST: u32 = 1000;

struct Haul {
    ids: Vec<u64>,
    burst_nanos: Histogram<u64>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = Snowflake::builder(LAYOUT).node(7).build()?;
    let pipeline = Pipeline::builder(source).start()?;
    pipeline.wait_until_full(Duration::from_secs(5))?;

    let cores = core_affinity::get_core_ids().ok_or("could not list the cores")?;
    // Together they ask for half of the layout's ceiling.
    let period =
        Duration::from_secs_f64(2.0 * f64::from(BURST) * cores.len() as f64 / LAYOUT.ceiling());
    let threads: Vec<_> = (cores.iter().map(|core| (core.id, pipeline.consumer())))
        .map(|(core, consumer)| thread::spawn(move || pull(core, consumer, period)))
        .collect();

    println!("ns an ID, in bursts of {BURST}:\n");
    println!(
        "{:>6}{:>10}{:>9}{:>9}{:>9}{:>9}",
        "core", "IDs", "p50", "p90", "p99", "max"
    );
    let mut all = Vec::new();
    for (core, thread) in cores.iter().zip(threads) {
        let Haul { ids, burst_nanos } = thread.join().map_err(|_| "a consumer panicked")??;
        print!("{:>6}{:>10}", core.id, ids.len());
        for quantile in [0.5, 0.9, 0.99, 1.0] {
            print!(
                "{:>9.2}",
                burst_nanos.value_at_quantile(quantile) as f64 / f64::from(BURST)
            );
        }
        println!();
        if !ids.is_sorted() {
            return Err(format!("the IDs of core {} do not increase", core.id).into());
        }
        all.extend(ids);
    }

    all.sort();
    if let Some(pair) = all.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(format!("the ID {} was handed out twice", pair[0]).into());
    }
    println!(
        "\nAll {} IDs are unique, and each consumer's increase. Some of them:\n",
        all.len()
    );
    for &id in all.iter().step_by(all.len() / 3 + 1) {
        println!("  {id}  {}", LAYOUT.decode(id)?);
    }
    Ok(())
}

fn pull(core: usize, mut consumer: Consumer, period: Duration) -> Result<Haul, IdError> {
    if let Err(error) = ringflake::pin_current_thread(core) {
        eprintln!("running unpinned: {error}");
    }
    let mut haul = Haul {
        ids: Vec::new(),
        burst_nanos: Histogram::new(3).expect("three digits are allowed"),
    };
    let (started, mut burst) = (Instant::now(), [0; BURST as usize]);
    while started.elapsed() < SPAN {
        let began = Instant::now();
        for id in &mut burst {
            *id = black_box(consumer.next_id()?);
        }
        haul.burst_nanos += began.elapsed().as_nanos() as u64;
        haul.ids.extend(burst);
        // A real thread would do its work here.
        while began.elapsed() < period {}
    }
    Ok(haul)
}
