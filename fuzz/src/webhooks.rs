//! The input is a line of header, and then a body. Each is tried as a stranger would send it, and then
//! properly signed, so that the reader behind the signature is reached.

use std::{collections::BTreeSet, sync::LazyLock};

use aws_lc_rs::hmac;
use base64::{Engine, engine::general_purpose::STANDARD};
use errand_channels::{
    twilio::{self, Account, Inbound, Twilio},
    webhook::SigningKey,
};
use errand_liquid::{Escape, Options, Template};
use serde_json::{Map, Value};
use url::{Url, form_urlencoded};

const TOKEN: &str = "a sample token";
const NOW: i64 = 1_700_000_000;

static TWILIO: LazyLock<Twilio> = LazyLock::new(|| {
    let (base_url, sid, from) = ("https://twilio.example", "AC0", "+15005550006");
    Twilio::new(&Account { base_url, sid, auth_token: TOKEN, from, is_whatsapp: false }).unwrap()
});

static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::parse(&STANDARD.encode([7; 32])).unwrap());

/// Such as a channel identity has, to find a message in another system's JSON.
static MAPPINGS: LazyLock<[Template; 6]> = LazyLock::new(|| {
    [
        "{{ body.text }}{{ body.user }}{{ body.thread }}{{ body.language }}",
        "{{ body.text | strip_html | truncatewords: 5 | truncate: body.n | url_decode }}",
        "{{ body.at | date: body.format }} {{ body.at | time_zone: body.zone | date: '%c' }}",
        "{{ body.n | times: body.m | round: body.m | number_with_delimiter }} {{ body.n | modulo: body.m }}",
        "{{ body.list | sort: 'k' | map: 'k' | uniq | sort_natural | join: body.text | slice: body.n, body.m }}",
        "{% assign inner = body.text | base64_decode | json_parse %}{{ inner | as_json_string }}",
    ]
    .map(|source| Template::parse(source).unwrap())
});

fn split(input: &[u8]) -> (String, &[u8]) {
    let (header, body) = input.split_at(input.iter().position(|&byte| byte == b'\n').unwrap_or(0));
    (String::from_utf8_lossy(header).into_owned(), body.get(1..).unwrap_or_default())
}

/// The header is both the address's query and the stranger's signature.
pub fn twilio(input: &[u8]) {
    let (header, form) = split(input);
    let url = format!("https://errand.example/channels/sms?{header}");
    assert_eq!(TWILIO.read(&url, &header, form), None, "it took a made-up signature");

    let fields: BTreeSet<_> = form_urlencoded::parse(form).collect();
    let fields: String = fields.into_iter().flat_map(|(name, value)| [name, value]).collect();
    let key = hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, TOKEN.as_bytes());
    let url = Url::parse(&url).unwrap();
    let signature = STANDARD.encode(hmac::sign(&key, format!("{url}{fields}").as_bytes()));
    let longer = [form, b"&more=", signature.as_bytes()].concat();
    assert_eq!(TWILIO.read(url.as_str(), &signature, &longer), None, "it took a field that was not signed");
    if let Inbound::Message(message) = TWILIO.read(url.as_str(), &signature, form).unwrap() {
        assert!(message.media.len() <= 10);
        assert_eq!(twilio::reply(Some(&message.body)).matches('<').count(), 4, "a body became markup");
    }
}

/// The header is `ID|TIMESTAMP|SIGNATURES`.
pub fn standard(input: &[u8]) {
    let (header, body) = split(input);
    let mut parts = header.splitn(3, '|');
    let [id, timestamp, signatures] = [(); 3].map(|()| parts.next().unwrap_or_default());
    assert!(KEY.verify(id, timestamp, body, signatures, NOW).is_err(), "it took a made-up signature");

    let (Ok(seconds), Ok(text)) = (timestamp.parse::<i64>(), str::from_utf8(body)) else { return };
    let verdict = KEY.verify(id, &seconds.to_string(), body, &KEY.sign(id, seconds, text), NOW);
    assert_eq!(verdict.is_ok(), !id.is_empty() && (NOW - 300..=NOW + 300).contains(&seconds));

    let Ok(body) = serde_json::from_slice::<Value>(body) else { return };
    let data = Map::from_iter([("body".to_owned(), body)]);
    let options = Options { escape: Escape::Json, ..Options::default() };
    let [plain, ..] = MAPPINGS.each_ref().map(|mapping| mapping.render(&data, &options));
    serde_json::from_str::<String>(&format!("\"{}\"", plain.unwrap().text)).unwrap();
}
