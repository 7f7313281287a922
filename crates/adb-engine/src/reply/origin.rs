//! Replies to `why`.

use serde::Serialize;

/// The reply to `why`.
#[derive(Clone, Debug, Serialize)]
pub struct Origin {}
