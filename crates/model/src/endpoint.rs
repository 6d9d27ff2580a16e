//! Turns a connection, as people type or paste it, into each provider's URLs and headers.

use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use url::{Host, Url};

use crate::{Connection, ProviderType, wire::Wire};

const ANTHROPIC_VERSION: &str = "2026-10-21";
/// Later versions of Anthropic's API have no `temperature`.
const ANTHROPIC_VERSION_WITH_TEMPERATURE: &str = "2023-06-01";

pub(crate) struct Endpoint {
    pub provider_type: ProviderType,
    pub wire: Wire,
    /// Without the version and operation that `call_url` adds.
    pub base: Url,
    key: Option<String>,
    api_version: Option<String>,
    headers: HeaderMap,
}

impl Endpoint {
    pub fn new(connection: Connection) -> Result<Self, String> {
        let provider_type = connection.provider_type;
        let given = |text: Option<String>| Some(text?.trim().to_owned()).filter(|text| !text.is_empty());
        let key = given(connection.api_key);
        let mut api_version = given(connection.api_version);
        let mut base = parse_base(provider_type, given(connection.base_url).as_deref())?;
        if provider_type == ProviderType::Azure {
            let pasted = base.query_pairs().find(|(name, _)| name == "api-version");
            api_version = api_version.or(pasted.map(|(_, version)| version.into_owned()));
            api_version = api_version.filter(|version| version != "v1");
            base.set_query(None);
        }
        let wire = match provider_type {
            ProviderType::Openai => Wire::Responses,
            ProviderType::Azure if api_version.is_none() => Wire::Responses,
            ProviderType::Azure | ProviderType::OpenaiCompatible | ProviderType::Databricks => Wire::Chat,
            ProviderType::Anthropic => Wire::Anthropic,
            ProviderType::Gemini => Wire::Gemini,
        };
        let headers = headers(provider_type, key.as_deref(), api_version.as_deref())?;
        Ok(Self { provider_type, wire, base, key, api_version, headers })
    }

    pub fn call_url(&self, model: &str) -> Url {
        match (self.provider_type, self.wire) {
            (ProviderType::Azure, Wire::Chat) => self.url(&["deployments", model, "chat", "completions"]),
            (_, Wire::Chat) => self.url(&["chat", "completions"]),
            (_, Wire::Responses) => self.url(&["responses"]),
            (_, Wire::Anthropic) => self.url(&["messages"]),
            (_, Wire::Gemini) => self.gemini_url(model, "generateContent"),
        }
    }

    /// Gemini streams at an address of its own. The others are asked to in the body.
    pub fn stream_url(&self, model: &str) -> Url {
        if self.wire != Wire::Gemini {
            return self.call_url(model);
        }
        let mut url = self.gemini_url(model, "streamGenerateContent");
        url.query_pairs_mut().append_pair("alt", "sse");
        url
    }

    fn gemini_url(&self, model: &str, method: &str) -> Url {
        self.url(&["models", &format!("{}:{method}", model.trim_start_matches("models/"))])
    }

    /// `None` for a provider that has no such models.
    pub fn embeddings_url(&self, model: &str) -> Option<Url> {
        Some(match (self.provider_type, self.wire) {
            (_, Wire::Anthropic) => return None,
            (ProviderType::Azure, Wire::Chat) => self.url(&["deployments", model, "embeddings"]),
            (_, Wire::Chat | Wire::Responses) => self.url(&["embeddings"]),
            (_, Wire::Gemini) => self.gemini_url(model, "batchEmbedContents"),
        })
    }

    pub fn models_url(&self) -> Url {
        let mut url = self.url(&["models"]);
        match self.provider_type {
            ProviderType::Anthropic => drop(url.query_pairs_mut().append_pair("limit", "1000")),
            ProviderType::Gemini => drop(url.query_pairs_mut().append_pair("pageSize", "1000")),
            ProviderType::Databricks => url.set_path("/api/2.0/serving-endpoints"),
            _ => {}
        }
        url
    }

