use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use rusqlite::types::{self, ValueRef};
use rusqlite::{Connection, Params, params_from_iter};

use super::driver::{Dialect, Driver, Failure, Row, Value};
use crate::error::InputError;

/// The path is absolute, so that a new connection finds the same file after a change of directory,
/// and so that SQLite gives no name a special meaning.
pub(in crate::store) struct Sqlite(PathBuf);

impl Sqlite {
    /// Reads what follows `sqlite:`.
    pub(in crate::store) fn parse(rest: &str) -> Result<Self, InputError> {
        let path = rest.strip_prefix("//").unwrap_or(rest);
        let refuse = |allowed| InputError::new("SQLite path", format_args!("{path:?}"), allowed);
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
        let connection = Connection::open(&self.0)?;
        connection.busy_timeout(timeout)?;
        // A commit is the unlinking of the journal, and only EXTRA syncs the directory after that.
        // On macOS, only `fullfsync` makes a sync reach the disk.
        connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")?;
        Ok(connection)
    }

    /// Steps to the end, which is where an update with `RETURNING` commits or fails to.
    fn query(on: &mut Connection, sql: &str, values: &[Value]) -> Result<Vec<Row>, Failure> {
        let mut statement = on.prepare(sql)?;
        let columns = 0..statement.column_count();
        let rows = statement.query_map(parameters(values), |row| {
            let read = |column| match row.get_ref(column).ok()? {
                ValueRef::Integer(number) => Some(number.into()),
                other => other.as_str().ok().map(Value::from),
            };
            Ok(Row(columns.clone().map(read).collect()))
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    fn execute(on: &mut Connection, sql: &str, values: &[Value]) -> Result<u64, Failure> {
        Ok(on.execute(sql, parameters(values))? as u64)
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
        // SQLite has no code of its own for this.
        match error.to_string() {
            message if message.starts_with("no such table") => Self::MissingTable,
            message => Self::Other(message),
        }
    }
}

impl fmt::Display for Sqlite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sqlite:{}", self.0.display())
    }
}
