//! Filters for URLs, Base64, JSON and hashes.

use base64::{
    Engine,
    engine::general_purpose::{GeneralPurpose, STANDARD, URL_SAFE, URL_SAFE_PAD_INDIFFERENT},
};
use hmac::{KeyInit, Mac};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use sha2::Digest;

use super::{Applied, Call, made};
use crate::{
    Escape,
    error::Fallible,
    escape::Safe,
    value::{Text, Value},
};

const URL: Safe = Safe::In(Escape::Url);
const JSON: Safe = Safe::In(Escape::Json);

/// What may not stand anywhere in a URL.
#[rustfmt::skip]
const NOT_IN_URLS: &AsciiSet = &CONTROLS
    .add(b' ').add(b'"').add(b'#').add(b'%').add(b'<').add(b'>')
    .add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
const NOT_IN_PARAMETERS: &AsciiSet = &NOT_IN_URLS.add(b'&');

pub(super) fn url_encode<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.convert(URL, |text| Ok(Escape::Url.apply(text).replace("%20", "+")))
}

pub(super) fn url_decode<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.convert(Safe::Nowhere, form_decode)
}

pub(crate) fn form_decode(text: &str) -> Fallible<String> {
    utf8(percent_decode_str(&text.replace('+', " ")).collect())
}

pub(super) fn url_escape<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.convert(URL, |text| Ok(utf8_percent_encode(text, NOT_IN_URLS).collect()))
}

pub(super) fn url_param_escape<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.convert(URL, |text| Ok(utf8_percent_encode(text, NOT_IN_PARAMETERS).collect()))
}

pub(super) fn base64_encode<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    Ok(made(STANDARD.encode(&*call.text()?), Safe::Nowhere))
}

pub(super) fn base64_url_safe_encode<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    Ok(made(URL_SAFE.encode(&*call.text()?), Safe::Nowhere))
}

pub(super) fn base64_decode<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    decode(&STANDARD, &call.text()?)
}

pub(super) fn base64_url_safe_decode<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    decode(&URL_SAFE_PAD_INDIFFERENT, &call.text()?.replace('+', "-").replace('/', "_"))
}

fn decode<'a>(engine: &GeneralPurpose, text: &str) -> Applied<'a> {
    let bytes = engine.decode(text).map_err(|_| "the text is not Base64")?;
    Ok(made(utf8(bytes)?, Safe::Nowhere))
}

fn utf8(bytes: Vec<u8>) -> Fallible<String> {
    String::from_utf8(bytes).map_err(|_| "the decoded bytes are not UTF-8 text".into())
}

pub(super) fn json<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    Ok(made(call.input.json(call.budget)?, JSON))
}

pub(super) fn json_escape<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    call.convert(JSON, |text| Ok(Escape::Json.apply(text)))
}

pub(super) fn json_parse<'a>(call: &Call<'a, '_>) -> Applied<'a> {
    let text = match &call.input {
        Value::Text(_) if call.input.is_blank() => return Ok(Value::Nil),
        Value::Text(text) => text,
        parsed => return Ok(parsed.clone()),
    };
    // A parsed document takes many times the memory of its text, and is kept to the end.
    call.budget.spend(text.len())?;
    let document = serde_json::from_str(text).map_err(|error| format!("the text is not JSON: {error}"))?;
    Ok(call.world.keep(document).into())
}

pub(super) fn digest<'a, D: Digest>(call: &Call<'a, '_>) -> Applied<'a> {
    Ok(made(hex::encode(D::digest(message(call)?.as_bytes())), Safe::Nowhere))
}

pub(super) fn hmac_hex<'a, M: Mac + KeyInit>(call: &Call<'a, '_>) -> Applied<'a> {
    Ok(made(hex::encode(signature::<M>(call)?), Safe::Nowhere))
}

pub(super) fn hmac_base64<'a, M: Mac + KeyInit>(call: &Call<'a, '_>) -> Applied<'a> {
    Ok(made(STANDARD.encode(signature::<M>(call)?), Safe::Nowhere))
}

fn signature<M: Mac + KeyInit>(call: &Call) -> Fallible<Vec<u8>> {
    let mac = M::new_from_slice(call.text_at(0)?.as_bytes()).map_err(|error| error.to_string())?;
    Ok(mac.chain_update(message(call)?.as_bytes()).finalize().into_bytes().to_vec())
}

/// The text to hash. Hashing is slower than other work on text, so it costs more steps.
fn message<'a>(call: &Call<'a, '_>) -> Fallible<Text<'a>> {
    let text = call.text()?;
    call.budget.spend(16 + (text.len() + call.argument(0).bytes()) / 8)?;
    Ok(text)
}
