//! Consumers that take all they can.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use ringflake::{Consumer, Layout, Pipeline};

use crate::contenders::builder;
use crate::heap;
use crate::rate::{SPAN, WARM_UP, rate_of};
use crate::support::machine;
use crate::support::page::{Table, figure};
use crate::support::rounds::Quartiles;
use crate::timing::pinned;

/// IDs a second, and the heap that the pipeline and its consumers take.
fn share(consumers: usize) -> (f64, usize) {
    let before = heap::live_bytes();
    let pipeline = Pipeline::builder(builder(Layout::TWITTER).build().unwrap())
        .start()
        .unwrap();
    let consumers: Vec<_> = (0..consumers).map(|_| pipeline.consumer()).collect();
    let (threads, bytes) = (consumers.len(), heap::live_bytes() - before);
    let (taken, stop) = (AtomicU64::new(0), AtomicBool::new(false));

    // Written once beforehand, or page faults in the log would stall the consumers.
    let log = || {
        let mut ids = vec![1_u64; 2 * Layout::TWITTER.ceiling() as usize / threads];
        ids.clear();
        ids
    };
    let consumers: Vec<_> = consumers
        .into_iter()
        .map(|consumer| (consumer, log()))
        .collect();
    let consume = |(index, (mut consumer, mut ids)): (usize, (Consumer, Vec<u64>))| {
        machine::pin(index, threads);
        while !stop.load(Relaxed) {
            ids.extend((0..256).map(|_| consumer.next_id().unwrap()));
            taken.fetch_add(256, Relaxed);
        }
        ids
    };
    let (rate, mut ids) = thread::scope(|scope| {
        let spawn = |consumer| scope.spawn(move || consume(consumer));
        let threads: Vec<_> = consumers.into_iter().enumerate().map(spawn).collect();
        thread::sleep(WARM_UP);
        let (began, first) = (Instant::now(), taken.load(Relaxed));
        thread::sleep(SPAN);
        let rate = (taken.load(Relaxed) - first) as f64 / began.elapsed().as_secs_f64();
        stop.store(true, Relaxed);
        (
            rate,
            threads
                .into_iter()
                .flat_map(|thread| thread.join().unwrap())
                .collect::<Vec<_>>(),
        )
    });
    ids.sort();
    assert!(ids.is_sorted_by(|a, b| a < b), "a duplicate");
    (rate, bytes)
}

pub fn table() -> Table {
    let mut table = Table::new([
        "layout",
        "consumers",
        "M IDs/s",
        "of the ceiling",
        "heap KiB",
    ]);
    let mut push = |layout: Layout, consumers: usize, rates: Vec<f64>, bytes: usize| {
        let (rate, bits) = (
            Quartiles::of(rates).median,
            layout.fields().last().unwrap().bits(),
        );
        table.push([
            format!("{bits} sequence bits"),
            consumers.to_string(),
            figure(rate / 1e6),
            format!("{:.1}%", 100.0 * rate / layout.ceiling()),
            (bytes / 1024).to_string(),
        ]);
    };
    for consumers in [1, 2, 8, 64] {
        let (rates, bytes): (Vec<_>, Vec<_>) = (0..3).map(|_| share(consumers)).unzip();
        push(Layout::TWITTER, consumers, rates, bytes[0]);
    }

    let (wide, before) = (
        "time:41,node:4,sequence:18".parse().unwrap(),
        heap::live_bytes(),
    );
    let pipeline = Pipeline::builder(builder(wide).build().unwrap())
        .start()
        .unwrap();
    let (mut ids, bytes) = (pipeline.consumer(), heap::live_bytes() - before);
    let rates = pinned(|| (0..3).map(|_| rate_of(|| ids.next_id().unwrap())).collect());
    push(wide, 1, rates, bytes);
    table
}
