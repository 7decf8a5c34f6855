use std::path::PathBuf;
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use mysql::prelude::Queryable;
use ringflake::Store;
use tempfile::TempDir;

use crate::{Fault, Proxy};

/// The kinds of store.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Memory,
    Sqlite,
    Postgres,
    MySql,
}

/// An empty database that one test has to itself.
#[derive(Debug)]
pub struct Database {
    /// What it is.
    pub kind: Kind,
    /// An administrator's URL.
    pub url: String,
    /// Its name on the server.
    pub name: String,
    folder: TempDir,
    memory: OnceLock<Store>,
    proxy: OnceLock<Proxy>,
}

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; see scripts/with-databases"))
}

/// Where `scripts/with-databases` keeps its servers.
pub fn servers_folder() -> PathBuf {
    setting("RINGFLAKE_TEST_SERVERS").into()
}

impl Database {
    /// Creates one.
    pub fn fresh(kind: Kind) -> Self {
        let (folder, name) = (
            TempDir::new().unwrap(),
            format!("test_{:x}", fastrand::u64(..)),
        );
        let on_server = |variable| {
            let admin = setting(variable);
            execute(kind, &admin, &format!("CREATE DATABASE {name}"));
            format!("{}/{name}", admin.rsplit_once('/').unwrap().0)
        };
        let url = match kind {
            Kind::Memory => "memory:".to_owned(),
            Kind::Sqlite => format!("sqlite:{}", folder.path().join("ids.db").display()),
            Kind::Postgres => on_server("RINGFLAKE_TEST_POSTGRES"),
            Kind::MySql => on_server("RINGFLAKE_TEST_MYSQL"),
        };
        Self {
            kind,
            url,
            name,
            folder,
            memory: OnceLock::new(),
            proxy: OnceLock::new(),
        }
    }

    /// Another client, with a connection of its own where there is such a thing.
    pub fn open(&self) -> Store {
        let open = || Store::open(&self.url).unwrap();
        match self.kind {
            Kind::Memory => self.memory.get_or_init(open).clone(),
            _ => open(),
        }
    }

    /// A client that is quick to give up, and that [`during_outage`](Self::during_outage) cuts off.
    pub fn open_fragile(&self) -> Store {
        let url = match self.kind {
            Kind::Postgres | Kind::MySql => self.proxy().url(),
            _ => &self.url,
        };
        let open = || Store::builder(url).timeout(Duration::from_secs(1)).open();
        // A busy machine can be slower than that.
        (0..20)
            .find_map(|_| open().ok())
            .unwrap_or_else(|| open().unwrap())
    }

    /// Runs `body` while fragile clients get no answer.
    pub fn during_outage<R>(&self, body: impl FnOnce() -> R) -> R {
        if self.kind == Kind::Sqlite {
            let locker = rusqlite::Connection::open(self.folder.path().join("ids.db")).unwrap();
            locker.execute_batch("BEGIN EXCLUSIVE").unwrap();
            return body();
        }
        self.proxy().set(Fault::Silence);
        let result = body();
        self.proxy().set(Fault::None);
        result
    }

    /// The network in front of its server.
    pub fn proxy(&self) -> &Proxy {
        self.proxy.get_or_init(|| Proxy::before(&self.url))
    }

    /// Runs statements as an operator would, past the library.
    pub fn execute(&self, sql: &str) {
        execute(self.kind, &self.url, sql);
    }

    /// Kills its server without warning, and starts it again.
    pub fn crash_and_restart(&self) {
        let control = match self.kind {
            Kind::Postgres => "postgres-ctl",
            _ => "mysql-ctl",
        };
        for action in ["crash", "start"] {
            let status = Command::new(servers_folder().join(control))
                .arg(action)
                .status();
            assert!(status.unwrap().success(), "{control} {action}");
        }
    }
}

fn execute(kind: Kind, url: &str, sql: &str) {
    match kind {
        Kind::Memory => panic!("the store in memory has no SQL"),
        Kind::Sqlite => {
            let connection = rusqlite::Connection::open(&url["sqlite:".len()..]).unwrap();
            connection.execute_batch(sql).unwrap();
        }
        Kind::Postgres => tokio::runtime::Runtime::new().unwrap().block_on(async {
            let connected = tokio_postgres::connect(url, tokio_postgres::NoTls).await;
            let (client, connection) = connected.unwrap();
            tokio::spawn(connection);
            client.batch_execute(sql).await.unwrap();
        }),
        Kind::MySql => {
            let mut connection = mysql::Conn::new(&*format!("{url}?prefer_socket=false")).unwrap();
            sql.split(';')
                .for_each(|statement| connection.query_drop(statement).unwrap());
        }
    }
}
