//! A program written against the first release. It must go on compiling and passing as it is: add to
//! it, and never edit it. `program.c` and `store.sql` beside it are kept in the same way.

mod ids;
mod ring;
#[cfg(feature = "sqlite")]
mod stored;
#[path = "../support/mod.rs"]
mod support;

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

fn run(program: fn() -> Outcome) {
    support::within_a_minute(program).unwrap();
}
