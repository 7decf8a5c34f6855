//! The little that differs between databases.

use std::fmt::Display;
use std::time::Duration;

use crate::error::{StoreError, StoreErrorKind};
use crate::id::Timestamp;
use crate::store::backend::{from_column, to_column};

pub(in crate::store) struct Dialect {
    /// `None` for an embedded database, which has no clock of its own.
    pub(super) select_unix_micros: Option<&'static str>,
    pub(super) greatest: &'static str,
    /// What goes before and after an insert, to make it skip an existing key.
    pub(super) insert_if_absent: (&'static str, &'static str),
    /// The expression and the clause that make an update give back `max_id + ?`.
    pub(super) returned_sum: (&'static str, &'static str),
    pub(super) table_options: &'static str,
}

/// It prints as its URL, without the password. Statements mark their parameters with `?`.
pub(in crate::store) trait Driver: Display + 'static {
    const DIALECT: Dialect;
    type Connection;

    fn connect(&self, timeout: Duration) -> Result<Self::Connection, Failure>;

    fn query(on: &mut Self::Connection, sql: &str, values: &[Value]) -> Result<Vec<Row>, Failure>;

    /// Returns how many rows matched, whether or not they changed.
    fn execute(on: &mut Self::Connection, sql: &str, values: &[Value]) -> Result<u64, Failure>;
}

pub(in crate::store) enum Failure {
    MissingTable,
    Other(StoreErrorKind, String),
}

#[cfg(any(feature = "postgres", feature = "mysql"))]
impl Failure {
    /// Drivers often keep what the server said in an error's source.
    pub(super) fn describing(kind: StoreErrorKind, error: &dyn std::error::Error) -> Self {
        let mut text = error.to_string();
        for cause in std::iter::successors(error.source(), |&cause| cause.source()) {
            let cause = cause.to_string();
            if !text.contains(&cause) {
                text = format!("{text}: {cause}");
            }
        }
        // Both drivers report this as an I/O error.
        match text.contains("invalid peer certificate") {
            true => Self::Other(StoreErrorKind::Refused, text),
            false => Self::Other(kind, text),
        }
    }
}

#[derive(Clone, Debug)]
pub(in crate::store) enum Value {
    Integer(i64),
    Text(String),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Integer(number)
    }
}

impl From<Timestamp> for Value {
    fn from(time: Timestamp) -> Self {
        Self::Integer(to_column(time))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// A column is `None` if it is null, or of a type that no table here should have.
#[derive(Default)]
pub(in crate::store) struct Row(pub(super) Vec<Option<Value>>);

impl Row {
    pub(super) fn integer(&self, column: usize) -> Result<i64, StoreError> {
        match self.0.get(column) {
            Some(Some(Value::Integer(number))) => Ok(*number),
            _ => Err(self.mismatch(column, "an integer")),
        }
    }

    pub(super) fn time(&self, column: usize) -> Result<Timestamp, StoreError> {
        self.integer(column).map(from_column)
    }

    pub(super) fn text(&self, column: usize) -> Result<String, StoreError> {
        match self.0.get(column) {
            Some(Some(Value::Text(text))) => Ok(text.clone()),
            _ => Err(self.mismatch(column, "text")),
        }
    }

    fn mismatch(&self, column: usize, expected: &str) -> StoreError {
        let (place, row) = (column + 1, &self.0);
        let message = format!("expected {expected} in column {place} of the row {row:?}");
        StoreError::new(StoreErrorKind::Refused, message)
    }
}
