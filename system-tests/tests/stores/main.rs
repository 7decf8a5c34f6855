//! One contract, over every kind of store.

mod crashes;
mod leases;
mod operations;
mod segments;
mod servers;
mod urls;
