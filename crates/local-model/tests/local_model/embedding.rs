//! The real default embedding model, downloaded at first use.

use errand_local_model::Loader;
use errand_model::ModelLoader;

use crate::FIXTURES;

/// The last is longer than the model reads.
fn texts() -> Vec<String> {
    let texts = [
        "Can I send a jacket back?",
        "Returns are free for thirty days.",
        "Ember Stove ES-3 boils 1 L in 3 minutes",
    ];
    texts.map(Into::into).into_iter().chain(["the quick brown fox ".repeat(200)]).collect()
}

/// How each text's unit vector starts, by ONNX Runtime on the unquantized Xenova/all-MiniLM-L6-v2.
const STARTS: [[f32; 3]; 4] = [
    [-0.0891, 0.0995, 0.0636],
    [-0.0193, 0.0033, 0.0395],
    [0.0121, -0.0584, -0.0078],
    [-0.0345, -0.0338, 0.0002],
];

#[tokio::test]
async fn its_vectors_are_the_reference_ones_whatever_the_batch() {
    let model = Loader::new(drop).load_embedder("sentence-transformers/all-MiniLM-L6-v2").await.unwrap();
    let vectors = model.embed(&texts()).await.unwrap();
    for ((text, vector), start) in texts().into_iter().zip(&vectors).zip(STARTS) {
        let length = vector.iter().map(|value| value * value).sum::<f32>().sqrt();
        for (value, wanted) in vector.iter().zip(start) {
            assert!((value / length - wanted).abs() < 0.008, "{} for {wanted}", value / length);
        }
        assert_eq!(model.embed(&[text]).await.unwrap()[0], *vector);
    }
}

#[tokio::test]
async fn a_chat_model_is_turned_down() {
    let error = Loader::new(drop).load_embedder(&format!("{FIXTURES}/tiny-qwen3")).await.err().unwrap();
    assert!(error.to_string().contains("only plain bert models can embed"), "{error}");
}
