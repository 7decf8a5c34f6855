use std::fmt;
use std::time::Duration;

use mysql::consts::CapabilityFlags;
use mysql::prelude::Queryable;
use mysql::{Conn, OptsBuilder, SslOpts};

use super::driver::{Dialect, Driver, Failure, Row, Value};
use crate::error::StoreErrorKind::{Refused, Unavailable};
use crate::store::server::{Security, Server};

const ER_NO_SUCH_TABLE: u16 = 1146;
/// Access denied, in five forms, and an unknown database or column.
const LASTING_ERRORS: [u16; 7] = [1044, 1045, 1142, 1143, 1698, 1049, 1054];

pub(in crate::store) struct MySql(pub(in crate::store) Server);

impl Driver for MySql {
    const DIALECT: Dialect = Dialect {
        // Not `UNIX_TIMESTAMP(NOW(6))`, which is ambiguous in the hour when summer time ends.
        select_unix_micros: Some(
            "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
        ),
        greatest: "GREATEST",
        insert_if_absent: ("INSERT IGNORE", ""),
        returned_sum: ("LAST_INSERT_ID(max_id + ?)", ""),
        table_options: "ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
    };
    type Connection = Conn;

    fn connect(&self, timeout: Duration) -> Result<Conn, Failure> {
        let server = &self.0;
        let tls = match &server.security {
            Security::Plain => None,
            Security::Tls { authority } => {
                Some(SslOpts::default().with_root_cert_path(authority.clone()))
            }
        };
        // The server gives up too, so that statements behind a lock do not pile up there.
        let lock_wait = timeout.as_secs().max(1);
        let setup = format!(
            "SET NAMES utf8mb4, autocommit = 1, innodb_lock_wait_timeout = {lock_wait}, \
             lock_wait_timeout = {lock_wait}"
        );
        let options = OptsBuilder::new()
            .ip_or_hostname(Some(&server.host))
            .tcp_port(server.port)
            .socket(server.socket.as_ref().map(|path| path.to_string_lossy()))
            .prefer_socket(false)
            .user(Some(&server.user))
            .pass(server.password.as_ref())
            .db_name(Some(&server.database))
            .ssl_opts(tls)
            .tcp_connect_timeout(Some(timeout))
            .read_timeout(Some(timeout))
            .write_timeout(Some(timeout))
            // A renewal that changes nothing has still found its row.
            .additional_capabilities(CapabilityFlags::CLIENT_FOUND_ROWS)
            .init(vec![setup]);
        Ok(Conn::new(options)?)
    }

    fn query(on: &mut Conn, sql: &str, values: &[Value]) -> Result<Vec<Row>, Failure> {
        let rows: Vec<mysql::Row> = on.exec(sql, parameters(values))?;
        // MySQL has no `RETURNING`. An update's `LAST_INSERT_ID(…)` comes in its acknowledgement.
        if sql.starts_with("UPDATE") && on.affected_rows() > 0 {
            let returned = i64::try_from(on.last_insert_id()).ok();
            return Ok(vec![Row(vec![returned.map(Value::Integer)])]);
        }
        let convert = |row: mysql::Row| Row(row.unwrap().into_iter().map(read).collect());
        Ok(rows.into_iter().map(convert).collect())
    }

    fn execute(on: &mut Conn, sql: &str, values: &[Value]) -> Result<u64, Failure> {
        on.exec_drop(sql, parameters(values))?;
        Ok(on.affected_rows())
    }
}

fn parameters(values: &[Value]) -> Vec<mysql::Value> {
    let convert = |value: &Value| match value {
        Value::Integer(number) => number.into(),
        Value::Text(text) => text.into(),
    };
    values.iter().map(convert).collect()
}

fn read(value: mysql::Value) -> Option<Value> {
    match value {
        mysql::Value::Int(number) => Some(Value::Integer(number)),
        mysql::Value::UInt(number) => number.try_into().ok().map(Value::Integer),
        mysql::Value::Bytes(bytes) => String::from_utf8(bytes).ok().map(Value::Text),
        _ => None,
    }
}

impl From<mysql::Error> for Failure {
    fn from(error: mysql::Error) -> Self {
        match error {
            mysql::Error::MySqlError(error) if error.code == ER_NO_SUCH_TABLE => Self::MissingTable,
            mysql::Error::MySqlError(error) if LASTING_ERRORS.contains(&error.code) => {
                Self::describing(Refused, &error)
            }
            mysql::Error::MySqlError(error) => Self::describing(Unavailable, &error),
            other => Self::describing(Unavailable, &other),
        }
    }
}

impl fmt::Display for MySql {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
