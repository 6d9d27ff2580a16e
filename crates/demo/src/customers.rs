//! Made-up customers, named after birds, and what they do. Who buys has nothing to do with the path that they are
//! on, so the experiment shows only chance.

use errand_engine::Engine;
use errand_people::{Change, Medium, People, Purchase, Who};
use errand_store::{Error, Result};
use serde_json::{Map, Value, json};

const COUNT: usize = 150;
const BIRDS: [&str; 10] =
    ["Wren", "Robin", "Heron", "Lark", "Swift", "Finch", "Dunlin", "Merlin", "Pipit", "Teal"];
const HOMES: [(&str, &str); 4] =
    [("GB", "Europe/London"), ("US", "America/Denver"), ("DE", "Europe/Berlin"), ("NZ", "Pacific/Auckland")];

fn customer(number: usize) -> Who {
    Who::External { id: format!("sample-{number}"), create: true }
}

fn object(value: Value) -> Map<String, Value> {
    value.as_object().cloned().unwrap_or_default()
}

fn event(name: &str, properties: Value) -> Change {
    Change::Event { name: name.into(), properties: object(properties), at: None }
}

pub(crate) fn rows(csv: &str) -> Result<Vec<csv::StringRecord>> {
    let rows = csv::Reader::from_reader(csv.as_bytes()).into_records().collect::<Result<_, _>>();
    rows.map_err(|fault| Error::Invalid(format!("the sample shop: {fault}")))
}

/// Only to a workspace that has never had a profile.
pub(crate) async fn add(engine: &Engine, reviews: &str, products: &str) -> Result<()> {
    if People::census(&mut *engine.db.reader().acquire().await?).await?.0 > 0 {
        return Ok(());
    }
    let (reviews, products, mut changes) = (rows(reviews)?, rows(products)?, Vec::new());
    for number in 1..=COUNT {
        let (bird, (country, time_zone)) = (BIRDS[number % BIRDS.len()], HOMES[number % HOMES.len()]);
        let email = format!("{}.{number}@example.com", bird.to_lowercase());
        let mut own = vec![Change::Attributes(object(json!({
            "first_name": bird, "last_name": format!("Sample {number}"), "email": email,
            "country": country, "time_zone": time_zone, "orders": number % 6,
        })))];
        if number % 3 > 0 {
            let (group, how) = (Some("newsletter".into()), "sample data".into());
            own.push(Change::Consent { medium: Medium::Email, group, subscribed: true, how });
        }
        let product = &products[number % products.len()];
        own.push(match reviews.get(number - 1).filter(|review| !review[2].is_empty()) {
            Some(review) => event("reviewed", json!({"product": &review[1], "review": &review[2]})),
            None => event("added_to_cart", json!({"product": &product[1]})),
        });
        if number % 7 == 0 {
            let (product_id, price) = (product[0].into(), product[2].parse().unwrap_or_default());
            let (currency, properties) = ("USD".into(), Map::new());
            own.push(Change::Purchase(Purchase {
                product_id,
                currency,
                price,
                quantity: 1,
                properties,
                at: None,
            }));
        }
        changes.extend(own.into_iter().map(|change| (customer(number), change)));
    }
    let refusal = engine.people.apply(changes).await?.into_iter().find_map(Result::err);
    refusal.map_or(Ok(()), |why| Err(Error::Invalid(format!("the sample shop: {why}"))))
}
