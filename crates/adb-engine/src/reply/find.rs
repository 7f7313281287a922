//! Replies to `find`.

use serde::Serialize;

/// The reply to `find`.
#[derive(Clone, Debug, Serialize)]
pub struct Found {}
