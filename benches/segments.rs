//! Measures segments on PostgreSQL, and writes the table into `docs/performance.md`:
//!
//! `scripts/with-databases cargo bench --features postgres --bench segments`

#[allow(dead_code, reason = "only the delay is used here")]
#[path = "../tests/support/proxy.rs"]
mod proxy;
#[path = "support/rate.rs"]
mod rate;
#[allow(dead_code, reason = "each benchmark uses a part")]
#[path = "support/mod.rs"]
mod support;

use std::hint::black_box;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use proxy::{Fault, Proxy};
use rate::rate_of;
use ringflake::{Pipeline, SegmentStart, Segments, Store};
use support::page::{Table, figure, replace_region};
use support::rounds::Quartiles;
use support::{Fallible, machine};

const STEADY_SECONDS: u64 = 10;

fn pipeline(url: &str, step: u32) -> Fallible<Pipeline> {
    let (store, tag) = (Store::open(url)?, format!("bench {}", fastrand::u64(..)));
    store.create_segment(&tag, step, SegmentStart::At(1))?;
    Ok(Pipeline::builder(Segments::open(&store, &tag)?).start()?)
}

/// The rates of segments and of an uncontended `fetch_add`, in turns.
fn sustained(url: &str) -> Fallible<(f64, f64)> {
    let pipeline = pipeline(url, 10_000_000)?;
    let (mut ids, shared) = (pipeline.consumer(), AtomicU64::new(0));
    let round = |_| {
        let counter = black_box(&shared);
        (
            rate_of(|| ids.next_id().unwrap()),
            rate_of(|| counter.fetch_add(1, Ordering::Relaxed)),
        )
    };
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..5).map(round).unzip();
    Ok((Quartiles::of(ours).median, Quartiles::of(theirs).median))
}

/// How many takes found the ring empty, once the step had five seconds to grow.
fn waits_on_a_slow_store(proxy: &Proxy) -> Fallible<u64> {
    let pipeline = pipeline(proxy.url(), 1000)?;
    proxy.set(Fault::Delay(Duration::from_millis(50)));
    let (mut ids, mut last) = (pipeline.consumer(), 0);
    let mut take_a_million_a_second = |seconds: u64| -> Fallible<u64> {
        let began = Instant::now();
        for micros in 0..seconds * 1_000_000 {
            while began.elapsed() < Duration::from_micros(micros) {}
            let id = ids.next_id()?;
            assert!(std::mem::replace(&mut last, id) < id, "IDs must increase");
        }
        Ok(pipeline.stats().empty_waits)
    };
    let in_warm_up = take_a_million_a_second(5)?;
    Ok(take_a_million_a_second(STEADY_SECONDS)? - in_warm_up)
}

fn main() -> Fallible {
    let url = std::env::var("RINGFLAKE_TEST_POSTGRES")
        .map_err(|_| "run this through scripts/with-databases")?;
    let (proxy, hardware) = (Proxy::before(&url), machine::describe());
    machine::pin(1, 2);
    let (ours, fetch_add) = sustained(&url)?;
    let waits = waits_on_a_slow_store(&proxy)?;

    let mut table = Table::new(["work", "result"]);
    let ratio = figure(ours / fetch_add);
    table.push([
        "shared `fetch_add`, one thread",
        &format!("{} M/s", figure(fetch_add / 1e6)),
    ]);
    table.push([
        "segments, row step 10 million",
        &format!("{} M/s, {ratio}x that", figure(ours / 1e6)),
    ]);
    table.push([
        "row step 1,000, each reply 50 ms late, a million IDs a second",
        &format!("{waits} waits in {STEADY_SECONDS} s after warm-up"),
    ]);
    println!("{table}");
    replace_region("segments", format_args!("{hardware}\n\n{table}"))
}
