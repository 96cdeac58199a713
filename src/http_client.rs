//! What every HTTP client of the service starts from.

/// Other dependencies switch on reqwest's decompression and HTTP/2. The proxy must pass bodies on as they are, and a
/// limit on a download must count the bytes that are sent.
pub fn builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_gzip().no_deflate().http1_only()
}
