//! Python expressions over recorded values, with Python's results and Python's `repr`.
//!
//! An [`Expr`] takes its names from a [`Scope`] and gives a [`Datum`]. A [`Heap`] reads the trace
//! for it, and remembers any [`Doubt`] that it meets. Nothing of the recorded program is ever run:
//! an answer that would need that carries a doubt, or is an [`Error`].
//!
//! This crate holds the project's only Python parser, and knows nothing of frames or graphs.

mod budget;
mod builtins;
mod class;
mod datum;
mod doubt;
mod error;
mod eval;
mod expr;
pub mod flow;
mod foreign;
mod heap;
mod json;
mod methods;
mod nearest;
mod ops;
mod show;
mod store;
mod syntax;
#[cfg(test)]
mod tests;
mod text;
mod types;
mod view;

pub use datum::{Computed, Datum};
pub use doubt::Doubt;
pub use error::{Error, Exception, Result};
pub use eval::{Callable, Lazy};
pub use expr::{Expr, Scope, Template};
pub use foreign::is_foreign;
pub use heap::Heap;
pub use json::Json;
pub use nearest::nearest;
pub use ops::listing::Listing;
pub use ops::parts::{Key, Parts};
pub use store::Store;
pub use text::Text;
