//! The address that customers' links and providers' webhooks lead to.

use std::{error::Error, net::IpAddr};

use errand_store::{Db, Result};
use url::Url;

use crate::{Finding, PATIENCE};

const CHECK: &str = "public URL";

pub(crate) fn is_local(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

pub(crate) async fn unset(db: &Db) -> Result<Vec<Finding>> {
    let sql = "SELECT name FROM definitions WHERE kind = 'channel' AND published IS NOT NULL AND state <> 'archived'";
    Ok(vec![match sqlx::query(sql).fetch_optional(db.reader()).await? {
        None => Finding::ok(CHECK, "none is given, and no channel needs one"),
        Some(_) => Finding::warning(
            CHECK,
            "none is given; without one, links in messages and channels' webhooks cannot lead back to Errand",
            "set ERRAND_PUBLIC_URL, or give --public-url to `errand serve` and to this command",
        ),
    }])
}

pub(crate) async fn examine(url: &Url) -> Vec<Finding> {
    let origin = url.origin().ascii_serialization();
    let reached = match ask(url).await {
        Ok((200, body)) if body == r#"{"ok":true}"# => {
            Finding::ok(CHECK, format!("{origin} leads to a node that is ready"))
        }
        Ok((status, _)) => Finding::problem(
            CHECK,
            format!("{origin}/readyz answers {status}, and not as a node that is ready does"),
            "check that the proxy passes every path to Errand, and read the nodes' logs",
        ),
        Err(error) => {
            let cause = std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).last();
            let message = format!("{origin} cannot be reached from here: {}", cause.unwrap_or(&error));
            Finding::problem(
                CHECK,
                message,
                "check that a server is running, and the name, proxy and certificate",
            )
        }
    };
    let is_plain = url.scheme() == "http" && !url.host_str().is_some_and(is_local);
    let advice = "put a proxy with TLS before Errand, and give its https address";
    let plain =
        is_plain.then(|| Finding::warning(CHECK, "passwords and keys travel to it unencrypted", advice));
    [reached].into_iter().chain(plain).collect()
}

async fn ask(url: &Url) -> reqwest::Result<(u16, String)> {
    let mut client = reqwest::Client::builder().timeout(PATIENCE).redirect(reqwest::redirect::Policy::none());
    if url.host_str().is_some_and(is_local) {
        client = client.no_proxy();
    }
    let mut answer = client.build()?.get(format!("{url}readyz")).send().await?;
    let start = answer.chunk().await?.unwrap_or_default();
    Ok((answer.status().as_u16(), String::from_utf8_lossy(&start).into_owned()))
}
