#[test]
fn only_an_order_of_an_article_is_read() {
    assert_eq!(orders::read(r#"{"article": "AB-1", "count": 2}"#).map(|order| order.count), Some(2));
    assert_eq!(orders::read(r#"{"article": "tea", "count": 2}"#), None);
}
