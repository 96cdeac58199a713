//! `benchmarks PROGRAM [NAME...]` measures that agent-build, and each baseline in the same run.

mod audit;
mod builds;
mod environment;
mod figures;
mod fleet;
mod gates;
mod output;
mod proxy;
mod rig;
mod webhooks;
mod wire;
mod workers;

use std::path::Path;

use anyhow::{Context, Result, bail};

const ALL: [&str; 10] =
    ["webhooks", "small", "large", "gates", "environment", "audit", "output", "proxy", "workers", "fleet"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (program, names) = args.split_first().context("name the program to measure")?;
    if program == proxy::AS_AGENT {
        return proxy::be_agent().await;
    }
    let program = &Path::new(program).canonicalize()?;
    let names: Vec<&str> = if names.is_empty() { ALL.into() } else { names.iter().map(String::as_str).collect() };
    for name in names {
        println!("\n{name}");
        match name {
            "webhooks" => webhooks::measure(program).await,
            "small" => builds::small(program).await,
            "large" => builds::large(program).await,
            "gates" => gates::measure(program).await,
            "environment" => environment::measure(program).await,
            "audit" => audit::measure(program).await,
            "output" => output::measure(program).await,
            "proxy" => proxy::measure(program).await,
            "workers" => workers::measure(program).await,
            "fleet" => fleet::measure(program).await,
            _ => bail!("there are only {}", ALL.join(", ")),
        }
        .with_context(|| name.to_owned())?;
    }
    Ok(())
}
