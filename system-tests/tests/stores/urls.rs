use std::sync::mpsc;
use std::time::Duration;

use ringflake::Store;
use system_tests::sources::assert_refused;

#[test]
fn bad_urls_name_the_cause_and_never_the_password() {
    for (url, cause) in [
        ("", "no scheme"),
        ("ids.db", "no scheme"),
        ("redis://user:hunter2@127.0.0.1/0", "redis:"),
        ("host=127.0.0.1 password=hunter2:", "no scheme"),
        ("memory:more", "memory:"),
        ("sqlite:", "path of a file"),
        ("sqlite:ids.db?mode=rwc", "no options"),
        ("sqlite::memory:", "`memory:`"),
        ("postgres://user:hunter2@127.0.0.1:port/db", "port"),
        ("postgres://user:hunter2@127.0.0.1", "no database"),
        ("postgres://:hunter2@127.0.0.1/db", "no user"),
        ("postgres://user:1/hunter2@127.0.0.1/db", "percent-encoded"),
        ("mysql://user:1#hunter2@127.0.0.1/db", "percent-encoded"),
        ("mysql://user:hunter2%FF@127.0.0.1/db", "not text"),
        (
            "mysql://user@127.0.0.1/db?password=hunter2",
            "unknown option \"password\"",
        ),
        (
            "mysql://user:hunter2@127.0.0.1/db?sslmode=prefer",
            "verify-full",
        ),
    ] {
        let builder = Store::builder(url);
        let shown = format!("{builder:?}");
        let error = builder.open().unwrap_err();
        assert!(error.to_string().contains(cause), "{url}: {error}");
        assert!(
            !format!("{shown} {error} {error:?}").contains("hunter2"),
            "{url}"
        );
    }
}

#[test]
fn a_file_that_is_no_database_is_refused_and_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.txt");
    std::fs::write(&path, "not a database, but long enough to be read as one").unwrap();
    let listed = Store::open(&format!("sqlite:{}", path.display())).and_then(|store| store.nodes());
    assert_refused(listed, &["notes.txt", "not a database"]);
    assert!(std::fs::read_to_string(&path).unwrap().starts_with("not a"));
    assert_refused(
        Store::open(&format!("sqlite:{}/below", path.display())),
        &["could not open"],
    );
}

#[test]
fn the_hook_runs_on_the_stores_thread_and_settings_are_checked() {
    let (name, named) = mpsc::channel();
    let hook = move || {
        name.send(std::thread::current().name().map(str::to_owned))
            .unwrap()
    };
    Store::builder("memory:")
        .on_thread_start(hook)
        .open()
        .unwrap();
    assert_eq!(named.try_recv(), Ok(Some("ringflake-store".to_owned())));

    assert_refused(
        Store::builder("memory:")
            .on_thread_start(|| panic!("no core"))
            .open(),
        &["no core"],
    );
    assert_refused(
        Store::builder("memory:").timeout(Duration::ZERO).open(),
        &["timeout 0ns"],
    );
}
