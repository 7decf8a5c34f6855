//! The async driver on a private runtime, because the blocking one cannot time a query out.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::runtime::Runtime;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::driver::{Dialect, Driver, Failure, Row, Value};
use crate::error::StoreErrorKind::{Refused, Unavailable};
use crate::store::server::{Security, Server};

/// A reservation must be on disk before it is used, whatever the server's default.
const DURABLE_COMMITS: &str = "SELECT set_config('synchronous_commit', 'on', false) \
                               WHERE current_setting('synchronous_commit') = 'off'";

pub(in crate::store) struct Postgres(pub(in crate::store) Server);

pub(in crate::store) struct Connection {
    // Dropped first, so that the runtime can still say goodbye to the server.
    client: Client,
    executor: Executor,
}

struct Executor {
    /// `None` only during drop.
    runtime: Option<Runtime>,
    timeout: Duration,
}

impl Executor {
    fn new(timeout: Duration) -> Result<Self, Failure> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        let runtime = Some(runtime.map_err(|error| Failure::describing(Unavailable, &error))?);
        Ok(Self { runtime, timeout })
    }

    fn finish<R>(
        &self,
        work: impl Future<Output = Result<R, tokio_postgres::Error>>,
    ) -> Result<R, Failure> {
        let timed = async { tokio::time::timeout(self.timeout, work).await.ok() };
        match (self.runtime.as_ref()).and_then(|runtime| runtime.block_on(timed)) {
            None => Err(Failure::Other(
                Unavailable,
                format!("no reply within {:?}", self.timeout),
            )),
            Some(outcome) => Ok(outcome?),
        }
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        // Bad authorization, no such database, and a missing grant or column.
        let is_lasting = |code: &str| {
            ["28", "3D", "42"]
                .iter()
                .any(|class| code.starts_with(class))
        };
        match error.code() {
            Some(&SqlState::UNDEFINED_TABLE) => Self::MissingTable,
            Some(state) if is_lasting(state.code()) => Self::describing(Refused, &error),
            _ => Self::describing(Unavailable, &error),
        }
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.block_on(tokio::task::yield_now());
            // A plain drop would wait for a name lookup that has hung.
            runtime.shutdown_background();
        }
    }
}

impl Postgres {
    fn config(&self) -> Config {
        let (server, mut config) = (&self.0, Config::new());
        config
            .user(&server.user)
            .dbname(&server.database)
            .port(server.port);
        config.application_name("ringflake");
        match &server.socket {
            // The driver takes a host that starts with a slash for the socket's directory.
            Some(directory) => config.host(directory.to_string_lossy()),
            None => config.host(&server.host),
        };
        if let Some(password) = &server.password {
            config.password(password);
        }
        config.ssl_mode(match server.security {
            Security::Plain => SslMode::Disable,
            Security::Tls { .. } => SslMode::Require,
        });
        config
    }

    fn tls(&self) -> Result<MakeRustlsConnect, Failure> {
        let mut roots = RootCertStore::empty();
        match &self.0.security {
            Security::Plain => {}
            Security::Tls { authority: None } => {
                roots.roots = webpki_roots::TLS_SERVER_ROOTS.to_vec()
            }
            Security::Tls {
                authority: Some(path),
            } => _ = roots.add_parsable_certificates(certificates(path)?),
        }
        let builder = ClientConfig::builder_with_provider(Arc::new(
            rustls::crypto::aws_lc_rs::default_provider(),
        ));
        let builder = (builder.with_safe_default_protocol_versions())
            .map_err(|error| Failure::describing(Unavailable, &error))?;
        Ok(MakeRustlsConnect::new(
            builder.with_root_certificates(roots).with_no_client_auth(),
        ))
    }
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Failure> {
    let read = CertificateDer::pem_file_iter(path).and_then(Iterator::collect);
    read.map_err(|cause| {
        Failure::Other(Refused, format!("sslrootcert {}: {cause}", path.display()))
    })
}

impl Driver for Postgres {
    const DIALECT: Dialect = Dialect {
        select_unix_micros: Some(
            "SELECT (EXTRACT(EPOCH FROM clock_timestamp()) * 1000000)::BIGINT",
        ),
        greatest: "GREATEST",
        insert_if_absent: ("INSERT", "ON CONFLICT DO NOTHING"),
        returned_sum: ("max_id + ?", "RETURNING max_id"),
        table_options: "",
    };
    type Connection = Connection;

    fn connect(&self, timeout: Duration) -> Result<Connection, Failure> {
        let (executor, config, tls) = (Executor::new(timeout)?, self.config(), self.tls()?);
        // The server gives up too, so that statements behind a lock do not pile up there.
        let setup = format!(
            "SET statement_timeout = {}; {DURABLE_COMMITS}",
            timeout.as_millis()
        );
        let client = executor.finish(async {
            let (client, connection) = config.connect(tls).await?;
            tokio::spawn(connection);
            client.batch_execute(&setup).await?;
            Ok(client)
        })?;
        Ok(Connection { client, executor })
    }

    fn query(on: &mut Connection, sql: &str, values: &[Value]) -> Result<Vec<Row>, Failure> {
        let rows = on
            .executor
            .finish(on.client.query_typed(&numbered(sql), &typed(values)))?;
        let convert = |row: &tokio_postgres::Row| {
            Row((0..row.len()).map(|column| read(row, column)).collect())
        };
        Ok(rows.iter().map(convert).collect())
    }

    fn execute(on: &mut Connection, sql: &str, values: &[Value]) -> Result<u64, Failure> {
        on.executor
            .finish(on.client.execute_typed(&numbered(sql), &typed(values)))
    }
}

/// Turns `?` into `$1`, `$2` and so on. Only this crate's own statements come here.
fn numbered(sql: &str) -> String {
    let parts = sql.split('?').enumerate();
    parts
        .map(|(index, part)| match index {
            0 => part.to_owned(),
            _ => format!("${index}{part}"),
        })
        .collect()
}

fn typed(values: &[Value]) -> Vec<(&(dyn ToSql + Sync), Type)> {
    let typed = values.iter().map(|value| match value {
        Value::Integer(number) => (number as _, Type::INT8),
        Value::Text(text) => (text as _, Type::TEXT),
    });
    typed.collect()
}

fn read(row: &tokio_postgres::Row, column: usize) -> Option<Value> {
    let integer =
        (row.try_get::<_, i64>(column)).or_else(|_| row.try_get::<_, i32>(column).map(i64::from));
    (integer
        .map(Value::Integer)
        .or_else(|_| row.try_get(column).map(Value::Text)))
    .ok()
}

impl fmt::Display for Postgres {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
