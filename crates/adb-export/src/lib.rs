//! A trace in formats that other programs read.
//!
//! The engine works out what happened. This crate only gives it each format's names and shape.

mod error;

pub use error::{Error, Result};
