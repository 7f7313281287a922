//! Replies to `graph`.

use serde::Serialize;

/// The reply to `graph`.
#[derive(Clone, Debug, Serialize)]
pub struct Drawing {}
