//! Android's debug bridge, which is called `adb` too.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use adb_text::units::shell_word;

const COMMANDS: &str = "devices shell logcat install install-multiple uninstall push pull sync connect disconnect pair \
                        reconnect reboot root unroot remount sideload forward reverse tcpip usb bugreport emu get-state \
                        get-serialno wait-for-device start-server kill-server version backup restore jdwp mdns keygen";

/// What its help begins with, and so what its file has in it.
const SIGNATURE: &str = "Android Debug Bridge version";
const LARGEST: u64 = 64 << 20;

/// Where to go instead, if these arguments are meant for it.
pub fn pointer(arguments: &[OsString]) -> Option<String> {
    // The options choose a device or a server.
    let first = arguments.first()?.to_str()?;
    (COMMANDS.split(' ').any(|command| command == first) || ["-s", "-d", "-e", "-t", "-H", "-P", "-L"].contains(&first))
        .then(|| {
            let remedy = match on_the_path().into_iter().find(|path| is_androids(path)) {
                Some(path) => format!("run it as {}", shell_word(&path.to_string_lossy())),
                None => "it comes with Android's SDK Platform-Tools, and is not on your PATH".into(),
            };
            format!("`adb {first}` is for Android's debug bridge, and this adb debugs LangGraph agents; {remedy}")
        })
}

/// Every `adb`, in the order in which a shell finds them.
pub fn on_the_path() -> Vec<PathBuf> {
    which::which_all("adb").map(Iterator::collect).unwrap_or_default()
}

/// It is told by its file, as running it would start its server. This adb has the signature too, beside its own name.
pub fn is_androids(path: &Path) -> bool {
    let mut bytes = Vec::new();
    _ = File::open(path).and_then(|file| file.take(LARGEST).read_to_end(&mut bytes));
    let text = String::from_utf8_lossy(&bytes);
    text.contains(SIGNATURE) && !text.contains("LangGraph")
}
