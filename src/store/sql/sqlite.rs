use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use rusqlite::types::{self, ValueRef};
use rusqlite::{ErrorCode, Params, params_from_iter};

use super::driver::{Dialect, Driver, Failure, Row, Value};
use crate::error::{InputError, StoreErrorKind};
use crate::fork;

/// The path is absolute, so that a new connection finds the same file after a change of directory,
/// and so that SQLite gives no name a special meaning.
pub(in crate::store) struct Sqlite(PathBuf);

/// SQLite keeps each file's lock state for the whole process. A child that was forked during a call
/// would believe in locks that it does not hold, so no fork happens during one.
pub(in crate::store) struct Connection(Option<rusqlite::Connection>);

impl Connection {
    fn with<R>(
        &self,
        call: impl FnOnce(&rusqlite::Connection) -> rusqlite::Result<R>,
    ) -> Result<R, Failure> {
        let _no_fork = fork::postpone();
        Ok(call(self.0.as_ref().expect("it is open until dropped"))?)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let _no_fork = fork::postpone();
        self.0 = None;
    }
}

impl Sqlite {
    /// Reads what follows `sqlite:`.
    pub(in crate::store) fn parse(rest: &str) -> Result<Self, InputError> {
        let path = rest.strip_prefix("//").unwrap_or(rest);
        let refuse = |allowed| InputError::new("SQLite path", format_args!("{path:?}"), allowed);
        // Other libraries take options here. Read as a name, they would give another file.
        let is_option = |text: &str| {
            text.split_once('=')
                .is_some_and(|(name, _)| !name.contains('/'))
        };
        if path.split('?').skip(1).any(is_option) {
            return Err(refuse("a path alone, with no options"));
        }
        if path == ":memory:" {
            return Err(refuse("a file; the store in memory is `memory:`"));
        }
        (std::path::absolute(path).map(Self)).map_err(|_| refuse("the path of a file"))
    }
}

impl Driver for Sqlite {
    const DIALECT: Dialect = Dialect {
        select_unix_micros: None,
        greatest: "MAX",
        insert_if_absent: ("INSERT", "ON CONFLICT DO NOTHING"),
        returned_sum: ("max_id + ?", "RETURNING max_id"),
        table_options: "",
    };
    type Connection = Connection;

    fn connect(&self, timeout: Duration) -> Result<Connection, Failure> {
        let _no_fork = fork::postpone();
        let connection = rusqlite::Connection::open(&self.0)?;
        connection.busy_timeout(timeout)?;
        // A commit is the unlinking of the journal, and only EXTRA syncs the directory after that.
        // On macOS, only `fullfsync` makes a sync reach the disk.
        connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")?;
        Ok(Connection(Some(connection)))
    }

    /// Steps to the end, which is where an update with `RETURNING` commits or fails to.
    fn query(on: &mut Connection, sql: &str, values: &[Value]) -> Result<Vec<Row>, Failure> {
        on.with(|connection| {
            let mut statement = connection.prepare(sql)?;
            let columns = 0..statement.column_count();
            let rows = statement.query_map(parameters(values), |row| {
                let read = |column| match row.get_ref(column).ok()? {
                    ValueRef::Integer(number) => Some(number.into()),
                    other => other.as_str().ok().map(Value::from),
                };
                Ok(Row(columns.clone().map(read).collect()))
            });
            rows?.collect()
        })
    }

    fn execute(on: &mut Connection, sql: &str, values: &[Value]) -> Result<u64, Failure> {
        on.with(|connection| Ok(connection.execute(sql, parameters(values))? as u64))
    }
}

fn parameters(values: &[Value]) -> impl Params {
    params_from_iter(values.iter().cloned().map(|value| match value {
        Value::Integer(number) => types::Value::Integer(number),
        Value::Text(text) => types::Value::Text(text),
    }))
}

impl From<rusqlite::Error> for Failure {
    fn from(error: rusqlite::Error) -> Self {
        use ErrorCode::{CannotOpen, NotADatabase, PermissionDenied, ReadOnly};
        let kind = match error.sqlite_error_code() {
            Some(CannotOpen | NotADatabase | PermissionDenied | ReadOnly) => {
                StoreErrorKind::Refused
            }
            _ => StoreErrorKind::Unavailable,
        };
        // SQLite has no code of its own for a missing table.
        match error.to_string() {
            message if message.starts_with("no such table") => Self::MissingTable,
            message => Self::Other(kind, message),
        }
    }
}

impl fmt::Display for Sqlite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sqlite:{}", self.0.display())
    }
}
