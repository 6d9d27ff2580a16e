//! Builds the console inside `OUT_DIR`, so that `cargo build` is all there is to do and the checkout stays clean.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const LOCK_FILE: &str = "package-lock.json";
const SOURCES: [&str; 9] = [
    LOCK_FILE,
    "package.json",
    ".npmrc",
    "index.html",
    "tsconfig.json",
    "vite.config.ts",
    "vite.widget.config.ts",
    "public",
    "src",
];

fn main() -> ExitCode {
    println!("cargo::rerun-if-env-changed=ERRAND_CONSOLE_DIR");
    // A console that is built already, for those who package Errand or work on the console.
    match env::var_os("ERRAND_CONSOLE_DIR").map_or_else(build, |given| Ok(fs::canonicalize(given)?)) {
        Ok(folder) => println!("cargo::rustc-env=BUILT_CONSOLE={}", folder.display()),
        Err(error) => {
            eprintln!("The console could not be built: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn build() -> Result<PathBuf> {
    let (source, copy) = (Path::new("console"), Path::new(&env::var("OUT_DIR")?).join("console"));
    fs::create_dir_all(&copy)?;
    for name in SOURCES {
        println!("cargo::rerun-if-changed=console/{name}");
        if copy.join(name).is_dir() {
            fs::remove_dir_all(copy.join(name))?;
        }
        copy_all(&source.join(name), &copy.join(name))?;
    }

    let (lock, installed) = (fs::read(source.join(LOCK_FILE))?, copy.join("node_modules/.installed"));
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        npm(&copy, &["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"])?;
        fs::write(installed, lock)?;
    }
    npm(&copy, &["run", "build"])?;
    Ok(copy.join("dist"))
}

fn copy_all(from: &Path, to: &Path) -> Result {
    if !from.is_dir() {
        return Ok(fs::copy(from, to).map(drop)?);
    }
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        copy_all(&from.join(&name), &to.join(&name))?;
    }
    Ok(())
}

fn npm(folder: &Path, arguments: &[&str]) -> Result {
    // Cargo reads what a build script prints.
    let status = Command::new("npm").args(arguments).current_dir(folder).stdout(std::io::stderr()).status();
    match status
        .map_err(|cause| format!("npm did not start ({cause}); install Node 20.19 or later"))?
        .success()
    {
        true => Ok(()),
        false => Err(format!("`npm {}` failed, as shown above", arguments.join(" ")).into()),
    }
}
