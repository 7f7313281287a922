//! Replies to `last` and `history`.

use serde::Serialize;

/// The reply to `last`.
#[derive(Clone, Debug, Serialize)]
pub struct LastChange {}

/// The reply to `history`.
#[derive(Clone, Debug, Serialize)]
pub struct History {}
