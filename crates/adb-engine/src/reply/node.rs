//! Replies to `node`.

use serde::Serialize;

/// The reply to `node`.
#[derive(Clone, Debug, Serialize)]
pub struct NodeReport {}
