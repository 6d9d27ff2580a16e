//! Downloads from a stand-in hub. Settings come from the environment, so each load is a process.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::Command,
    sync::{Arc, Mutex},
};

use errand_local_model::Loader;
use errand_model::ModelLoader;

use crate::FIXTURES;

/// Serves `fixtures/NAME`, and answers `status/CODE` with that code.
struct Hub {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
    home: tempfile::TempDir,
}

impl Hub {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let seen = requests.clone();
        std::thread::spawn(move || listener.incoming().for_each(|stream| answer(stream.unwrap(), &seen)));
        Self { url, requests, home: tempfile::tempdir().unwrap() }
    }

    /// What a fresh process printed while it loaded `source`.
    fn load(&self, source: &str, settings: &[(&str, &str)]) -> String {
        let output = Command::new(std::env::current_exe().unwrap())
            .args(["--ignored", "--nocapture", "--exact", "hub::load_in_a_process"])
            .env_clear()
            .envs([("SOURCE", source), ("HF_ENDPOINT", &self.url)])
            .envs([("HF_HOME", self.home.path()), ("ERRAND_CACHE", self.home.path())])
            .envs(settings.iter().copied())
            .output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    }

    fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn answer(mut stream: TcpStream, seen: &Mutex<Vec<String>>) {
    let lines = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let request = lines.collect::<Vec<_>>().join("\n");
    let path: Vec<_> = request.split(' ').nth(1).unwrap().split('/').collect();
    let (status, body) = match (path[1], fs::read(format!("{FIXTURES}/{}/{}", path[2], path[5]))) {
        ("status", _) => (path[2], Vec::new()),
        (_, Ok(body)) => ("200", body),
        (_, Err(_)) => ("404", Vec::new()),
    };
    let (length, file, commit) = (body.len(), path[5], "a".repeat(40));
    let head = format!(
        "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {length}\r\n\
         etag: \"{file}\"\r\nx-repo-commit: {commit}\r\n\r\n"
    );
    seen.lock().unwrap().push(request.clone());
    let body = if request.starts_with("HEAD") { &[] } else { &body[..] };
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
}

#[tokio::test]
#[ignore = "the other tests here run it"]
async fn load_in_a_process() {
    let Ok(source) = std::env::var("SOURCE") else { return };
    let loaded = Loader::new(|event| println!("{event:?}")).load(&source).await;
    println!("{:?}", loaded.map(|_| "loaded"));
}

#[test]
fn a_model_is_downloaded_once_and_then_needs_no_network() {
    let hub = Hub::start();
    assert!(hub.load("fixtures/tiny-llama3", &[("HF_HUB_OFFLINE", "1")]).contains("HF_HUB_OFFLINE is set"));
    assert!(hub.take_requests().is_empty());

    let first = hub.load("fixtures/tiny-llama3", &[("HF_TOKEN", "sample")]);
    let shard = "model-00002-of-00002.safetensors";
    let size = fs::metadata(format!("{FIXTURES}/tiny-llama3/{shard}")).unwrap().len();
    assert!(
        first.contains(&format!(r#"Downloading {{ file: "{shard}", done: {size}, total: {size} }}"#)),
        "{first}"
    );
    assert!(first.contains("Quantizing\nReady\nOk"), "{first}");
    assert!(hub.take_requests().iter().all(|request| request.contains("Bearer sample")));

    let second = hub.load("fixtures/tiny-llama3", &[]);
    assert!(second.contains("Ready\nOk") && !second.contains("Quantizing"), "{second}");
    assert!(hub.take_requests().is_empty());
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let hub = Hub::start();
    assert!(hub.load("fixtures/tiny-qwen3", &[]).contains("Ready\nOk"));
    let mut files = fs::read_dir(hub.home.path().join("models")).unwrap().map(|file| file.unwrap().path());
    let cached = files.find(|path| path.to_str().unwrap().ends_with("bit.safetensors")).unwrap();
    fs::File::options().write(true).open(cached).unwrap().set_len(50_000).unwrap();
    assert!(hub.load("fixtures/tiny-qwen3", &[]).contains("Quantizing\nReady\nOk"));
}

#[test]
fn a_refusal_takes_one_request_and_differs_from_a_failure() {
    let hub = Hub::start();
    for (status, expected) in [(401, "Refused"), (403, "Refused"), (404, "Refused"), (400, "Failed")] {
        let printed = hub.load(&format!("status/{status}"), &[]);
        assert!(printed.contains(&format!("Err({expected}(")), "{printed}");
        assert_eq!(hub.take_requests().len(), 1);
    }
}
