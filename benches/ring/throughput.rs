//! Events a second, from producers to consumers.

use std::time::Duration;

use crate::race::{EVENTS_STEP, Race};
use crate::support::chart::{self, Panel};
use crate::support::page::{self, Table, figure};
use crate::support::rounds::{Quartiles, interleave};
use crate::support::{Fallible, Filter, machine};
use crate::waiting::Waiting;

const ROUNDS: usize = 41;
/// Long enough for threads that share a core to take many turns.
const ROUND: Duration = Duration::from_millis(20);

/// One kind of work, and the contenders that do it.
pub struct Scenario {
    name: String,
    rows: Vec<Row>,
}

struct Row {
    contender: &'static str,
    waiting: Waiting,
    build: Box<dyn Fn(Waiting) -> Race>,
}

impl Scenario {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            rows: Vec::new(),
        }
    }

    pub fn row(
        mut self,
        contender: &'static str,
        waiting: Waiting,
        build: impl Fn(Waiting) -> Race + 'static,
    ) -> Self {
        self.rows.push(Row {
            contender,
            waiting,
            build: Box::new(build),
        });
        self
    }

    /// Millions of events a second, for each row.
    fn measure(&self) -> Vec<Quartiles> {
        let sized: Vec<_> = (self.rows.iter().map(|row| (row, row.events_a_round()))).collect();
        let samples = interleave(ROUNDS, &sized, |&(row, events)| {
            events as f64 / row.race().run(events).as_secs_f64() / 1e6
        });
        samples.into_iter().map(Quartiles::of).collect()
    }
}

impl Row {
    fn race(&self) -> Race {
        (self.build)(self.waiting)
    }

    /// Found by trial, which also warms the contender up.
    fn events_a_round(&self) -> usize {
        let mut steps = 256;
        loop {
            let trial = || self.race().run(steps * EVENTS_STEP);
            let took = trial().min(trial());
            if took > ROUND / 4 {
                return (steps as f64 * ROUND.div_duration_f64(took)).ceil() as usize * EVENTS_STEP;
            }
            steps *= 2;
        }
    }
}

/// Runs `scenarios`, then rewrites the region and the chart called `name`.
pub fn compare(name: &str, scenarios: Vec<Scenario>, filter: &Filter) -> Fallible {
    let mut table = Table::new(["work", "contender", "waits", "M events/s", "middle half"]);
    let mut panels = Vec::new();
    for mut scenario in scenarios {
        let selected = |row: &Row| filter.selects(&format!("{} {}", scenario.name, row.contender));
        scenario.rows.retain(selected);
        let Some(first) = scenario.rows.first() else {
            continue;
        };
        let is_crowded = first.race().threads() > machine::cores();
        let work = format!("{}{}", scenario.name, if is_crowded { " †" } else { "" });

        let mut bars = Vec::new();
        for (row, rate) in scenario.rows.iter().zip(scenario.measure()) {
            table.push([
                if bars.is_empty() { &work } else { "" },
                row.contender,
                row.waiting.name(),
                &figure(rate.median),
                &format!("{}–{}", figure(rate.lower), figure(rate.upper)),
            ]);
            bars.push((row.contender.to_owned(), rate.median));
        }
        let title = format!("{work} (M events/s)");
        panels.push(Panel { title, bars });
    }

    if !panels.is_empty() {
        println!("{table}\n");
    }
    if filter.selects_everything() {
        page::replace_region(name, table)?;
        chart::bars(name, &panels)?;
    }
    Ok(())
}
