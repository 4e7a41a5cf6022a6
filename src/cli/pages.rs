//! Huge pages take a third off the time of a large check, and would add half to a server's memory.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// The allocator reads it before `main`.
const SETTING: &str = "MIMALLOC_ALLOW_THP";

/// Starts this process again without them. If that fails, it goes on with them.
pub fn do_without_huge_pages() {
    if cfg!(target_os = "linux")
        && env::var_os(SETTING).is_none()
        && let Ok(program) = env::current_exe()
    {
        let mut args = env::args_os();
        let name = args.next().unwrap_or_default();
        let _ = Command::new(program)
            .arg0(name)
            .args(args)
            .env(SETTING, "0")
            .exec();
    }
}
