//! The native half of the adb Python package.
