//! `find`.

use adb_engine::Found;

use super::page::*;

pub fn show(_page: &mut Page, _reply: &Found) {}
