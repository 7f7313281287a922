//! Makes the target Python's version available as `Py_3_12` and the like.

fn main() {
    pyo3_build_config::use_pyo3_cfgs();
    // The GIL is what makes each of the recorder's hooks atomic.
    if pyo3_build_config::get().is_free_threaded() {
        println!("cargo::error=adb cannot record a free-threaded Python; install it in one that has the GIL");
    }
}
