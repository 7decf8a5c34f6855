//! The back end for SQL databases. Every step is one statement in autocommit mode, so a paused
//! process holds no lock on a server.

mod driver;
#[cfg(feature = "mysql")]
mod mysql;
#[cfg(feature = "postgres")]
mod postgres;
mod schema;
mod session;
#[cfg(feature = "sqlite")]
mod sqlite;

use std::ops::RangeInclusive;
use std::time::Duration;

#[cfg(feature = "mysql")]
pub(super) use mysql::MySql;
#[cfg(feature = "postgres")]
pub(super) use postgres::Postgres;
#[cfg(feature = "sqlite")]
pub(super) use sqlite::Sqlite;

use super::SegmentInfo;
use super::backend::{Backend, Extension, LeaseKey, LeaseRow, NamespaceRow, StoreTime};
use crate::clock::{Clock, SystemClock};
use crate::error::StoreError;
use crate::id::{Layout, Timestamp};
use driver::{Driver, Value};
use schema::Table;
use session::{Repeat, Session};

pub(super) fn open(driver: impl Driver, timeout: Duration) -> Result<Box<dyn Backend>, StoreError> {
    Ok(Box::new(Session::open(driver, timeout)?))
}

const LEASES: &str =
    "SELECT namespace, node, token, holder, mark, renewed, expires FROM ringflake_lease";
const SEGMENTS: &str = "SELECT biz_tag, max_id, step FROM leaf_alloc";
const OF_HOLDER: &str = "WHERE namespace = ? AND node = ? AND token = ?";

impl LeaseKey {
    fn values(&self) -> [Value; 3] {
        let node = self.node as i64;
        [
            self.namespace.as_str().into(),
            node.into(),
            self.token.into(),
        ]
    }
}

impl Extension {
    fn values(self) -> [Value; 3] {
        [self.mark.into(), self.renewed.into(), self.expires.into()]
    }
}

impl<D: Driver> Session<D> {
    /// All rows, or those with `key` in `column`.
    fn rows_with(
        &mut self,
        select: &str,
        column: &str,
        key: Option<&str>,
    ) -> Result<Vec<driver::Row>, StoreError> {
        match key {
            Some(key) => self.query(
                Repeat::Safe,
                &format!("{select} WHERE {column} = ?"),
                &[key.into()],
            ),
            None => self.query(Repeat::Safe, select, &[]),
        }
    }

    fn namespace(&mut self, name: &str) -> Result<Option<NamespaceRow>, StoreError> {
        let select = "SELECT layout, format FROM ringflake_namespace";
        let Some(row) = self.rows_with(select, "namespace", Some(name))?.pop() else {
            return Ok(None);
        };
        Ok(Some(NamespaceRow {
            layout: row.text(0)?,
            format: row.integer(1)?,
        }))
    }
}

impl<D: Driver> Backend for Session<D> {
    fn time(&mut self) -> Result<StoreTime, StoreError> {
        let Some(select) = D::DIALECT.select_unix_micros else {
            return Ok(StoreTime::Local(SystemClock.now()));
        };
        let row = self.query(Repeat::Safe, select, &[])?.pop();
        Ok(StoreTime::Server(row.unwrap_or_default().time(0)?))
    }

    fn bind_namespace(&mut self, namespace: &str, layout: &Layout) -> Result<(), StoreError> {
        if let Some(row) = self.namespace(namespace)? {
            return row.check(namespace, layout);
        }
        let row = NamespaceRow::new(layout);
        let values = [
            namespace.into(),
            row.layout.as_str().into(),
            row.format.into(),
        ];
        self.insert_if_absent(Table::Namespace, "namespace, layout, format", &values)?;
        // Another process may have been first.
        let vanished = || StoreError::unavailable(format!("namespace {namespace:?} was deleted"));
        (self.namespace(namespace)?.ok_or_else(vanished)?).check(namespace, layout)
    }

    fn leases(&mut self, namespace: Option<&str>) -> Result<Vec<LeaseRow>, StoreError> {
        let parse = |row: &driver::Row| {
            Ok(LeaseRow {
                namespace: row.text(0)?,
                node: row.integer(1)? as u64,
                token: row.integer(2).ok(),
                holder: row.text(3)?,
                mark: row.time(4)?,
                renewed: row.time(5)?,
                expires: row.time(6)?,
            })
        };
        self.rows_with(LEASES, "namespace", namespace)?
            .iter()
            .map(parse)
            .collect()
    }

    fn acquire(
        &mut self,
        key: &LeaseKey,
        holder: &str,
        seen: Option<&LeaseRow>,
        extension: Extension,
    ) -> Result<bool, StoreError> {
        let [namespace, node, token] = key.values();
        let [mark, renewed, expires] = extension.values();
        let mut values = vec![
            token,
            holder.into(),
            mark,
            renewed,
            expires,
            namespace,
            node,
        ];
        let Some(seen) = seen else {
            let columns = "token, holder, mark, renewed, expires, namespace, node";
            return self.insert_if_absent(Table::Lease, columns, &values);
        };
        values.extend([seen.mark.into(), seen.expires.into()]);
        let update = "UPDATE ringflake_lease \
                      SET token = ?, holder = ?, mark = ?, renewed = ?, expires = ? \
                      WHERE namespace = ? AND node = ? AND mark = ? AND expires = ?";
        self.update(Repeat::Never, update, &values)
    }

    fn renew(&mut self, key: &LeaseKey, extension: Extension) -> Result<bool, StoreError> {
        let greatest = D::DIALECT.greatest;
        let update = format!(
            "UPDATE ringflake_lease SET mark = {greatest}(mark, ?), renewed = ?, expires = ? \
             {OF_HOLDER}"
        );
        self.update(
            Repeat::Safe,
            &update,
            &[extension.values(), key.values()].concat(),
        )
    }

    fn release(&mut self, key: &LeaseKey, mark: Timestamp) -> Result<(), StoreError> {
        let update = format!("UPDATE ringflake_lease SET token = NULL, mark = ? {OF_HOLDER}");
        let values = [&[mark.into()], &key.values()[..]].concat();
        self.update(Repeat::Safe, &update, &values).map(drop)
    }

    fn segments(&mut self, tag: Option<&str>) -> Result<Vec<SegmentInfo>, StoreError> {
        let parse = |row: &driver::Row| {
            Ok(SegmentInfo {
                tag: row.text(0)?,
                max_id: row.integer(1)?,
                step: row.integer(2)?,
            })
        };
        self.rows_with(SEGMENTS, "biz_tag", tag)?
            .iter()
            .map(parse)
            .collect()
    }

    fn create_segment(&mut self, row: &SegmentInfo) -> Result<bool, StoreError> {
        let values = [row.tag.as_str().into(), row.max_id.into(), row.step.into()];
        self.insert_if_absent(Table::Segment, "biz_tag, max_id, step", &values)
    }

    fn advance_segment(
        &mut self,
        tag: &str,
        step: i64,
        sound: RangeInclusive<i64>,
    ) -> Result<Option<i64>, StoreError> {
        let (sum, returning) = D::DIALECT.returned_sum;
        let update = format!(
            "UPDATE leaf_alloc SET max_id = {sum}, update_time = CURRENT_TIMESTAMP \
             WHERE biz_tag = ? AND max_id BETWEEN ? AND ? {returning}"
        );
        let (least, most) = sound.into_inner();
        let values = [step.into(), tag.into(), least.into(), most.into()];
        let row = self.query(Repeat::Never, &update, &values)?.pop();
        row.map(|row| row.integer(0)).transpose()
    }
}
