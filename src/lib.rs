//! Unique IDs for threads that cannot wait.

pub mod ring;

mod error;
mod sync;

pub use error::InputError;
