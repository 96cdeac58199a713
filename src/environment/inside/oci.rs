//! Pulls a public image from its registry.

use std::net::IpAddr;

use anyhow::{Result, ensure};
use oci_client::client::{ClientConfig, ClientProtocol};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, Reference};
use serde_json::Value;
use tokio::io::AsyncWriteExt;

use super::{DownloadJob, Fetched, layers};

const MAX_GIB: u64 = 10;

pub async fn pull(reference: &str, job: &DownloadJob) -> Result<Fetched> {
    let image: Reference = reference.parse()?;
    let host = image.registry().rsplit_once(':').map_or(image.registry(), |(host, _)| host);
    // As for Docker, only a registry on this very machine may do without TLS.
    let is_local = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    let protocol =
        if is_local { ClientProtocol::HttpsExcept(vec![image.registry().into()]) } else { ClientProtocol::Https };
    let client = Client::try_from(ClientConfig { protocol, ..ClientConfig::default() })?;
    let (manifest, digest, config) = client.pull_manifest_and_config(&image, &RegistryAuth::Anonymous).await?;
    let bytes = manifest.layers.iter().map(|layer| layer.size.unsigned_abs()).fold(0, u64::saturating_add);
    ensure!(bytes <= MAX_GIB << 30, "its layers are larger than {MAX_GIB} GiB");

    std::fs::create_dir_all(&job.into)?;
    let archive = job.scratch.join("layer");
    let mut unpacked = 0;
    for layer in &manifest.layers {
        let mut file = tokio::fs::File::create(&archive).await?;
        client.pull_blob(&image, layer, &mut file).await?;
        file.flush().await?;
        layers::apply(&archive, &layer.media_type, &job.into, &mut unpacked)?;
    }
    let config: Value = serde_json::from_str(&config)?;
    let variables =
        config["config"]["Env"].as_array().into_iter().flatten().filter_map(|it| it.as_str()?.split_once('='));
    let env = variables.map(|(name, value)| (name.into(), value.into())).collect();
    Ok(Fetched { version: digest.clone(), contents: digest, env })
}
