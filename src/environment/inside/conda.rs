//! Installs one tool from a conda channel, with rattler. No script of a package is run.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use agent_build_analysis::brief::digest;
use agent_build_analysis::environment::{ToolRequest, Version};
use anyhow::{Context, Result, anyhow};
use rattler::install::Installer;
use rattler::package_cache::PackageCache;
use rattler_conda_types::{Channel, ChannelConfig, MatchSpec, ParseStrictness, PrefixRecord, RepoDataRecord, Subdir};
use rattler_repodata_gateway::{Gateway, RepoData};
use rattler_solve::{SolverImpl, SolverTask, resolvo};
use rattler_virtual_packages::{VirtualPackageOverrides, VirtualPackages};

use super::{DownloadJob, Failure, Fetched};
use crate::sandbox::PROGRAMS;

/// A version may be listed although a library that it needs is not.
const MAX_VERSIONS_TRIED: usize = 5;
const SILENCE_TIMEOUT: Duration = Duration::from_secs(120);

pub async fn install(request: &ToolRequest, channel: &str, job: &DownloadJob) -> Result<Fetched, Failure> {
    let client = crate::http_client::builder().read_timeout(SILENCE_TIMEOUT).user_agent("agent-build").build();
    let (client, packages) = (client.context("cannot set up TLS")?, request.packages());
    let index = read_index(&packages, channel, &client, job)
        .await
        .map_err(|error| Failure::Unreachable(format!("{error:#}")))?;
    let records = index.iter().flat_map(RepoData::iter).map(|record| &record.package_record);
    let own = records.filter(|record| Some(&record.name.as_normalized()) == packages.first());
    let offered: Vec<Version> = own.filter_map(|record| Version::parse(&record.version.to_string())).collect();
    let mut failure = Failure::NoSuchVersion { newest: offered.iter().max().map(ToString::to_string) };
    for version in request.choices(offered).into_iter().take(MAX_VERSIONS_TRIED) {
        let records = match solve(&packages, &version, &index) {
            Ok(records) => records,
            Err(error) => {
                failure = error.into();
                continue;
            }
        };
        let mut files: Vec<String> =
            records.iter().filter_map(|record| Some(record.url.path_segments()?.next_back()?.into())).collect();
        files.sort();
        let installer = Installer::new()
            .with_download_client(client)
            .with_package_cache(PackageCache::new(job.scratch.join("packages")))
            .with_alternative_target_prefix(&job.seen_at)
            .with_execute_link_scripts(false);
        installer.install(&job.into, records).await.context("cannot install its packages")?;
        expose_programs(&job.into, &packages)?;
        if request.name == "ruby" {
            free_ruby(&job.into).context("cannot adapt Ruby")?;
        }
        return Ok(Fetched { version: version.to_string(), contents: digest(&files), env: Default::default() });
    }
    Err(failure)
}

/// The channel's records of the packages, and of all that they may need.
async fn read_index(
    packages: &[&str],
    channel: &str,
    client: &reqwest::Client,
    job: &DownloadJob,
) -> Result<Vec<RepoData>> {
    let channel = Channel::from_str(channel, &ChannelConfig::default_with_root_dir(job.scratch.clone()))?;
    let gateway = Gateway::builder().with_client(client.clone()).with_cache_dir(job.scratch.join("index")).finish();
    let specs = packages.iter().map(|name| spec(name)).collect::<Result<Vec<_>>>()?;
    let platforms = [Subdir::current().context("conda has no packages for this machine")?, Subdir::NoArch];
    Ok(gateway.query([channel], platforms, specs).recursive(true).await?.repodata)
}

fn spec(text: &str) -> Result<MatchSpec> {
    Ok(MatchSpec::from_str(text, ParseStrictness::Lenient)?)
}

fn solve(packages: &[&str], version: &Version, index: &[RepoData]) -> Result<Vec<RepoDataRecord>> {
    let (first, others) = packages.split_first().context("no package is named")?;
    let specs = [spec(&format!("{first} =={version}"))].into_iter().chain(others.iter().map(|name| spec(name)));
    let task = SolverTask {
        specs: specs.collect::<Result<_>>()?,
        virtual_packages: VirtualPackages::detect(&VirtualPackageOverrides::default(), None)?
            .into_generic_virtual_packages()
            .collect(),
        ..SolverTask::from_iter(index.iter().map(RepoData::iter))
    };
    Ok(resolvo::Solver.solve(task).map_err(|error| anyhow!("{error}"))?.records)
}

/// Only these go on PATH. Poetry comes with a Python, which must not hide the project's.
fn expose_programs(prefix: &Path, packages: &[&str]) -> Result<()> {
    std::fs::create_dir_all(prefix.join(PROGRAMS))?;
    let installed: Vec<PrefixRecord> = PrefixRecord::collect_from_prefix(prefix)?;
    let own = installed.iter().filter(|it| packages.contains(&it.repodata_record.package_record.name.as_normalized()));
    for file in own.flat_map(|record| &record.files).filter(|file| file.parent() == Some(Path::new("bin"))) {
        let name = file.file_name().context("a program has no name")?;
        std::os::unix::fs::symlink(Path::new("..").join(file), prefix.join(PROGRAMS).join(name))?;
    }
    Ok(())
}

/// The channel's Ruby would install gems into its own prefix, which is read-only, and compile them with the channel's
/// compilers.
fn free_ruby(prefix: &Path) -> std::io::Result<()> {
    std::fs::remove_file(prefix.join("etc/gemrc")).ok();
    for tool in ["ar", "c++", "cc", "g++", "gcc", "ld", "ranlib", "strip"] {
        let shim = prefix.join(PROGRAMS).join(format!("{}-conda-linux-gnu-{tool}", std::env::consts::ARCH));
        std::fs::write(&shim, format!("#!/bin/sh\nexec {tool} \"$@\"\n"))?;
        std::fs::set_permissions(shim, Permissions::from_mode(0o755))?;
    }
    Ok(())
}
