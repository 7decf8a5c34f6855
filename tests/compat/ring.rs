use std::sync::mpsc::{RecvTimeoutError, TryRecvError, TrySendError};
use std::time::Duration;

use ringflake::ring::wait::{
    Blocking, BusySpin, Pause, Phased, Sleeping, Wait, WaitStrategy, Yielding,
};
use ringflake::ring::{
    Batch, Multi, Producer, PublishError, ReadError, Reader, Receiver, Ring, RingBuilder,
    SendTimeoutError, Sender, Single, Stage, WorkGroup, Worker, channel,
};

const BRIEFLY: Duration = Duration::from_millis(1);

#[derive(Debug)]
struct Custom;

impl WaitStrategy for Custom {
    fn pause(&self, wait: &Wait) -> Pause {
        match wait.pauses() {
            0 => Pause::Spin(1),
            1 => Pause::Yield,
            2 => Pause::Sleep(wait.elapsed()),
            _ => Pause::Block,
        }
    }

    fn may_block(&self) -> bool {
        true
    }
}

#[test]
fn a_ring() {
    crate::run(|| {
        let builder: RingBuilder<usize> = Ring::builder(8).allow_blocking();
        let (ring, mut producer): (Ring<_>, Producer<_, Multi>) = builder.multi_producer(|| 0)?;
        let mut reader: Reader<_> = ring.reader();
        let group: WorkGroup<_> = ring.work_group_after(&[reader.stage()])?;
        let mut worker: Worker<_> = group.worker();
        let stage: Stage = worker.stage();
        let last = ring.reader_after(&[stage.clone(), ring.work_group().worker().stage()])?;
        producer.set_wait_strategy(Custom)?;
        reader.set_wait_strategy(Phased::new(BRIEFLY, BRIEFLY, Blocking))?;
        worker.set_wait_strategy(Sleeping::new(BRIEFLY))?;
        drop(last);

        producer.publish(|event| *event = 1)?;
        producer.clone().try_publish(|event| *event = 2)?;
        producer.publish_timeout(BRIEFLY, |event| *event = 3)?;
        producer.publish_batch(2, |index, event| *event = index)?;
        producer.try_publish_batch(2, |index, event| *event = index)?;
        producer.publish_batch_timeout(1, BRIEFLY, |index, event| *event = index)?;
        assert_eq!(
            (producer.try_publish(|_| ()), stage.lag()),
            (Err(PublishError::Full), ring.capacity())
        );

        let (copy, count) = (
            |event: &usize| *event,
            |batch: Batch<'_, usize>| batch.count(),
        );
        assert_eq!(
            [
                reader.read(copy)?,
                reader.try_read(copy)?,
                reader.read_timeout(BRIEFLY, copy)?
            ],
            [1, 2, 3]
        );
        assert_eq!(
            reader.read_batch(2, count)? + reader.try_read_batch(2, count)?,
            4
        );
        assert_eq!(reader.read_batch_timeout(2, BRIEFLY, count)?, 1);
        assert_eq!(
            [
                worker.read(copy)?,
                worker.try_read(copy)?,
                worker.read_timeout(BRIEFLY, copy)?
            ],
            [1, 2, 3]
        );
        assert_eq!(
            worker.read_batch(2, |_| ())? + worker.try_read_batch(2, |_| ())?,
            4
        );
        assert_eq!(worker.read_batch_timeout(2, BRIEFLY, |_| ())?, 1);

        ring.close();
        assert_eq!(reader.read(copy), Err(ReadError::Closed));
        assert!(
            ring.is_closed()
                && ReadError::Empty.is_transient()
                && PublishError::TimedOut.is_transient()
        );
        let _: (Ring<u8>, Producer<u8, Single>) = Ring::builder(1).single_producer(|| 0)?;
        Ok(())
    });
}

#[test]
fn a_channel() {
    crate::run(|| {
        let (mut tx, mut rx): (Sender<u8>, Receiver<u8>) = channel(2)?;
        tx.set_wait_strategy(Yielding);
        rx.set_wait_strategy(BusySpin);
        tx.send(1)?;
        tx.clone().try_send(2)?;
        assert_eq!(tx.try_send(3), Err(TrySendError::Full(3)));
        assert_eq!(
            tx.send_timeout(3, BRIEFLY),
            Err(SendTimeoutError::Timeout(3))
        );
        assert!(
            tx.is_full() && rx.is_full() && tx.len() == rx.capacity() && rx.len() == tx.capacity()
        );

        assert!(rx.recv()? == 1 && rx.clone().try_iter().eq([2]) && tx.is_empty() && rx.is_empty());
        assert_eq!(rx.try_recv(), Err(TryRecvError::Empty));
        assert_eq!(rx.recv_timeout(BRIEFLY), Err(RecvTimeoutError::Timeout));
        tx.close();
        rx.close();
        assert_eq!(rx.iter().next(), None);
        Ok(())
    });
}
