//! A trace in formats that other programs read.
//!
//! The engine works out what happened. This crate only gives it each format's names and shape.

mod error;
mod events;
pub mod html;
mod json;
pub mod otlp;
mod record;
mod report;

pub use error::{Error, Result};
pub use events::write_events;
pub use json::write_json;
pub use report::write_report;
