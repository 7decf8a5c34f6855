//! The C interface, which `ringflake.h` declares and documents. It is built on the public API,
//! apart from the view of a consumer that lets the header inline a take.
//!
//! Pointers arrive as `Option<&T>`, `Option<&mut T>` and `Option<Box<T>>`, which have the layout of
//! C's, so a null check cannot be forgotten. Only text, arrays and growable structs stay raw.

#![expect(unsafe_code, reason = "this is a foreign interface")]

mod arguments;
mod consumer;
mod decode;
mod failure;
mod growable;
mod options;
mod pipeline;
mod stats;
mod status;
mod store;
mod wait;
