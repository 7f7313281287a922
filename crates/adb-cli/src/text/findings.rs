//! `findings`.

use adb_engine::Findings;

use super::page::*;

pub fn show(_page: &mut Page, _reply: &Findings) {}
