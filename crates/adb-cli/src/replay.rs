//! `adb replay`.

use adb_engine::Session;
use anyhow::ensure;

use crate::front::Front;
use crate::reading::Reading;

/// Step through a trace, forward and backward
#[derive(clap::Args)]
#[command(
    before_help = "  adb replay trace.adb\n  \
                   adb replay trace.adb -c 'break agent.py:42' -c continue -c locals",
    after_help = "On the full screen, ? lists the keys. Piped input is read as commands, which `help` lists."
)]
pub struct Arguments {
    #[command(flatten)]
    trace: Reading,
    /// Open at this position [default on a full screen: the first problem, where it breaks off, or the first node]
    #[arg(long, value_name = "POSITION", value_parser = parse_position)]
    at: Option<u64>,
    #[command(flatten)]
    front: Front,
}

impl Arguments {
    pub fn run(self) -> anyhow::Result<i32> {
        let path = self.trace.begin()?;
        let session = Session::open(path)?;
        if let Some((position, end)) = self.at.map(|position| (position, session.info().end)) {
            ensure!(
                position <= end,
                "{} has no position {position}; give --at a number from 0 to {end}",
                path.display()
            );
        }
        self.front.show(session, self.at).map(|(status, _)| status)
    }
}

pub fn parse_position(text: &str) -> Result<u64, &'static str> {
    adb_engine::parse_position(text).ok_or("give a position such as 120 or @120")
}
