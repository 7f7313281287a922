//! A debugging session over a trace.

mod info;

pub use info::{Info, SourceInfo};
