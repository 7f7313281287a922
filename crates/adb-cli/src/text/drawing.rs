//! `graph`.

use adb_engine::Drawing;

use super::page::*;

pub fn show(_page: &mut Page, _reply: &Drawing) {}
