//! The ring and the channel, through their public API.

mod channel;
mod closing;
mod fixtures;
mod followers;
mod membership;
mod panics;
mod producers;
mod readers;
mod settings;
#[path = "../support/mod.rs"]
mod support;
mod waiting;
mod workers;
