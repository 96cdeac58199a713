//! The least HTTP client, so that little of what is measured is the client.

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

pub struct Wire(BufReader<TcpStream>);

impl Wire {
    pub async fn connect(address: &str) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self(BufReader::new(stream)))
    }

    /// Reads a successful answer to its end. `on_chunk` is called as each chunk of a streamed one arrives.
    pub async fn exchange(&mut self, request: &[u8], mut on_chunk: impl FnMut(&[u8])) -> Result<()> {
        self.0.write_all(request).await?;
        let status = self.line().await?;
        ensure!(status.starts_with("HTTP/1.1 2"), "the answer is {status}");
        let mut length = None;
        while let Some((name, value)) = self.line().await?.split_once(':') {
            if name.eq_ignore_ascii_case("content-length") {
                length = Some(value.trim().parse()?);
            }
        }
        if let Some(length) = length {
            return self.bytes(length).await.map(drop);
        }
        loop {
            let length = usize::from_str_radix(self.line().await?.trim(), 16).context("a chunk has no length")?;
            let chunk = self.bytes(length + 2).await?;
            if length == 0 {
                return Ok(());
            }
            on_chunk(&chunk);
        }
    }

    async fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        self.0.read_line(&mut line).await?;
        Ok(line)
    }

    async fn bytes(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes).await?;
        Ok(bytes)
    }
}

/// `headers` are whole lines.
pub fn request(method_and_path: &str, headers: &str, body: &str) -> String {
    let length = body.len();
    format!(
        "{method_and_path} HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n{headers}\r\n{body}"
    )
}
