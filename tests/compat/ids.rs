use std::time::{Duration, SystemTime};

use ringflake::clock::{Clock, FailoverClock, ManualClock, MonotonicClock, SystemClock};
use ringflake::ring::wait::{Blocking, BusySpin};
use ringflake::{
    Consumer, Decoded, Error, Field, FieldKind, FillError, Id, IdError, IdErrorKind, IdText,
    InputError, Layout, LayoutBuilder, NodeInfo, ObjectId, ObjectIds, ObjectIdsBuilder,
    ParseIdError, Pipeline, PipelineBuilder, PipelineStats, Rollback, SegmentInfo, SegmentStart,
    Segments, Snowflake, SnowflakeBuilder, Source, SourceStats, Store, StoreBuilder, StoreError,
    StoreErrorKind, TextFormat, Timestamp,
};

const SECOND: Duration = Duration::from_secs(1);

const _: () = {
    const fn shared<T: Send + Sync + std::fmt::Debug + 'static>() {}
    const fn moved<T: Send + 'static>() {}
    const fn error<T: std::error::Error + Clone + Send + Sync + 'static>() {}
    const fn value<T: Copy + Eq>() {}

    shared::<(
        Pipeline,
        Pipeline<ObjectId>,
        Snowflake,
        ObjectIds,
        Segments,
        Store,
    )>();
    shared::<(
        SnowflakeBuilder,
        ObjectIdsBuilder,
        LayoutBuilder,
        PipelineStats,
        SourceStats,
    )>();
    moved::<(
        Consumer,
        Consumer<ObjectId>,
        PipelineBuilder<Snowflake>,
        StoreBuilder,
    )>();
    value::<(
        IdError,
        FillError,
        ParseIdError,
        Layout,
        Field,
        Decoded,
        Timestamp,
        ObjectId,
        IdText,
    )>();
    error::<Error>();
    error::<IdError>();
    error::<FillError>();
    error::<InputError>();
    error::<ParseIdError>();
    error::<StoreError>();
};

fn first_id<S: Source>(source: S) -> Result<S::Id, Error> {
    fn take<I: Id>(pipeline: &Pipeline<I>) -> Result<I, IdError> {
        pipeline.consumer().next_id()
    }
    Ok(take(&Pipeline::builder(source).start()?)?)
}

#[test]
fn a_pipeline() {
    crate::run(|| {
        let source = Snowflake::builder(Layout::TWITTER)
            .namespace("pipeline")
            .node(7)
            .build()?;
        let pipeline: Pipeline = Pipeline::builder(source)
            .max_age(SECOND)
            .capacity(8192)
            .run_length(64)
            .producer_wait_strategy(Blocking)
            .on_thread_start(|| {})
            .start()?;
        pipeline.wait_until_full(30 * SECOND)?;

        let (mut ids, mut batch): (Consumer, _) = (pipeline.consumer(), [0_u64; 2]);
        ids.set_wait_strategy(BusySpin);
        assert!(ids.next_id()? < ids.next_id_timeout(30 * SECOND)?);
        ids.fill(&mut batch)?;
        ids.fill_timeout(&mut batch, 30 * SECOND)?;

        let PipelineStats {
            generated,
            discarded,
            capacity,
            fill_level,
            empty_waits,
            since_heartbeat,
            last_error,
            source,
            ..
        } = pipeline.stats();
        let _: (u64, u64, u64, f64, Duration) = (
            generated,
            discarded,
            empty_waits,
            fill_level,
            since_heartbeat,
        );
        assert!(
            capacity == 8192 && source.node == Some(7) && last_error.or(ids.last_error()).is_none()
        );

        pipeline.shutdown(30 * SECOND)?;
        let (error, stop) = (
            ids.try_next_id().unwrap_err(),
            ids.try_fill(&mut batch).unwrap_err(),
        );
        assert_eq!(
            (error.kind(), error.is_transient(), error.retry_after()),
            (IdErrorKind::Closed, false, None)
        );
        assert_eq!((stop.written(), stop.error()), (0, error));

        let pinned = Pipeline::builder(ObjectIds::builder().build()?).producer_core(usize::MAX);
        assert!(matches!(pinned.start(), Err(Error::Input(_))));
        assert!(ringflake::pin_current_thread(usize::MAX).is_err());
        Ok(())
    });
}

