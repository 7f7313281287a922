//! Replies to `why node`.

use serde::Serialize;

/// The reply to `why node`.
#[derive(Clone, Debug, Serialize)]
pub struct Scheduling {}
