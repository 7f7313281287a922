//! What looks wrong.

use super::ROW;
use crate::commands::*;

pub const ROWS: &[Command] = &[Command {
    name: "findings",
    aliases: &["check"],
    arguments: "[N]",
    summary: "List what looks wrong in the whole trace, or go to one finding.",
    details: "The list is that of `adb check`: problems and then hints, each with what happened, where, and the usual fix.",
    run: findings::findings,
    ..ROW
}];
