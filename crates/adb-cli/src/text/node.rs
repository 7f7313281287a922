//! `node`.

use adb_engine::NodeReport;

use super::page::*;

pub fn show(_page: &mut Page, _reply: &NodeReport) {}