    fn url(&self, operation: &[&str]) -> Url {
        let version = self.api_version.as_deref();
        let prefix: &[&str] = match self.provider_type {
            ProviderType::Azure if version.is_some() => &["openai"],
            ProviderType::Azure => &["openai", "v1"],
            ProviderType::Anthropic => &["v1"],
            // Names such as `gemini-flash-latest` exist on `v1beta` only.
            ProviderType::Gemini => &[version.unwrap_or("v1beta")],
            ProviderType::Databricks if self.base.path() == "/" => &["serving-endpoints"],
            _ => &[],
        };
        let mut url = self.base.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(prefix).extend(operation);
        }
        if let (ProviderType::Azure, Some(version)) = (self.provider_type, version) {
            url.query_pairs_mut().append_pair("api-version", version);
        }
        url
    }

    pub fn headers(&self, with_temperature: bool) -> HeaderMap {
        let mut headers = self.headers.clone();
        if self.wire == Wire::Anthropic && self.api_version.is_none() {
            let version =
                if with_temperature { ANTHROPIC_VERSION_WITH_TEMPERATURE } else { ANTHROPIC_VERSION };
            headers.insert("anthropic-version", HeaderValue::from_static(version));
        }
        headers
    }

    /// The vendors' own hosts always need a key, so a prompt need not travel to learn that.
    pub fn lacks_key(&self) -> bool {
        let vendor = || self.provider_type.default_base_url().and_then(|url| Url::parse(url).ok());
        self.key.is_none() && vendor().is_some_and(|vendor| vendor.host() == self.base.host())
    }

    pub fn is_loopback(&self) -> bool {
        match self.base.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        }
    }

    /// Some providers quote the key that they were sent. A placeholder such as `x` is no secret,
    /// and hiding it would garble the text.
    pub fn hide_key(&self, text: &str) -> String {
        match self.key.as_deref().filter(|key| key.len() > 3) {
            Some(key) => text.replace(key, "[key]"),
            None => text.to_owned(),
        }
    }
}

/// The messages never quote the text, in case a key was pasted into the wrong field.
fn parse_base(provider_type: ProviderType, text: Option<&str>) -> Result<Url, String> {
    let example = provider_type.default_base_url().unwrap_or(match provider_type {
        ProviderType::Azure => "https://RESOURCE.openai.azure.com",
        ProviderType::Databricks => "https://WORKSPACE.cloud.databricks.com",
        _ => "http://127.0.0.1:8000/v1",
    });
    let text = text
        .or(provider_type.default_base_url())
        .ok_or_else(|| format!("a provider of type {provider_type} needs a base_url, such as {example}"))?;
    // Databricks' own tools take a bare host name.
    let bare_host = provider_type == ProviderType::Databricks && !text.contains("://") && text.contains('.');
    let mut url = Url::parse(&format!("{}{text}", if bare_host { "https://" } else { "" }))
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("base_url must be an http:// or https:// address, such as {example}"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("base_url must not hold a user name or password; put the key in api_key".into());
    }
    let path = base_path(provider_type, url.path()).to_owned();
    url.set_path(&path);
    url.set_fragment(None);
    Ok(url)
}

/// Cuts off what `Endpoint::url` adds, for those who paste a whole URL.
fn base_path(provider_type: ProviderType, path: &str) -> &str {
    let path = path.trim_end_matches('/');
    let endings: &[&str] = match provider_type {
        ProviderType::Azure => {
            let whole = path.rfind("/openai/").map(|at| &path[..at]);
            return path.strip_suffix("/openai").or(whole).unwrap_or(path);
        }
        ProviderType::Anthropic => &["/messages", "/v1"],
        ProviderType::Gemini => &["/models", "/v1beta", "/v1"],
        _ => &["/chat/completions", "/responses"],
    };
    endings.iter().fold(path, |path, ending| path.strip_suffix(ending).unwrap_or(path))
}

