//! rtrb: one producer, one consumer.

use rtrb::{Consumer, Producer, RingBuffer};

use super::Polled;
use crate::ends::{BATCH, BatchInlet, CAPACITY, Inlet, Outlet, Tally};
use crate::waiting::Waiting;

pub fn pair(waiting: Waiting) -> (Polled<Producer<u64>>, Polled<Consumer<u64>>) {
    let (producer, consumer) = RingBuffer::new(CAPACITY);
    (Polled(producer, waiting), Polled(consumer, waiting))
}

impl Inlet for Polled<Producer<u64>> {
    #[inline]
    fn send(&mut self, event: u64) {
        self.1.until(|| self.0.push(event).ok());
    }
}

impl BatchInlet for Polled<Producer<u64>> {
    #[inline]
    fn send_batch(&mut self, first: u64) {
        self.1.until(|| {
            let chunk = self.0.write_chunk_uninit(BATCH).ok()?;
            Some(chunk.fill_from_iter(first..))
        });
    }
}

impl Outlet for Polled<Consumer<u64>> {
    #[inline]
    fn receive(&mut self, _: usize) -> Tally {
        Tally::one(self.1.until(|| self.0.pop().ok()))
    }
}

/// Reads all that is ready with `read_chunk`.
pub struct Chunks(pub Polled<Consumer<u64>>);

impl Outlet for Chunks {
    #[inline]
    fn receive(&mut self, max: usize) -> Tally {
        let Polled(consumer, waiting) = &mut self.0;
        let ready = waiting.until(|| Some(consumer.slots()).filter(|&ready| ready > 0));
        let chunk = consumer.read_chunk(ready.min(max)).unwrap();
        let (front, back) = chunk.as_slices();
        let tally = Tally::of(front.iter().chain(back));
        chunk.commit_all();
        tally
    }
}
