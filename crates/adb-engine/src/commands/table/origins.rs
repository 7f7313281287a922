//! Where values came from.

use super::ROW;
use crate::commands::*;

pub const ROWS: &[Command] = &[Command {
    name: "why",
    arguments: "EXPR | node [NAME]",
    summary: "Follow a value back to where it entered, or say what scheduled a task.",
    completion: Completion::Expression,
    run: scheduling::why,
    ..ROW
}];