fn headers(
    provider_type: ProviderType,
    key: Option<&str>,
    version: Option<&str>,
) -> Result<HeaderMap, String> {
    let value = |field: &str, text: &str| {
        let value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii());
        value.ok_or_else(|| format!("{field} holds a line break or a character outside ASCII; copy it again"))
    };
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if let Some(key) = key {
        let (name, scheme) = match provider_type {
            ProviderType::Azure => (HeaderName::from_static("api-key"), ""),
            ProviderType::Anthropic => (HeaderName::from_static("x-api-key"), ""),
            ProviderType::Gemini => (HeaderName::from_static("x-goog-api-key"), ""),
            _ => (AUTHORIZATION, "Bearer "),
        };
        let mut value = value("api_key", &format!("{scheme}{key}"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    if let (ProviderType::Anthropic, Some(version)) = (provider_type, version) {
        headers.insert("anthropic-version", value("api_version", version)?);
    }
    Ok(headers)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(provider_type: &str, base_url: &str) -> Result<Endpoint, String> {
        let provider_type = provider_type.parse()?;
        Endpoint::new(Connection {
            provider_type,
            base_url: Some(base_url.into()),
            api_key: None,
            api_version: None,
        })
    }

    #[test]
    fn addresses_work_as_people_paste_them() {
        let azure = "https://h.test/openai/deployments/m/chat/completions?api-version=2024-10-21";
        for (provider_type, typed, called) in [
            ("openai", "", "https://api.openai.com/v1/responses"),
            ("openai-compatible", " http://h.test:8000/v1/ ", "http://h.test:8000/v1/chat/completions"),
            ("openai-compatible", "http://h.test/v1/chat/completions", "http://h.test/v1/chat/completions"),
            ("openai-compatible", "http://h.test/v1?team=a", "http://h.test/v1/chat/completions?team=a"),
            ("azure", "https://h.test/", "https://h.test/openai/v1/responses"),
            ("azure", "https://h.test/openai/v1/", "https://h.test/openai/v1/responses"),
            ("azure", azure, azure),
            ("anthropic", "", "https://api.anthropic.com/v1/messages"),
            ("anthropic", "https://h.test/claude/v1", "https://h.test/claude/v1/messages"),
            ("gemini", "https://h.test/v1beta/", "https://h.test/v1beta/models/m:generateContent"),
            ("databricks", "h.test", "https://h.test/serving-endpoints/chat/completions"),
            (
                "databricks",
                "https://h.test/serving-endpoints",
                "https://h.test/serving-endpoints/chat/completions",
            ),
        ] {
            assert_eq!(endpoint(provider_type, typed).unwrap().call_url("m").as_str(), called);
        }
    }

    #[test]
    fn a_bad_address_is_explained_and_never_quoted() {
        for (typed, cause) in [
            ("", "needs a base_url"),
            ("localhost:8000/secret", "http:// or https://"),
            ("sk-secret", "http:// or https://"),
            ("https://me:secret@h.test", "put the key in api_key"),
        ] {
            let message = endpoint("openai-compatible", typed).err().unwrap();
            assert!(message.contains(cause) && !message.contains("secret"), "{message}");
        }
    }

    #[test]
    fn a_model_name_cannot_change_the_path() {
        let url = endpoint("gemini", "https://h.test").unwrap().call_url("../x?y");
        assert_eq!(url.as_str(), "https://h.test/v1beta/models/..%2Fx%3Fy:generateContent");
    }

    #[test]
    fn only_a_vendors_own_host_is_known_to_need_a_key() {
        assert!(endpoint("openai", "").unwrap().lacks_key());
        assert!(!endpoint("openai", "https://gateway.test/v1").unwrap().lacks_key());
    }
}