#[test]
fn direct_sources_and_clocks() {
    struct Wall;
    impl Clock for Wall {
        fn now(&self) -> Timestamp {
            SystemTime::now().into()
        }
    }
    crate::run(|| {
        let clock = ManualClock::new(SystemClock.now());
        let source = Snowflake::builder(Layout::DISCORD)
            .node_field("worker", 1)
            .node_field("process", 2)
            .clock(clock.clone())
            .rollback(Rollback::Refuse)
            .borrow_ahead(Duration::ZERO)
            .build()?;
        clock.set(clock.now());
        clock.advance(SECOND);
        assert!(source.next_id()? < source.try_next_id()? && source.layout() == Layout::DISCORD);
        clock.rewind(SECOND);
        assert_eq!(
            source.next_id().unwrap_err().kind(),
            IdErrorKind::ClockBehind
        );
        let SourceStats {
            clock_steps_back: 1,
            clock_jumps_ahead: 0..2,
            drift,
            ..
        } = source.stats()
        else {
            return Err("one step back".into());
        };
        assert!(drift <= SECOND);
        source.shutdown(SECOND)?;

        let builder = ObjectIds::builder().clock(FailoverClock::new(Wall, MonotonicClock::new()));
        let object_ids = builder
            .clone()
            .rollback(Rollback::Wait(SECOND))
            .borrow_ahead(SECOND)
            .build()?;
        let id: ObjectId = object_ids.next_id()?;
        assert!(id < object_ids.try_next_id()? && object_ids.stats().node.is_none());
        assert_eq!(
            id.to_string().parse(),
            Ok(ObjectId::from_bytes(id.to_bytes()))
        );
        assert!(
            first_id(builder.rollback(Rollback::Logical).host_and_pid().build()?)?.time()
                >= id.time()
        );
        Ok(())
    });
}

#[test]
fn leases_and_segments() {
    crate::run(|| {
        let store: Store = Store::builder("memory:")
            .timeout(SECOND)
            .on_thread_start(|| {})
            .open()?;
        let builder = Snowflake::builder(Layout::JS53)
            .namespace("leases")
            .lease(&store);
        let source = builder
            .nodes(3..=4)
            .horizon(SECOND)
            .lease_wait(SECOND)
            .build()?;
        let SourceStats {
            lease_left,
            leases_lost,
            store_failures,
            last_store_error,
            ..
        } = source.stats();
        assert!(
            lease_left.is_some() && leases_lost + store_failures == 0 && last_store_error.is_none()
        );
        let NodeInfo {
            namespace,
            node,
            holder,
            held_until,
            mark,
            ..
        } = store.nodes()?.remove(0);
        assert!(
            namespace == "leases"
                && node == 3
                && !holder.is_empty()
                && held_until > None
                && mark > Layout::JS53.epoch()
        );

        store.create_segment("a", 100, SegmentStart::At(1))?;
        store.create_segment("b", 100, SegmentStart::FromClock)?;
        let SegmentInfo {
            tag, max_id, step, ..
        } = store.segments()?.remove(0);
        assert_eq!((tag.as_str(), max_id, step), ("a", 1_i64, 100_i64));
        let segments = Segments::open(&store, "a")?;
        assert_eq!((segments.next_id()?, segments.try_next_id()?), (1, 2));
        assert_eq!(
            (segments.stats().segment_ids_left, first_id(segments)?),
            (Some(98), 3)
        );

        let Err(Error::Store(error)) = Segments::open(&Store::open("memory:")?, "a") else {
            return Err("another store has no such tag".into());
        };
        assert!(error.kind() == StoreErrorKind::UnknownTag && !error.is_transient());
        assert!(!Error::from(error).is_transient());
        Ok(())
    });
}

#[test]
fn layouts_and_text() {
    crate::run(|| {
        let epoch = Timestamp::from_unix_millis(1_735_689_600_000);
        let layout = Layout::builder()
            .field("time", 37)
            .field("node", 8)
            .field("sequence", 8)
            .build()?;
        let layout = layout
            .with_epoch(epoch)?
            .with_tick(Duration::from_millis(10))?;
        assert_eq!(
            layout.to_string(),
            "time:37,node:8,sequence:8,epoch=1735689600000,tick=10ms"
        );
        assert_eq!((layout, "js53".parse()?), (Layout::JS53, layout));
        assert_eq!(
            (layout.ceiling(), layout.node_count(), layout.signed_end()),
            (25_600.0, 256, Some(layout.end()))
        );
        let field = layout.fields()[1];
        assert_eq!(
            (field.name(), field.kind(), field.bits(), field.shift()),
            ("node", FieldKind::Node, 8, 8)
        );
        for preset in [
            Layout::INSTAGRAM,
            Layout::MASTODON,
            Layout::SONYFLAKE_V2,
            Layout::BAIDU,
        ] {
            assert!(preset.sorts_by_time() && Layout::presets().any(|(_, known)| known == preset));
        }

        let time = Timestamp::from_unix(layout.epoch().unix() + layout.tick());
        let id = layout.compose(time, 2, 3)?;
        let parts = layout.decode(id)?;
        assert_eq!(
            (
                id,
                parts.time().unix_millis(),
                parts.node(),
                parts.sequence()
            ),
            (66_051, 1_735_689_600_010, 2, 3)
        );
        assert!(parts.node_field("node") == Some(2) && parts.node_fields().eq([("node", 2)]));
        assert_eq!(layout.id_range(time..=time)?, 65_536..=131_071);

        for (format, text) in [
            (TextFormat::Decimal, "66051"),
            (TextFormat::Hex, "0000000000010203"),
            (TextFormat::Base32, "00000000020G3"),
            (TextFormat::Base62, "00000000HBL"),
        ] {
            assert_eq!(
                (format.encode(id).as_bytes(), format.parse(text)?),
                (text.as_bytes(), id)
            );
        }
        Ok(())
    });
}
