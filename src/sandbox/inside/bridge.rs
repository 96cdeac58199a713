//! Joins a loopback port to the proxy's unix socket, since few programs can use the socket itself.

use std::net::Ipv4Addr;
use std::path::Path;

use anyhow::Result;
use tokio::net::{TcpListener, UnixStream};

use crate::sandbox::job::SocketPath;

/// Most prompts cross in one piece.
const BUFFER_BYTES: usize = 64 * 1024;

pub fn start(port: u16, control: &Path) -> Result<()> {
    let socket = SocketPath::within(control)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let listener = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, port)))?;
    std::thread::spawn(move || {
        runtime.block_on(async {
            loop {
                let Ok((mut inner, _)) = listener.accept().await else { continue };
                let path = socket.path();
                tokio::spawn(async move {
                    inner.set_nodelay(true)?;
                    let mut outer = UnixStream::connect(path).await?;
                    tokio::io::copy_bidirectional_with_sizes(&mut inner, &mut outer, BUFFER_BYTES, BUFFER_BYTES).await
                });
            }
        })
    });
    Ok(())
}
