//! A debugging session over an adb trace.
