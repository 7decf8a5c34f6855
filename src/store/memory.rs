use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::SegmentInfo;
use super::backend::{Backend, Extension, LeaseKey, LeaseRow, NamespaceRow, StoreTime};
use crate::clock::{Clock, SystemClock};
use crate::error::StoreError;
use crate::id::{Layout, Timestamp};

/// Tables that last as long as their store.
#[derive(Default)]
pub(crate) struct Memory {
    namespaces: BTreeMap<String, NamespaceRow>,
    leases: BTreeMap<(String, u64), LeaseRow>,
    segments: BTreeMap<String, SegmentInfo>,
}

impl Memory {
    fn held_by(&mut self, key: &LeaseKey) -> Option<&mut LeaseRow> {
        let row = self.leases.get_mut(&(key.namespace.clone(), key.node));
        row.filter(|row| row.token == Some(key.token))
    }
}

impl Backend for Memory {
    fn time(&mut self) -> Result<StoreTime, StoreError> {
        Ok(StoreTime::Local(SystemClock.now()))
    }

    fn bind_namespace(&mut self, namespace: &str, layout: &Layout) -> Result<(), StoreError> {
        let entry = self.namespaces.entry(namespace.to_owned());
        (entry.or_insert_with(|| NamespaceRow::new(layout))).check(namespace, layout)
    }

    fn leases(&mut self, namespace: Option<&str>) -> Result<Vec<LeaseRow>, StoreError> {
        let is_wanted = |row: &&LeaseRow| namespace.is_none_or(|name| row.namespace == name);
        Ok(self.leases.values().filter(is_wanted).cloned().collect())
    }

    fn acquire(
        &mut self,
        key: &LeaseKey,
        holder: &str,
        seen: Option<&LeaseRow>,
        extension: Extension,
    ) -> Result<bool, StoreError> {
        let place = (key.namespace.clone(), key.node);
        let version = |row: &LeaseRow| (row.mark, row.expires);
        if self.leases.get(&place).map(version) != seen.map(version) {
            return Ok(false);
        }
        let row = LeaseRow {
            namespace: key.namespace.clone(),
            node: key.node,
            token: Some(key.token),
            holder: holder.to_owned(),
            mark: extension.mark,
            renewed: extension.renewed,
            expires: extension.expires,
        };
        self.leases.insert(place, row);
        Ok(true)
    }

    fn renew(&mut self, key: &LeaseKey, extension: Extension) -> Result<bool, StoreError> {
        let Some(row) = self.held_by(key) else {
            return Ok(false);
        };
        row.mark = row.mark.max(extension.mark);
        (row.renewed, row.expires) = (extension.renewed, extension.expires);
        Ok(true)
    }

    fn release(&mut self, key: &LeaseKey, mark: Timestamp) -> Result<(), StoreError> {
        if let Some(row) = self.held_by(key) {
            (row.token, row.mark) = (None, mark);
        }
        Ok(())
    }

    fn segments(&mut self, tag: Option<&str>) -> Result<Vec<SegmentInfo>, StoreError> {
        let is_wanted = |row: &&SegmentInfo| tag.is_none_or(|tag| row.tag == tag);
        Ok(self.segments.values().filter(is_wanted).cloned().collect())
    }

    fn create_segment(&mut self, row: &SegmentInfo) -> Result<bool, StoreError> {
        let is_new = !self.segments.contains_key(&row.tag);
        if is_new {
            self.segments.insert(row.tag.clone(), row.clone());
        }
        Ok(is_new)
    }

    fn advance_segment(
        &mut self,
        tag: &str,
        step: i64,
        sound: RangeInclusive<i64>,
    ) -> Result<Option<i64>, StoreError> {
        let row = self.segments.get_mut(tag);
        Ok(row.filter(|row| sound.contains(&row.max_id)).map(|row| {
            row.max_id += step;
            row.max_id
        }))
    }
}
