//! Layouts as text. Stores remember a namespace's layout in this form, so it cannot change.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use super::Layout;
use crate::error::InputError;
use crate::id::Timestamp;

const TICK_UNITS: [(&str, u64); 3] = [("s", 1_000_000), ("ms", 1000), ("us", 1)];

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, field) in self.fields().iter().enumerate() {
            let separator = if index == 0 { "" } else { "," };
            write!(f, "{separator}{}:{}", field.name(), field.bits())?;
        }
        if self.epoch() != Self::TWITTER.epoch() {
            write!(f, ",epoch={}", self.epoch().unix_millis())?;
        }
        let micros = self.tick().as_micros() as u64;
        let unit = TICK_UNITS.iter().find(|unit| micros.is_multiple_of(unit.1));
        match unit {
            Some((unit, size)) if self.tick() != Self::TWITTER.tick() => {
                write!(f, ",tick={}{unit}", micros / size)
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Layout({self})")
    }
}

impl FromStr for Layout {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let parts = text.split(',').map(str::trim);
        let (options, fields): (Vec<_>, Vec<_>) = parts.partition(|part| part.contains('='));
        let layout = match fields[..] {
            [name] if !name.contains(':') => preset(name)?,
            _ => custom(&fields)?,
        };
        options.into_iter().try_fold(layout, with_option)
    }
}

fn refuse(name: &str, text: &str, allowed: &str) -> InputError {
    InputError::new(name, format_args!("{text:?}"), allowed)
}

fn preset(name: &str) -> Result<Layout, InputError> {
    let found = Layout::presets().find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|(_, layout)| layout).ok_or_else(|| {
        let names: Vec<_> = Layout::presets().map(|(name, _)| name).collect();
        let allowed = format!(
            "{}, or fields such as {}",
            names.join(", "),
            Layout::TWITTER
        );
        refuse("layout", name, &allowed)
    })
}

fn custom(fields: &[&str]) -> Result<Layout, InputError> {
    let mut builder = Layout::builder();
    for field in fields {
        let (name, bits) = field
            .split_once(':')
            .and_then(|(name, bits)| Some((name.trim(), bits.trim().parse().ok()?)))
            .ok_or_else(|| refuse("layout field", field, "NAME:BITS, such as worker:5"))?;
        builder = builder.field(name, bits);
    }
    builder.build()
}

fn with_option(layout: Layout, option: &str) -> Result<Layout, InputError> {
    let (name, value) = option.split_once('=').unwrap_or_default();
    match (name.trim(), value.trim()) {
        ("epoch", value) => match value.parse() {
            Ok(millis) => layout.with_epoch(Timestamp::from_unix_millis(millis)),
            Err(_) => Err(refuse("epoch", value, "Unix milliseconds")),
        },
        ("tick", value) => match parse_tick(value) {
            Some(tick) => layout.with_tick(tick),
            None => Err(refuse("tick", value, "a whole number of s, ms or us")),
        },
        _ => Err(refuse("layout option", option, "epoch=… or tick=…")),
    }
}

fn parse_tick(text: &str) -> Option<Duration> {
    TICK_UNITS.iter().find_map(|(unit, size)| {
        let count: u64 = text.strip_suffix(unit)?.parse().ok()?;
        count.checked_mul(*size).map(Duration::from_micros)
    })
}
