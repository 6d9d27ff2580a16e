//! Times parsing and rendering: `cargo bench -p errand-liquid`.

use std::{error::Error, hint::black_box, time::Instant};

use errand_liquid::{Escape, Options, Template};
use serde_json::json;

fn main() -> Result<(), Box<dyn Error>> {
    let prose = "Judge the review below, and answer in the format that was given. ".repeat(5);
    let prompt =
        "{{ input.product }}. … {{ input['Review text'] }} … {{${first_name} | default: 'friend'}} …";
    let prompt = prompt.replace('…', &prose);
    let receipt = "{% for item in cart %}<tr><td>{{ item.name | truncate: 20 }}</td>\
        <td>{% if item.price > 5 %}${{ item.price | times: item.count | money }}{% endif %}</td></tr>{% endfor %}";
    let item = |n: u32| json!({"name": format!("Sample <item> number {n}"), "price": f64::from(n) + 0.99, "count": 2});
    let data = json!({
        "first_name": "Sample",
        "input": {"product": "Kettle", "Review text": "It boils quickly & quietly.", "unused": "x".repeat(1 << 20)},
        "cart": Vec::from_iter((0..100).map(item)),
    });
    let data = data.as_object().ok_or("the data is an object")?;

    for (name, source, escape) in [
        ("1 KB prompt, 3 variables", prompt.as_str(), Escape::None),
        ("the same, as HTML", &prompt, Escape::Html),
        ("100-row HTML receipt", receipt, Escape::Html),
    ] {
        let (template, options) = (Template::parse(source)?, Options { escape, ..Options::default() });
        template.render(data, &options)?;
        let parse = microseconds(|| Template::parse(black_box(source)));
        let render = microseconds(|| template.render(black_box(data), &options));
        println!("{name:<26} parse {parse:>8.2} µs   render {render:>8.2} µs");
    }
    Ok(())
}

/// The median of 21 batches.
fn microseconds<T>(run: impl Fn() -> T) -> f64 {
    const BATCH: u32 = 200;
    let batch = |_| {
        let start = Instant::now();
        (0..BATCH).for_each(|_| drop(black_box(run())));
        start.elapsed().as_secs_f64() * 1e6 / f64::from(BATCH)
    };
    let mut times = Vec::from_iter((0..21).map(batch));
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
