//! Finding the text of the user's code.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use adb_trace::SourceText;

use crate::cpython::{Obj, Scalar, runtime};

/// A file that was saved after this moment may differ from the code that was loaded from it.
pub static PROCESS_START: LazyLock<SystemTime> =
    LazyLock::new(|| SystemTime::now() - process_age().unwrap_or_default());

pub fn text_of(file_name: &str, path: PathBuf) -> SourceText {
    registered_text(file_name).map_or(SourceText::File { path, loaded_after: *PROCESS_START }, SourceText::Given)
}

/// Notebooks and interactive shells put their cells in `linecache`, with no modification time.
fn registered_text(file_name: &str) -> Option<String> {
    let linecache = runtime::module_globals("linecache")?;
    let entry = linecache.as_dict()?.find("cache")?.as_dict()?.find(file_name)?;
    let mut fields = entry.tuple_items().skip(1);
    matches!(fields.next()?.as_scalar()?, Scalar::None).then_some(())?;
    fields.next()?.list_items().map(Obj::to_text).collect()
}

/// Known on Linux. It errs on the young side, since the clock's ticks are coarse.
fn process_age() -> Option<Duration> {
    const TICKS_PER_SECOND: f64 = 100.0;
    const START_FIELD_AFTER_NAME: usize = 19;
    let status = std::fs::read_to_string("/proc/self/stat").ok()?;
    let started: f64 = status.rsplit_once(')')?.1.split_whitespace().nth(START_FIELD_AFTER_NAME)?.parse().ok()?;
    let now: f64 = std::fs::read_to_string("/proc/uptime").ok()?.split_whitespace().next()?.parse().ok()?;
    Duration::try_from_secs_f64(now - (started + 2.0) / TICKS_PER_SECOND).ok()
}
