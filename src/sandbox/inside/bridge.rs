//! Joins a loopback port to the proxy's unix socket, since few programs can use the socket itself.

use std::net::Ipv4Addr;
use std::path::Path;

use anyhow::Result;
use tokio::net::{TcpListener, UnixStream};

use crate::sandbox::job::SocketPath;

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
                    tokio::io::copy_bidirectional(&mut inner, &mut UnixStream::connect(path).await?).await
                });
            }
        })
    });
    Ok(())
}
