//! `why`.

use adb_engine::Origin;

use super::page::*;

pub fn show(_page: &mut Page, _reply: &Origin) {}
