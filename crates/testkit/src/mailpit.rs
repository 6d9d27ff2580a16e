//! Mailpit, a real SMTP server that keeps what it is sent, on loopback ports of its own.

use std::{
    env,
    io::{self, BufRead, BufReader, Write},
    net::TcpListener,
    process::{Child, Command, Stdio},
    thread,
};

use tempfile::TempDir;

/// Stops on drop.
pub struct Mailpit {
    pub smtp_port: u16,
    /// Of its HTTP API, such as `http://127.0.0.1:4321/api/v1`.
    pub api: String,
    process: Child,
    _folder: TempDir,
}

impl Mailpit {
    /// Runs the program that `ERRAND_TEST_MAILPIT` names. Without one, says that the test was skipped.
    pub fn start(options: &[&str]) -> io::Result<Option<Self>> {
        let Some(program) = env::var_os("ERRAND_TEST_MAILPIT") else {
            // Written past the test harness, which hides what a passing test prints.
            let _ = writeln!(io::stderr(), "skipped: ERRAND_TEST_MAILPIT names no Mailpit");
            return Ok(None);
        };
        let free = [TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?];
        let (smtp, http, folder) = (free[0].local_addr()?, free[1].local_addr()?, TempDir::new()?);
        drop(free);
        let mut process = Command::new(program)
            .env_clear()
            .args(["--disable-version-check", "--smtp-disable-rdns"])
            .args(["--smtp", &smtp.to_string(), "--listen", &http.to_string(), "--database"])
            .arg(folder.path().join("mail.db"))
            .args(options)
            .stdout(Stdio::piped())
            .spawn()?;
        let log = process.stdout.take().ok_or_else(|| io::Error::other("Mailpit has no output"))?;
        let mailpit =
            Self { smtp_port: smtp.port(), api: format!("http://{http}/api/v1"), process, _folder: folder };

        let mut log = BufReader::new(log).lines().map_while(Result::ok);
        let started =
            log.by_ref().filter(|line| line.contains("[smtpd] starting") || line.contains("accessible via"));
        if started.take(2).count() < 2 {
            return Err(io::Error::other("Mailpit ended before it listened"));
        }
        thread::spawn(move || log.for_each(drop));
        // It logs each port just before it opens it.
        for address in [smtp, http] {
            let is_open = |_| {
                thread::sleep(std::time::Duration::from_millis(10));
                std::net::TcpStream::connect(address).is_ok()
            };
            (0..1000)
                .any(is_open)
                .then_some(())
                .ok_or_else(|| io::Error::other("Mailpit does not listen"))?;
        }
        Ok(Some(mailpit))
    }
}

impl Drop for Mailpit {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
