//! `last` and `history`.

use adb_engine::{History, LastChange};

use super::page::*;

pub fn last(_page: &mut Page, _reply: &LastChange) {}

pub fn show(_page: &mut Page, _reply: &History) {}
