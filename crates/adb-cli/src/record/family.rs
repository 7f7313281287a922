//! The files that lie beside a trace: `STEM.pidN.adb` for another process, and `STEM.partN.adb` for an earlier part.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub struct Family {
    trace: PathBuf,
    earlier: HashSet<Identity>,
}

/// Tells a file from one that later takes its name or its inode.
type Identity = (u64, Option<SystemTime>);

/// Files sort by process, with the finished parts after all the rest.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    part: Option<u64>,
    /// None for the process that adb started.
    pub pid: Option<u32>,
    pub path: PathBuf,
}

impl Family {
    /// Notes which files are there already, and so are not this recording's.
    pub fn before_recording(trace: &Path) -> Self {
        Self { trace: trace.into(), earlier: members(trace).map(|(_, identity)| identity).collect() }
    }

    /// The files that have been written since, without the trace itself.
    pub fn newcomers(&self) -> Vec<Member> {
        let new = members(&self.trace).filter(|(_, identity)| !self.earlier.contains(identity));
        let mut new: Vec<_> = new.map(|(member, _)| member).collect();
        new.sort();
        new
    }
}

impl Member {
    fn parse(trace: &Path, path: PathBuf) -> Option<Self> {
        let name = path.file_stem()?.as_encoded_bytes().strip_prefix(trace.file_stem()?.as_encoded_bytes())?;
        let (mut part, mut pid) = (None, None);
        for label in str::from_utf8(name).ok()?.strip_prefix('.')?.split('.') {
            match label.split_at(label.find(|character: char| character.is_ascii_digit())?) {
                ("pid", number) => pid = Some(number.parse().ok()?),
                ("part", number) => part = Some(number.parse().ok()?),
                // A file that made room for another of its name, as after `exec`.
                ("", number) if (pid.is_some() || part.is_some()) && number.parse::<u64>().is_ok() => {}
                _ => return None,
            }
        }
        let extension = path.extension()?;
        (extension == "adb" || Some(extension) == trace.extension()).then_some(Self { part, pid, path })
    }

    /// Whether its process may still be writing it.
    pub fn is_live(&self) -> bool {
        self.pid.is_some_and(adb_link::is_running)
    }
}

/// All that have such a name, whichever recording wrote them.
pub fn beside(trace: &Path) -> Vec<Member> {
    Family { trace: trace.into(), earlier: HashSet::new() }.newcomers()
}

fn members(trace: &Path) -> impl Iterator<Item = (Member, Identity)> {
    fs::read_dir(trace.with_file_name(".")).into_iter().flatten().filter_map(|entry| {
        let member = Member::parse(trace, trace.with_file_name(entry.ok()?.file_name()))?;
        let file = member.path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        Some((member, (file.ino(), file.created().ok())))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_that_adb_gives_belong() {
        let parse = |name: &str| Member::parse("a.b.adb".as_ref(), name.into()).map(|found| (found.pid, found.part));
        assert_eq!(parse("a.b.pid7.adb"), Some((Some(7), None)));
        assert_eq!(parse("a.b.part2.adb"), Some((None, Some(2))));
        assert_eq!(parse("a.b.pid7.part2.adb"), Some((Some(7), Some(2))));
        assert_eq!(parse("a.b.pid7.1.adb"), Some((Some(7), None)));
        let strangers =
            ["a.b.adb", "a.b.1.adb", "a.b.1.pid7.adb", "a.bc.pid7.adb", "a.b.pid7.adb-journal", "a.b.pid.adb"];
        assert_eq!(strangers.map(parse), [None; 6]);
    }
}
