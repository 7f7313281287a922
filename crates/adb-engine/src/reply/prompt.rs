//! Replies to `prompt`.

use serde::Serialize;

/// The reply to `prompt`.
#[derive(Clone, Debug, Serialize)]
pub struct Prompt {}
