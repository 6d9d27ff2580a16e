//! The rules of access, on both engines, with a clock that the tests move.
#![allow(clippy::unwrap_used, clippy::panic, reason = "tests")]

mod audit;
mod keys;
mod links;
mod people;
mod sign_in;

use std::sync::{
    Arc,
    atomic::{AtomicI64, Ordering},
};

use errand_access::{
    Caller, Result, Role, Scope, Who,
    keys::{Checker, NewKey},
    links::{Invite, Join},
    sessions::{self, Session, SignIn},
};
use errand_store::{Clock, Db};
use errand_testkit::database::Scratch;

const PASSWORD: &str = "a sample password";
const MINUTE: i64 = 60_000;
const DAY: i64 = 24 * 60 * MINUTE;

#[derive(Clone)]
struct Team {
    db: Db,
    now: Arc<AtomicI64>,
}

impl Team {
    async fn open(scratch: &Scratch) -> Self {
        let now = Arc::new(AtomicI64::new(1_800_000_000_000));
        let time = now.clone();
        let clock = Clock::new(move || Clock::timestamp(time.load(Ordering::Relaxed)));
        Self { db: Db::open(&scratch.location, clock).await.unwrap(), now }
    }

    fn wait(&self, millis: i64) {
        self.now.fetch_add(millis, Ordering::Relaxed);
    }

    /// `name` is the part of the address before `@example.com`, here and below.
    async fn invite(&self, by: &Caller, name: &str, role: Role) -> Result<String> {
        Ok(errand_access::links::invite(&self.db, by, &Invite { email: email(name), role }).await?.token)
    }

    async fn join(&self, token: &str, name: &str, password: &str) -> Result<Session> {
        let form =
            Join { token: token.into(), email: email(name), name: name.into(), password: password.into() };
        errand_access::links::join(&self.db, &form).await
    }

    async fn person(&self, name: &str, role: Role) -> Session {
        self.join(&self.invite(&operator(), name, role).await.unwrap(), name, PASSWORD).await.unwrap()
    }

    /// From the address 192.0.2.`from`.
    async fn sign_in(&self, name: &str, password: &str, from: u8, browser: Option<&str>) -> Result<Session> {
        let typed = SignIn { email: email(name), password: password.into() };
        sessions::sign_in(&self.db, &typed, [192, 0, 2, from].into(), browser).await
    }

    async fn resume(&self, session: &Session) -> Option<Caller> {
        sessions::caller(&self.db, &session.token).await.unwrap()
    }

    async fn key(&self, name: &str, scopes: &[Scope], lasts: Option<i64>) -> (String, Caller) {
        let expires_at = lasts.map(|millis| Clock::timestamp(self.db.clock.millis() + millis));
        let new = NewKey { name: name.into(), scopes: Some(scopes.into()), expires_at };
        let secret = errand_access::keys::create(&self.db, &operator(), &new).await.unwrap().secret;
        let caller = self.check(&secret).await.unwrap();
        (secret, caller)
    }

    async fn check(&self, secret: &str) -> Option<Caller> {
        Checker::default().caller(&self.db, secret).await.unwrap()
    }
}

fn operator() -> Caller {
    Caller::operator("operator")
}

fn email(name: &str) -> String {
    format!("{name}@example.com")
}

fn id(caller: &Caller) -> i64 {
    match caller.who() {
        Who::User(id) | Who::Key(id) => id,
        Who::Operator => panic!("an operator has no id"),
    }
}

#[track_caller]
fn refusal<T>(result: Result<T>) -> String {
    result.map(drop).unwrap_err().to_string()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, because: &str) {
    let message = refusal(result);
    assert!(message.contains(because), "{message}");
}
