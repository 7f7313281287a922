//! What looks wrong.

use crate::commands::*;

pub const ROWS: &[Command] = &[];
