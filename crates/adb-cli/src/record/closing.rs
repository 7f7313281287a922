//! After the program: making each file stand alone, and saying what was written.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};
use std::{fs, thread};

use super::family::{Family, Member};
use super::reports::Reach;
use adb_text::units;

use crate::console::say;
use crate::summary::{command_on, holdings, summary_for_parent};

/// How many files beside the trace get a line of their own.
const LISTED: usize = 8;

/// How long to wait for children that end just after the program, as a fork server does.
const GRACE: Duration = Duration::from_secs(1);

/// Nothing here fails: the program's status stands either way.
pub fn close(trace: &Path, family: &Family, reach: Reach, exit_code: i32) {
    let deadline = Instant::now() + GRACE;
    while family.newcomers().iter().any(Member::is_live) && Instant::now() < deadline {
        thread::sleep(GRACE / 50);
    }
    let (live, mut ended): (Vec<_>, Vec<_>) = family.newcomers().into_iter().partition(Member::is_live);
    for path in ended.iter().map(|member| member.path.as_path()).chain([trace]) {
        complain(adb_trace::recover(path));
    }
    ended.retain(|member| member.path.exists());
    // Under a launcher such as `uv run`, the one process that ran user code is the program.
    if let ([], [only @ Member { pid: Some(_), .. }]) = (&live[..], &ended[..])
        && trace.symlink_metadata().is_err()
        && fs::rename(&only.path, trace).is_ok()
    {
        ended.clear();
    }

    list(&ended, "", |path| holdings(path).map_or_else(|error| error.to_string(), |text| format!("recorded {text}")));
    list(&live, " still being written", |path| format!("{} is still being written", path.display()));
    if trace.exists() {
        complain(adb_trace::record_exit(trace, exit_code));
        // There is nowhere left to report a failure to print.
        complain(summary_for_parent(trace).map(|line| drop(writeln!(io::stderr(), "{line}"))));
    } else if let Some(newest) = ended.iter().chain(&live).max_by_key(|member| changed(&member.path)) {
        say(&format!("each process has its own file. Open the newest with: {}", command_on("replay", &newest.path)));
    } else {
        say(&format!("no trace was written{}", why_nothing(reach)));
    }
}

fn changed(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn complain(outcome: adb_trace::Result<()>) {
    if let Err(error) = outcome {
        say(&error.to_string());
    }
}

fn list(members: &[Member], state: &str, describe: impl Fn(&Path) -> String) {
    // A line that stands for one file may as well name it.
    let (listed, folded) = members.split_at(if members.len() > LISTED + 1 { LISTED } else { members.len() });
    listed.iter().for_each(|member| say(&describe(&member.path)));
    if let [first, .., last] = folded {
        let bytes = folded.iter().filter_map(|member| member.path.metadata().ok()).map(|file| file.len()).sum();
        let (files, size) = (units::count(folded.len(), "more file"), units::size(bytes));
        say(&format!("and {files}{state} ({size}), from {} to {}", first.path.display(), last.path.display()));
    }
}

fn why_nothing(reach: Reach) -> &'static str {
    match reach {
        Reach::Failed => "",
        Reach::GaveUp => ": the recorder failed; its warning is in the program's output",
        Reach::Started => {
            ": Python ran no graph and no line of your code, or the file was removed. \
             If your code is installed, name it with --include"
        }
        Reach::NoPython => {
            ": the recorder started in no Python. It is reached through PYTHONPATH, so add to that variable instead \
             of replacing it, and run Python without -I, -E or -S. In a container, run `adb record` inside it"
        }
    }
}
