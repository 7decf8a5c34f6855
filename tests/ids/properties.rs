//! Seeded properties over random layouts and clock histories.

use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use ringflake::IdErrorKind::{ClockBehind, NotReady};
use ringflake::clock::{Clock, ManualClock};
use ringflake::{Layout, Pipeline, Rollback, TextFormat, Timestamp};

use crate::sources::*;
use crate::support::within_a_minute;

/// Node fields go above, between and below time and sequence.
fn layouts() -> impl Strategy<Value = Layout> {
    let node_fields = [(); 3].map(|()| vec(1_u32..=4, 0..=2));
    let ticks = select(vec![1, 250, 1000, 10_000, 1_000_000]).prop_map(Duration::from_micros);
    (node_fields, 20_u32..=32, 1_u32..=8, ticks).prop_map(|(nodes, time, sequence, tick)| {
        let mut builder = Layout::builder();
        let separators = [Some(("time", time)), Some(("sequence", sequence)), None];
        for (group, (widths, separator)) in nodes.iter().zip(separators).enumerate() {
            for (index, &bits) in widths.iter().enumerate() {
                builder = builder.field(&format!("n{group}_{index}"), bits);
            }
            if let Some((name, bits)) = separator {
                builder = builder.field(name, bits);
            }
        }
        let epoch = Timestamp::from_unix(START.unix() - 1000 * tick);
        let layout = builder.build().unwrap().with_tick(tick).unwrap();
        layout.with_epoch(epoch).unwrap()
    })
}

/// Each step moves the clock by some half ticks, and then asks for some IDs.
fn histories() -> impl Strategy<Value = Vec<(i32, usize)>> {
    let moves = prop_oneof![6 => 0..5, 2 => -6..0, 1 => -3000..3000];
    vec((moves, 0_usize..300), 1..30)
}

fn policies() -> impl Strategy<Value = Rollback> {
    select(vec![
        Rollback::Logical,
        Rollback::Refuse,
        Rollback::Wait(HOUR),
    ])
}

fn step(clock: &ManualClock, layout: Layout, half_ticks: i32) {
    let by = layout.tick() * half_ticks.unsigned_abs() / 2;
    if half_ticks < 0 {
        clock.rewind(by)
    } else {
        clock.advance(by)
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn layouts_print_and_parse(layout in layouts()) {
        prop_assert_eq!(layout.to_string().parse(), Ok(layout));
    }

    #[test]
    fn ids_decode_to_what_went_in(layout in layouts(), tick in 0_u32..1 << 20, node: u64, sequence in 0_u64..2) {
        let time = Timestamp::from_unix(layout.epoch().unix() + layout.tick() * tick);
        let node = node % layout.node_count();
        let id = layout.compose(time, node, sequence).unwrap();
        let parts = layout.decode(id).unwrap();
        prop_assert_eq!((parts.time(), parts.node(), parts.sequence()), (time, node, sequence));
        prop_assert!(layout.id_range(time..=time).unwrap().contains(&id));
    }

    #[test]
    fn text_round_trips_and_fixed_widths_sort(a: u64, b: u64, shift in 0..64) {
        let (a, b) = (a >> shift, b >> shift);
        for format in [TextFormat::Decimal, TextFormat::Hex, TextFormat::Base32, TextFormat::Base62] {
            prop_assert_eq!(format.parse(&format.encode(a)), Ok(a));
            if format != TextFormat::Decimal {
                prop_assert_eq!(str::cmp(&format.encode(a), &format.encode(b)), a.cmp(&b));
            }
        }
    }

    #[test]
    fn direct_ids_increase_under_any_clock(
        layout in layouts(), node: u64, policy in policies(), lead in 0_u32..4, history in histories(),
    ) {
        let (node, lead) = (node % layout.node_count(), layout.tick() * lead);
        let (source, clock) = manual(layout, |b| b.node(node).rollback(policy).borrow_ahead(lead));
        clock.advance(lead);
        let (mut last, mut latest) = (source.try_next_id().unwrap(), clock.now());
        let mut has_stepped_back = false;
        for (half_ticks, wanted) in history {
            step(&clock, layout, half_ticks);
            latest = latest.max(clock.now());
            has_stepped_back |= half_ticks < 0;
            for outcome in (0..wanted).map(|_| source.try_next_id()) {
                let Ok(id) = outcome else {
                    let kind = outcome.unwrap_err().kind();
                    let may_refuse = policy == Rollback::Refuse && clock.now() < latest;
                    prop_assert!(kind == NotReady || (kind == ClockBehind && may_refuse));
                    break;
                };
                let parts = layout.decode(id).unwrap();
                prop_assert!(id > last && parts.node() == node);
                prop_assert!(parts.time().unix() + layout.tick() > clock.now().unix());
                if !has_stepped_back || policy != Rollback::Logical {
                    prop_assert!(parts.time().unix() <= clock.now().unix() + lead);
                }
                last = id;
            }
        }
    }

    #[test]
    fn piped_ids_are_unique_and_increase_under_any_clock(
        layout in layouts(), node: u64, policy in policies(), history in histories(),
    ) {
        within_a_minute(move || {
            let node = node % layout.node_count();
            let (source, clock) = manual(layout, |builder| builder.node(node).rollback(policy));
            let pipeline = Pipeline::builder(source).max_age(MILLI.max(4 * layout.tick()));
            let pipeline = pipeline.start().unwrap();
            let mut consumers = [(); 2].map(|()| (pipeline.consumer(), Vec::new()));
            let first = consumers[0].0.next_id().unwrap();
            consumers[0].1.push(first);
            for (half_ticks, wanted) in history {
                step(&clock, layout, half_ticks);
                let (consumer, ids) = &mut consumers[wanted % 2];
                ids.extend((0..wanted).map_while(|_| consumer.next_id_timeout(MILLI).ok()));
            }
            let lists = consumers.map(|(_, ids)| ids);
            assert!(lists.iter().all(|ids| ids.is_sorted()));
            let mut all = lists.concat();
            all.sort();
            assert!(all.is_sorted_by(|a, b| a < b));
            assert!(all.iter().all(|&id| layout.decode(id).unwrap().node() == node));
        });
    }
}
