//! Orders, stamped from the ID pipeline, flow through a diamond:
//!
//! ```text
//!           ┌─ journal ────┐
//! gateway ──┤              ├── matching
//!           └─ risk check ─┘
//! ```

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;

use ringflake::ring::{Batch, Reader, Ring};
use ringflake::{Layout, Pipeline, Snowflake};

const ORDERS: u64 = 1_000_000;
const LARGEST_QUANTITY: u64 = 90;

#[derive(Clone, Copy, Default)]
enum Side {
    #[default]
    Buy,
    Sell,
}

#[derive(Default)]
struct Order {
    id: u64,
    side: Side,
    quantity: u64,
    /// Readers share an event, so what one stage tells a later one is an atomic. The ring orders
    /// the two, and `Relaxed` is enough.
    is_approved: AtomicBool,
}

/// One instrument at one price.
#[derive(Default)]
struct Book {
    bid: u64,
    offered: u64,
    accepted: u64,
}

/// Handles orders in batches, until the ring is closed and drained.
fn run_stage<S>(mut reader: Reader<Order>, mut state: S, handle: impl Fn(&mut S, &Order)) -> S {
    let mut handle_all = |batch: Batch<Order>| batch.for_each(|order| handle(&mut state, order));
    while reader.read_batch(256, &mut handle_all).is_ok() {}
    state
}

fn journal(ids: &mut Vec<u64>, order: &Order) {
    ids.push(order.id);
}

fn check_risk(rejected: &mut u64, order: &Order) {
    let is_approved = order.quantity <= LARGEST_QUANTITY;
    order.is_approved.store(is_approved, Ordering::Relaxed);
    *rejected += u64::from(!is_approved);
}

fn match_order(book: &mut Book, order: &Order) {
    if order.is_approved.load(Ordering::Relaxed) {
        book.accepted += 1;
        match order.side {
            Side::Buy => book.bid += order.quantity,
            Side::Sell => book.offered += order.quantity,
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let pipeline =
        Pipeline::builder(Snowflake::builder(Layout::TWITTER).node(7).build()?).start()?;
    let mut ids = pipeline.consumer();

    let (ring, mut gateway) = Ring::builder(4096).single_producer(Order::default)?;
    let (to_journal, to_risk) = (ring.reader(), ring.reader());
    let to_matching = ring.reader_after(&[to_journal.stage(), to_risk.stage()])?;
    let journalled = thread::spawn(|| run_stage(to_journal, Vec::new(), journal));
    let rejected = thread::spawn(|| run_stage(to_risk, 0, check_risk));
    let book = thread::spawn(|| run_stage(to_matching, Book::default(), match_order));

    let (began, mut random) = (Instant::now(), fastrand::Rng::with_seed(1));
    for _ in 0..ORDERS {
        let id = ids.next_id()?;
        gateway.publish(|order| {
            *order = Order {
                id,
                side: if random.bool() { Side::Buy } else { Side::Sell },
                quantity: random.u64(1..=100),
                is_approved: AtomicBool::new(false),
            }
        })?;
    }
    drop(gateway);

    let (Ok(journalled), Ok(rejected), Ok(book)) =
        (journalled.join(), rejected.join(), book.join())
    else {
        return Err("a stage panicked".into());
    };
    assert!(journalled.len() as u64 == ORDERS && journalled.is_sorted_by(|a, b| a < b));
    assert_eq!(book.accepted + rejected, ORDERS);
    println!(
        "{ORDERS} orders in {:.0?}, the first with the ID {}",
        began.elapsed(),
        journalled[0]
    );
    println!(
        "{rejected} rejected, {} lots traded",
        book.bid.min(book.offered)
    );
    Ok(())
}
