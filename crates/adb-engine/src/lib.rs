//! A debugging session over a trace: moving in both directions, breakpoints, and looking at values.
//!
//! [`Session`] takes commands and returns plain data. This crate neither prints nor knows a protocol.

mod breakpoints;
pub mod browse;
mod changes;
pub mod chronicle;
mod commands;
mod conversation;
pub mod diff;
mod digest;
mod error;
mod events;
mod findings;
mod forks;
mod goals;
mod info;
pub mod live;
mod origins;
mod post_mortem;
mod ranges;
mod reply;
mod routes;
mod scope;
mod search;
mod session;
mod sharing;
mod shown;
mod sources;
mod suggest;
mod timeline;
mod views;

pub use adb_expr::Doubt;
pub use adb_expr::flow::WordClass;
pub use breakpoints::{BreakpointCount, Definition};
pub use commands::{Completions, as_argument, is_command, parse_position, reference};
pub use error::{Error, Result};
pub use events::{Fields, event_kind};
pub use forks::Edit;
pub use info::{Info, Intervention, Parent, SourceInfo};
pub use reply::*;
pub use session::Session;
pub use sharing::{Itinerary, Sharing};
pub use views::Subject as ViewSubject;
