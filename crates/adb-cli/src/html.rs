//! Writing a web page, for `adb export` and `adb diff`.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use adb_engine::Session;
use adb_engine::diff::Comparison;
use adb_export::html::{DEFAULT_SIZE, PROGRESS, Page};
use adb_text::units;

use crate::console;
use crate::output::Output;
use crate::progress::Progress;
use crate::settings::parse_size;

#[derive(clap::Args)]
pub struct Html {
    /// Keep the page within this size, by leaving out what matters least [default: 10MB]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub max_size: Option<u64>,
}

impl Html {
    pub fn write_trace(&self, output: Output, trace: &Path, session: &mut Session) -> anyhow::Result<()> {
        self.write(output, &[trace], |size, progress| Page::of_trace(session, size, progress))
    }

    pub fn write_comparison(&self, output: Output, traces: [&Path; 2], comparison: Comparison) -> anyhow::Result<()> {
        self.write(output, &traces, |size, progress| Page::of_comparison(comparison, size, progress))
    }

    /// Writes the page that `make` gives for a size, and says what it leaves out.
    fn write(
        &self,
        mut output: Output,
        traces: &[&Path],
        make: impl FnOnce(u64, &AtomicU64) -> adb_export::Result<Page>,
    ) -> anyhow::Result<()> {
        if output.is_terminal() {
            anyhow::bail!("a web page is no use in a terminal; name a file for it, such as trace.html");
        }
        let (size, reached) = (self.max_size.unwrap_or(DEFAULT_SIZE), Arc::default());
        let progress = Progress::show("exporting", Arc::clone(&reached), PROGRESS);
        let page = make(size, &reached)?;
        drop(progress);
        page.write(&mut output)?;
        output.finish()?;
        let cut = traces.iter().zip(page.left_out()).filter(|(_, left_out)| !left_out.is_empty());
        let cut = cut.map(|(trace, left_out)| format!("of {}: {}", trace.display(), left_out.join("; ")));
        for left_out in page.differences_left_out().into_iter().chain(cut) {
            let size = units::size(size);
            console::say(&format!("to stay within {size}, the page leaves out {left_out}; --max-size allows more"));
        }
        Ok(())
    }
}
