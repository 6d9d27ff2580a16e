//! Hosted embeddings, in each provider's format.

use errand_model::{Connection, Hosted, ModelError};
use errand_testkit::PageServer;
use serde_json::{Value, json};

async fn embed(
    kind: &str,
    api_version: Option<&str>,
    server: &PageServer,
) -> Result<Vec<Vec<f32>>, ModelError> {
    let connection = Connection {
        provider_type: kind.parse().unwrap(),
        base_url: Some(server.url()),
        api_key: Some("secret".into()),
        api_version: api_version.map(Into::into),
    };
    Hosted::new(connection).unwrap().embedder("m").embed(&["a".into(), "b".into()]).await
}

#[tokio::test]
async fn each_provider_is_asked_in_its_own_way() {
    let usual = json!({"model": "m", "input": ["a", "b"]});
    let part = |text| json!({"model": "models/m", "content": {"parts": [{"text": text}]}});
    let server = PageServer::start(|request| {
        let answer = match request.path.contains("batchEmbedContents") {
            true => json!({"embeddings": [{"values": [1, 0]}, {"values": [0, 1]}]}),
            false => json!({"data": [{"index": 1, "embedding": [0, 1]}, {"index": 0, "embedding": [1, 0]}]}),
        };
        (200, answer.to_string())
    });
    for (kind, version, path, body) in [
        ("openai", None, "/embeddings", &usual),
        ("azure", None, "/openai/v1/embeddings", &usual),
        ("azure", Some("2024-10-21"), "/openai/deployments/m/embeddings?api-version=2024-10-21", &usual),
        ("databricks", None, "/serving-endpoints/embeddings", &usual),
        ("gemini", None, "/v1beta/models/m:batchEmbedContents", &json!({"requests": [part("a"), part("b")]})),
    ] {
        assert_eq!(embed(kind, version, &server).await.unwrap(), [[1.0, 0.0], [0.0, 1.0]], "{kind}");
        let request = server.requests().pop().unwrap();
        assert_eq!(
            (request.path.as_str(), &serde_json::from_str::<Value>(&request.body).unwrap()),
            (path, body)
        );
    }
    assert!(embed("anthropic", None, &server).await.unwrap_err().to_string().contains("no embedding models"));
}

#[tokio::test]
async fn a_failure_is_classed_and_a_short_answer_refused() {
    let busy = PageServer::start(|_| (429, json!({"error": {"message": "slow down"}}).to_string()));
    assert!(matches!(embed("openai", None, &busy).await, Err(ModelError::RateLimited { .. })));
    let short = PageServer::start(|_| (200, json!({"data": [{"embedding": [1]}]}).to_string()));
    assert!(embed("openai", None, &short).await.unwrap_err().to_string().contains("1 vectors for 2 texts"));
}
