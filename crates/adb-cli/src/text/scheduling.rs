//! `why node`.

use adb_engine::Scheduling;

use super::page::*;

pub fn show(_page: &mut Page, _reply: &Scheduling) {}
