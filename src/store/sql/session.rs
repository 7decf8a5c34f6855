//! A connection that is made again when lost, and tables that are made when missing.

use std::time::{Duration, Instant};

use super::driver::{Driver, Failure, Row, Value};
use super::schema::Table;
use crate::error::{StoreError, StoreErrorKind};

/// After a failure to connect, statements fail at once for this long. Otherwise each source of a
/// store would learn of an outage a whole timeout after the one before it.
const RECONNECT_PAUSE: Duration = Duration::from_millis(20);

/// Whether a statement may be sent again when its outcome is unknown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repeat {
    Safe,
    Never,
}

pub(super) struct Session<D: Driver> {
    driver: D,
    timeout: Duration,
    connection: Option<D::Connection>,
    last_refusal: Option<(Instant, StoreError)>,
}

impl<D: Driver> Session<D> {
    pub(super) fn open(driver: D, timeout: Duration) -> Result<Self, StoreError> {
        let mut session = Self {
            driver,
            timeout,
            connection: None,
            last_refusal: None,
        };
        session.connection = Some(session.connect()?);
        Ok(session)
    }

    /// A missing table has no rows, so reading needs no right to create one.
    pub(super) fn query(
        &mut self,
        repeat: Repeat,
        sql: &str,
        values: &[Value],
    ) -> Result<Vec<Row>, StoreError> {
        let rows = self.run(repeat, |connection| D::query(connection, sql, values))?;
        Ok(rows.unwrap_or_default())
    }

    /// Returns whether a row matched.
    pub(super) fn update(
        &mut self,
        repeat: Repeat,
        sql: &str,
        values: &[Value],
    ) -> Result<bool, StoreError> {
        let matched = self.run(repeat, |connection| D::execute(connection, sql, values))?;
        Ok(matched.is_some_and(|rows| rows > 0))
    }

    /// Returns whether the row is new.
    pub(super) fn insert_if_absent(
        &mut self,
        table: Table,
        columns: &str,
        values: &[Value],
    ) -> Result<bool, StoreError> {
        let ((verb, on_conflict), name) = (D::DIALECT.insert_if_absent, table.name());
        let marks = vec!["?"; values.len()].join(", ");
        let sql = format!("{verb} INTO {name} ({columns}) VALUES ({marks}) {on_conflict}");
        let insert = |connection: &mut D::Connection| D::execute(connection, &sql, values);
        if let Some(rows) = self.run(Repeat::Never, insert)? {
            return Ok(rows > 0);
        }
        // PostgreSQL can fail this when another process creates the table at the same moment, so
        // its error counts only if the table is still missing.
        let created = self.update(Repeat::Safe, &table.definition(&D::DIALECT), &[]);
        match self.run(Repeat::Never, insert)? {
            Some(rows) => Ok(rows > 0),
            None => {
                let cause = created
                    .err()
                    .unwrap_or(StoreError::unavailable("it is still missing"));
                let message = format!("could not create the table {name}: {cause}");
                Err(StoreError::new(cause.kind(), message))
            }
        }
    }

    /// Gives `None` if the table is missing.
    fn run<R>(
        &mut self,
        repeat: Repeat,
        statement: impl Fn(&mut D::Connection) -> Result<R, Failure> + Copy,
    ) -> Result<Option<R>, StoreError> {
        let (was_connected, began) = (self.connection.is_some(), Instant::now());
        let mut connection = self.connection.take().map_or_else(|| self.connect(), Ok)?;
        let outcome = match statement(&mut connection) {
            Ok(result) => Some(result),
            Err(Failure::MissingTable) => None,
            // The connection is dropped, as a late reply must not be taken for the next statement's.
            Err(Failure::Other(kind, cause)) => {
                drop(connection);
                let may_have_gone_stale = was_connected && began.elapsed() < self.timeout / 2;
                return match repeat {
                    Repeat::Safe if may_have_gone_stale => self.run(Repeat::Never, statement),
                    _ => Err(StoreError::new(kind, format!("{}: {cause}", self.driver))),
                };
            }
        };
        self.connection = Some(connection);
        Ok(outcome)
    }

    fn connect(&mut self) -> Result<D::Connection, StoreError> {
        if let Some((at, error)) = &self.last_refusal
            && at.elapsed() < RECONNECT_PAUSE
        {
            return Err(error.clone());
        }
        self.driver.connect(self.timeout).map_err(|failure| {
            let (kind, cause) = match &failure {
                Failure::MissingTable => (StoreErrorKind::Refused, "a table is missing"),
                Failure::Other(kind, cause) => (*kind, cause.as_str()),
            };
            let error = StoreError::new(kind, format!("could not open {}: {cause}", self.driver));
            self.last_refusal = Some((Instant::now(), error.clone()));
            error
        })
    }
}
