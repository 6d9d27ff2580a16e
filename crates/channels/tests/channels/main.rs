//! The guarded client, against loopback mocks that each test starts for itself.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod signatures;

use std::time::Duration;

use errand_channels::{GuardedClient, HttpError, HttpRequest, HttpResponse};
use errand_testkit::PageServer;

fn get(url: &str) -> HttpRequest {
    HttpRequest {
        method: "get".into(),
        url: url.into(),
        headers: Vec::new(),
        body: None,
        timeout: Duration::from_secs(30),
        max_bytes: 1000,
        follow_redirects: true,
    }
}

fn post(url: &str) -> HttpRequest {
    let headers = vec![("X-Token".into(), "secret".into())];
    HttpRequest { method: "POST".into(), headers, body: Some("order".into()), ..get(url) }
}

fn allowing(servers: &[&PageServer]) -> GuardedClient {
    GuardedClient::new(&servers.iter().map(|server| server.address()).collect::<Vec<_>>()).unwrap()
}

fn page() -> PageServer {
    PageServer::start(|_| (200, "hello".into()))
}

fn redirect(status: u16, to: String) -> PageServer {
    PageServer::start(move |_| (status, to.clone()))
}

#[tokio::test]
async fn a_private_address_is_refused_however_it_is_written() {
    let server = page();
    for host in ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"] {
        let url = server.url().replace("127.0.0.1", host) + "/?token=secret";
        let Err(HttpError::Refused(message)) = allowing(&[]).send(get(&url)).await else { panic!("{host}") };
        assert!(message.contains("--allow-host") && !message.contains("secret"), "{message}");
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn the_entry_that_a_refusal_names_opens_that_host_and_port_alone() {
    let (server, neighbour) = (page(), page());
    for host in ["127.0.0.1", "localhost"] {
        let url = |server: &PageServer| server.url().replace("127.0.0.1", host);
        let message = allowing(&[]).send(get(&url(&server))).await.unwrap_err().to_string();
        let client = GuardedClient::new(&[message.rsplit(' ').next().unwrap().into()]).unwrap();
        assert_eq!(
            client.send(post(&url(&server))).await,
            Ok(HttpResponse { status: 200, body: "hello".into(), retry_after: None })
        );
        assert!(matches!(client.send(get(&url(&neighbour))).await, Err(HttpError::Refused(_))));
    }
    let sent = &server.requests()[0];
    assert_eq!((&*sent.method, &*sent.body, sent.header("x-token")), ("POST", "order", Some("secret")));
    assert!(neighbour.requests().is_empty());
}

#[tokio::test]
async fn each_redirect_is_checked() {
    let target = page();
    for host in ["127.0.0.1", "localhost"] {
        let first = redirect(302, target.url().replace("127.0.0.1", host));
        assert!(matches!(allowing(&[&first]).send(get(&first.url())).await, Err(HttpError::Refused(_))));
    }
    assert!(target.requests().is_empty());
}

#[tokio::test]
async fn headers_do_not_follow_a_redirect_to_another_site() {
    for (status, method, body) in [(302, "GET", ""), (303, "GET", ""), (307, "POST", "order")] {
        let target = page();
        let first = redirect(status, target.url());
        assert_eq!(allowing(&[&first, &target]).send(post(&first.url())).await.unwrap().body, "hello");
        let sent = &target.requests()[0];
        assert_eq!((&*sent.method, &*sent.body, sent.header("x-token")), (method, body, None));
    }
}

#[tokio::test]
async fn redirects_on_one_site_keep_their_headers_and_end() {
    let server = redirect(307, "/again".into());
    let error = allowing(&[&server]).send(post(&server.url())).await.unwrap_err();
    assert!(error.to_string().contains("more than 5 times"), "{error}");
    assert_eq!(server.requests()[5].header("x-token"), Some("secret"));

    let unfollowed = HttpRequest { follow_redirects: false, ..get(&server.url()) };
    assert_eq!(allowing(&[&server]).send(unfollowed).await.unwrap().status, 307);
    assert_eq!(server.requests().len(), 7);
}

#[tokio::test]
async fn size_and_time_are_bounded() {
    let large = PageServer::start(|request| (200, "x".repeat(request.path[1..].parse().unwrap())));
    let slow = PageServer::slow(Duration::from_secs(3600), |_| (200, String::new()));
    let client = allowing(&[&large, &slow]);
    assert_eq!(client.send(get(&format!("{}/1000", large.url()))).await.unwrap().body.len(), 1000);
    let error = client.send(get(&format!("{}/1001", large.url()))).await.unwrap_err();
    assert!(error.to_string().contains("more than 1000 bytes"), "{error}");
    let error = client
        .send(HttpRequest { timeout: Duration::from_millis(50), ..get(&slow.url()) })
        .await
        .unwrap_err();
    assert!(error.to_string().contains("within 50ms"), "{error}");
}

#[tokio::test]
async fn a_malformed_request_is_never_sent() {
    let server = page();
    let with_header = |name: &str, value: &str| HttpRequest {
        headers: vec![(name.into(), value.into())],
        ..get(&server.url())
    };
    for request in [
        get(""),
        get(&server.url().replace("http", "ftp")),
        HttpRequest { method: "GET /other".into(), ..get(&server.url()) },
        with_header("X-Name", "Ann\r\nX-Admin: yes"),
        with_header("Bad Name", "x"),
        with_header("Content-Length", "0"),
    ] {
        assert!(matches!(allowing(&[&server]).send(request).await, Err(HttpError::Invalid(_))));
    }
    assert!(server.requests().is_empty());
}
