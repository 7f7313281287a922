//! Where the sockets are.

use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use rustix::process::{Pid, geteuid, test_kill_process};

/// Names another place than `/tmp`.
const PLACE_VARIABLE: &str = "ADB_SOCKET_FOLDER";

/// This user's folder within one that others may write to. Nobody else can enter it.
pub fn own_folder(within: &Path) -> io::Result<PathBuf> {
    let user = geteuid().as_raw();
    let own = within.join(format!("adb-timetravel-{user}"));
    fs::DirBuilder::new().recursive(true).mode(0o700).create(&own)?;
    let found = own.symlink_metadata()?;
    if found.uid() != user || found.mode() & 0o077 != 0 {
        return Err(io::Error::other(format!("others can use {}", own.display())));
    }
    Ok(own)
}

/// It does not follow `TMPDIR`, which differs from one shell to the next and can be too long for a socket.
fn sockets() -> io::Result<PathBuf> {
    own_folder(env::var_os(PLACE_VARIABLE).unwrap_or("/tmp".into()).as_ref()).map_err(|cause| {
        io::Error::other(format!("{cause}; set {PLACE_VARIABLE} to a writable folder with a short path"))
    })
}

/// Where a process listens while it is recorded.
pub fn socket_of(pid: u32) -> io::Result<PathBuf> {
    Ok(sockets()?.join(format!("{pid}.sock")))
}

/// The processes that have a socket, in order.
pub fn listening() -> io::Result<Vec<u32>> {
    let names = fs::read_dir(sockets()?)?.flatten().map(|entry| entry.file_name());
    let mut pids = Vec::from_iter(names.filter_map(|name| name.to_str()?.strip_suffix(".sock")?.parse().ok()));
    pids.sort_unstable();
    Ok(pids)
}

/// Removes the sockets that killed processes have left.
pub fn forget_dead() {
    for pid in listening().unwrap_or_default().into_iter().filter(|&pid| !is_running(pid)) {
        _ = socket_of(pid).and_then(fs::remove_file);
    }
}

/// Whether a process has this id, and has not ended.
pub fn is_running(pid: u32) -> bool {
    // An orphan in a container may never be reaped.
    let is_zombie = fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|text| text.contains("State:\tZ"));
    let pid = pid.try_into().ok().and_then(Pid::from_raw);
    !is_zombie && pid.is_some_and(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}
