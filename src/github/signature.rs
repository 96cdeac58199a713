use hmac::{Hmac, Mac};
use sha2::Sha256;

/// Checks `X-Hub-Signature-256` against the raw body, in constant time.
pub fn is_signed(secret: &str, header: &str, body: &[u8]) -> bool {
    let digest = header.strip_prefix("sha256=").and_then(|digits| hex::decode(digits).ok());
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).ok();
    digest.zip(mac).is_some_and(|(digest, mac)| mac.chain_update(body).verify_slice(&digest).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn githubs_own_example_verifies_and_nothing_near_it_does() {
        let secret = "It's a Secret to Everybody";
        let header = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
        assert!(is_signed(secret, header, b"Hello, World!"));
        assert!(!is_signed(secret, header, b"Hello, World!\n"));
        assert!(!is_signed(secret, &header[..header.len() - 2], b"Hello, World!"));
        assert!(!is_signed(secret, "sha256=", b"Hello, World!"));
    }
}
