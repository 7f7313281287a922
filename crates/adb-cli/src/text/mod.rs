//! Text for people.

pub mod overview;
mod page;
pub mod units;

pub use page::Page;
