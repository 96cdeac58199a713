use serde::{Deserialize, Serialize};

const MOST_ITEMS: u32 = 1000;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub article: String,
    pub count: u32,
}

pub fn read(json: &str) -> Option<Order> {
    let order: Order = serde_json::from_str(json).ok()?;
    let is_article = regex::Regex::new("^[A-Z]{2}-[0-9]+$").ok()?.is_match(&order.article);
    (is_article && order.count <= MOST_ITEMS).then_some(order)
}
