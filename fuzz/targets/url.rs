//! No URL makes the parser panic, and no password shows. Nothing is opened.

#![no_main]

use ringflake::Store;

const SECRET: &str = "Xq7Zk2Wv9";

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = format!("{:?}", Store::builder(text));

    // The text goes into a password as it is, with no escaping.
    if !text.contains(SECRET) {
        for password in [format!("{text}{SECRET}"), format!("{SECRET}{text}")] {
            let url = format!("postgres://user:{password}@host/db");
            assert!(!format!("{:?}", Store::builder(&url)).contains(SECRET));
        }
    }
});
