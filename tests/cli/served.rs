//! A running `errand serve`, and a client of it.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
};

use reqwest::Method;
use serde_json::Value;

use crate::harness::Workspace;

/// Dropping it is `kill -9`.
pub struct Served {
    /// Such as `http://127.0.0.1:4321`.
    pub url: String,
    pub client: reqwest::Client,
    pub runtime: tokio::runtime::Runtime,
    key: String,
    child: Child,
}

impl Workspace<'_> {
    pub fn key(&self) -> String {
        self.errand(&["keys", "create", "test"]).exits(0).stdout.trim().into()
    }

    pub fn serve(&self, key: &str, more: &[&str]) -> Served {
        let mut command = self.command(&[&["serve", "--listen", "127.0.0.1:0"], more].concat());
        command.stderr(Stdio::null());
        Served::start(command, key)
    }
}

impl Served {
    pub fn start(mut command: Command, key: &str) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let port: String =
            line.split("127.0.0.1:").nth(1).unwrap().chars().take_while(char::is_ascii_digit).collect();
        Self {
            url: format!("http://127.0.0.1:{port}"),
            client: reqwest::Client::builder().no_proxy().build().unwrap(),
            runtime: tokio::runtime::Runtime::new().unwrap(),
            key: key.into(),
            child,
        }
    }

    /// Shuts down as a process manager has it do.
    pub fn stop(mut self) {
        assert!(Command::new("kill").arg(self.child.id().to_string()).status().unwrap().success());
        assert!(self.child.wait().unwrap().success());
    }

    /// The answer, which must be a success.
    pub fn call(&self, method: Method, path: &str, body: Option<Value>) -> Value {
        let request = self.client.request(method, format!("{}{path}", self.url)).bearer_auth(&self.key);
        let request = if let Some(body) = body { request.json(&body) } else { request };
        self.runtime.block_on(async { request.send().await?.error_for_status()?.json().await }).unwrap()
    }

    pub fn get(&self, path: &str) -> Value {
        self.call(Method::GET, &format!("/api/v1{path}"), None)
    }

    pub fn track(&self, body: Value) {
        assert_eq!(self.call(Method::POST, "/users/track", Some(body))["errors"], Value::Null);
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
