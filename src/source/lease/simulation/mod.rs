//! A fleet of real sources and leases on one thread, through random histories of clock steps, skew,
//! pauses, crashes, outages and lost replies. A seed decides everything.
//!
//! `RINGFLAKE_HISTORIES` sets how many run, and `RINGFLAKE_SEED` the first seed.

mod network;
mod world;

use std::panic::catch_unwind;

use world::{Coverage, World};

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().expect("a number"))
}

#[test]
fn no_history_repeats_an_id() {
    let (first, count) = (
        setting("RINGFLAKE_SEED", 0),
        setting("RINGFLAKE_HISTORIES", 500),
    );
    let mut total = Coverage::default();
    for seed in first..first + count {
        let Ok(coverage) = catch_unwind(|| World::new(seed).run()) else {
            panic!("to replay: RINGFLAKE_SEED={seed} RINGFLAKE_HISTORIES=1");
        };
        total.add(coverage);
    }
    println!("{count} histories: {total:?}");
    assert!(count < 100 || total.is_complete(), "{total:?}");
}

#[test]
fn a_seed_decides_the_history() {
    assert_eq!(World::new(7).run(), World::new(7).run());
    assert_ne!(World::new(7).run(), World::new(8).run());
}
