//! `measure REPORT_FILE COMMAND...`: runs a command, and writes down its time and peak memory.
//!
//! A child's peak RSS starts at its parent's, so the parent must be smaller than a Python process.

use std::{
    env, fs, io,
    process::{Command, ExitCode},
    time::Instant,
};

use anyhow::{Context, Result, bail, ensure};

fn main() -> Result<ExitCode> {
    let args: Vec<_> = env::args_os().skip(1).collect();
    let [report, program, args @ ..] = args.as_slice() else {
        bail!("usage: measure REPORT_FILE COMMAND...");
    };
    let start = Instant::now();
    let status = Command::new(program).args(args).status().with_context(|| program.display().to_string())?;
    let seconds = start.elapsed().as_secs_f64();
    fs::write(report, format!(r#"{{"seconds":{seconds},"peak_bytes":{}}}"#, peak_bytes_of_children()?))?;
    let code = status.code().with_context(|| format!("{} ended with {status}", program.display()))?;
    Ok(u8::try_from(code)?.into())
}

#[allow(unsafe_code, reason = "the standard library has no getrusage")]
fn peak_bytes_of_children() -> Result<libc::c_long> {
    // SAFETY: `rusage` holds only integers, and the pointer is to a live one.
    let (result, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), usage)
    };
    ensure!(result == 0, io::Error::last_os_error());
    Ok(usage.ru_maxrss * if cfg!(target_os = "macos") { 1 } else { 1024 })
}
