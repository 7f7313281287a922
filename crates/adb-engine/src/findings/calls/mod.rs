//! The rules about models, tools and stores.

use super::Rule;

pub const RULES: &[Rule] = &[];
