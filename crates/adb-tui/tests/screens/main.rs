//! The interface, driven by keys and read from its buffer, on a frozen recording of `fixtures/agents/desk.py`.

#![allow(clippy::unwrap_used, reason = "a test's helpers may fail as it does")]

mod driver;
mod keeping;
mod moving;
mod panes;
mod robustness;
mod snapshots;
