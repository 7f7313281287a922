//! Finding the recording that the user means.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::bail;

use crate::live::{Listed, sessions};
use crate::record::family;
use crate::summary::command_on;

/// A recording that has just begun takes a moment to open its socket.
const PATIENCE: Duration = Duration::from_millis(1500);

/// That process, or the one under it that is being recorded: people know the id of a server's launcher.
pub fn with_id(typed: &str) -> anyhow::Result<u32> {
    let Some(pid) = typed.parse().ok().filter(|&pid| adb_link::is_running(pid)) else {
        bail!("there is no process {typed}; `adb sessions` lists those that are being recorded");
    };
    let found = patiently(|| {
        adb_link::forget_dead();
        let all = adb_link::listening()?;
        Ok(if all.contains(&pid) { vec![pid] } else { all.into_iter().filter(|&it| descends_from(it, pid)).collect() })
    })?;
    one_of(&found, || {
        format!(
            "process {pid} is not being recorded, is another user's, or has run none of your code yet; \
             start it with `adb record -- COMMAND`"
        )
    })
}

/// The process that is writing a trace, or a file of its family.
pub fn writing(trace: &Path) -> anyhow::Result<u32> {
    let found = patiently(|| {
        let all = sessions()?;
        let writers_of = |file: &Path| {
            let writes_it = |it: &&Listed| {
                it.greeting.as_ref().is_some_and(|it| same_file::is_same_file(&it.trace, file).unwrap_or(false))
            };
            Vec::from_iter(all.iter().filter(writes_it).map(|listed| listed.pid))
        };
        let beside = || family::beside(trace).iter().flat_map(|member| writers_of(&member.path)).collect();
        Ok(Some(writers_of(trace)).filter(|own| !own.is_empty()).unwrap_or_else(beside))
    })?;
    one_of(&found, || match trace.exists() {
        true => format!("no process is writing {}; open it with: {}", trace.display(), command_on("replay", trace)),
        false => format!("there is no {}; `adb sessions` lists the recordings in progress", trace.display()),
    })
}

pub fn the_only_one() -> anyhow::Result<u32> {
    one_of(&Vec::from_iter(sessions()?.iter().map(|listed| listed.pid)), || {
        "nothing is being recorded, and there is no langgraph.json here; name a graph, as in `adb attach agent.py:graph`".into()
    })
}

fn patiently(look: impl Fn() -> std::io::Result<Vec<u32>>) -> std::io::Result<Vec<u32>> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match look()? {
            found if found.is_empty() && Instant::now() < deadline => thread::sleep(PATIENCE / 50),
            found => return Ok(found),
        }
    }
}

fn one_of(pids: &[u32], absence: impl FnOnce() -> String) -> anyhow::Result<u32> {
    match pids {
        &[only] => Ok(only),
        [] => bail!(absence()),
        several => {
            let ids = Vec::from_iter(several.iter().map(u32::to_string)).join(", ");
            bail!("that could be any of the processes {ids}; give one of those ids, as `adb sessions` lists them")
        }
    }
}

/// Known on Linux.
fn descends_from(pid: u32, ancestor: u32) -> bool {
    let parent = |pid: &u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    // Every process descends from the first.
    std::iter::successors(Some(pid), parent).take_while(|&pid| pid > 1).any(|pid| pid == ancestor)
}
