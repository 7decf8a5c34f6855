//! A seeded simulation of a fleet.
