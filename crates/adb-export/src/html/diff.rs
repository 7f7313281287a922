//! A comparison's share of a page.

use adb_engine::browse::album::{Halt, Pool, Ref};
use adb_engine::diff::Report;
use serde::Serialize;

use super::overview::text;
use super::store::Store;

/// Leads to all that the page has of a comparison.
#[derive(Serialize)]
pub struct Index {
    /// The first so many that had room.
    pub differences: Vec<Ref>,
    pub count: usize,
    if_alike: &'static str,
    totals: Option<Ref>,
    /// Sentences on what was and was not compared.
    summary: Ref,
}

/// Adds a report to an empty store. The cause and the totals come before any consequence.
pub fn pack(report: &Report, store: &mut Store, room: usize) -> Result<Index, Halt> {
    store.allow(room);
    let summary = store.put(&Vec::from_iter(text(|page| adb_text::diff::summary(page, report)).lines()))?;
    let mut all = report.differences.iter();
    let mut differences = Vec::from_iter(all.next().map(|cause| store.put_listed(cause)).transpose()?);
    let costs = adb_text::diff::costs(report);
    let totals = (!costs.is_empty()).then(|| store.put(&costs).ok()).flatten();
    differences.extend(all.map_while(|consequence| store.put_listed(consequence).ok()));
    let if_alike = adb_text::diff::verdict_if_alike(report);
    Ok(Index { differences, count: report.differences.len(), if_alike, totals, summary })
}
