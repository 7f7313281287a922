//! The rules about state and routes.

use super::Rule;

pub const RULES: &[Rule] = &[];
