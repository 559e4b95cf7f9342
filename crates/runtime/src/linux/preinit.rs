//! Starts an executable's runtime before the constructors of its shared libraries.

use super::process::Environment;

unsafe extern "C" {
    safe fn __metabol_start(environment: Environment, is_first: bool);
}

hide!("__metabol_start");
run_in!("preinit_array", "", before_libraries);

/// The C library has not set `environ` yet.
extern "C" fn before_libraries(_count: i32, _arguments: usize, environment: Environment) {
    __metabol_start(environment, true);
}
