//! `prompt`.

use adb_engine::Prompt;

use super::page::*;

pub fn show(_page: &mut Page, _reply: &Prompt) {}
