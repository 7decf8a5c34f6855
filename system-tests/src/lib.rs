//! What the system tests share: throwaway databases, a faulty network and member processes.
//!
//! Tests that need a server or `libfaketime` are marked `#[ignore]`. `scripts/test-everything`
//! runs them.

mod database;
mod member;
#[path = "../../tests/support/proxy.rs"]
mod proxy;
#[path = "../../tests/support/sources.rs"]
#[allow(missing_docs)]
pub mod sources;
#[path = "../../tests/support/mod.rs"]
mod support;

pub use database::{Database, Kind, servers_folder};
pub use member::{Member, Output};
pub use proxy::{Fault, Proxy};
pub use support::within_a_minute;

/// Makes each function, which takes a fresh [`Database`], a test on each of these kinds of store.
#[macro_export]
macro_rules! on_each {
    ([$($kind:ident),+] $cases:tt) => { $($crate::on_each!($kind $cases);)+ };
    (memory $cases:tt) => { $crate::on_each!(@ memory Memory [] $cases); };
    (sqlite $cases:tt) => { $crate::on_each!(@ sqlite Sqlite [] $cases); };
    (postgres $cases:tt) => { $crate::on_each!(@ postgres Postgres [#[ignore = "needs PostgreSQL"]] $cases); };
    (mysql $cases:tt) => { $crate::on_each!(@ mysql MySql [#[ignore = "needs MariaDB"]] $cases); };
    (@ $module:ident $kind:ident $attributes:tt { $($case:ident),+ $(,)? }) => {
        mod $module { $($crate::on_each!(@ $case $kind $attributes);)+ }
    };
    (@ $case:ident $kind:ident [$($attribute:tt)*]) => {
        #[test]
        $($attribute)*
        fn $case() {
            $crate::within_a_minute(|| super::$case(&$crate::Database::fresh($crate::Kind::$kind)));
        }
    };
}
