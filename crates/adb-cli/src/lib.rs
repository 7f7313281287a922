//! The adb command.
