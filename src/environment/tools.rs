//! Chooses between the machine's tool and one from the channel.

use agent_build_analysis::config::REPOSITORY_CONFIG;
use agent_build_analysis::environment::{Need, ProvidedTool, ToolRequest};
use agent_build_core::Diagnosis;
use agent_build_core::text::quoted;

use super::Provision;
use super::downloads::Downloads;
use super::inside::{Failure, Order};
use super::probes::Found;
use crate::step_error::StepError;

pub async fn provide(
    provision: &mut Provision,
    request: &ToolRequest,
    on_machine: Option<Found>,
    downloads: &Downloads<'_>,
) -> Result<(), StepError> {
    let (name, settings) = (request.name.clone(), &downloads.sandbox.settings);
    if !on_machine.as_ref().is_some_and(|found| request.takes(found.version.as_ref())) {
        let order = Order::Tool { request: request.clone(), channel: settings.tool_channel.to_string() };
        let download = match settings.install_tools {
            true => downloads.get(order, settings.tool_channel.mirror()).await?,
            false => Err(Failure::Closed(Vec::new())),
        };
        match (download, request.need) {
            (Ok(download), _) => {
                let version = download.fetched.version.clone();
                provision.additions.tools.push((name.clone(), download.content()));
                provision.toolchain.tools.push(ProvidedTool { name, version, is_installed: true });
                provision.keep(download);
                return Ok(());
            }
            // An operator who allows no download wants the machine's tools. The receipt tells where they differ.
            (Err(Failure::Closed(_)), Need::Usual) | (Err(_), Need::Optional) => {}
            (Err(failure), _) => return Err(diagnosis(request, &settings.tool_channel.to_string(), failure).into()),
        }
    }
    let provided = |found: Found| {
        let version = found.version.map(|version| version.to_string()).unwrap_or_default();
        ProvidedTool { name, version, is_installed: false }
    };
    provision.toolchain.tools.extend(on_machine.map(provided));
    Ok(())
}

fn diagnosis(request: &ToolRequest, channel: &str, failure: Failure) -> Diagnosis {
    let wanted = quoted(format!("{} {}", request.name, request.version).trim());
    let need = format!("{wanted} is needed for {}, and this machine lacks it.", quoted(&request.source));
    let by_hand = "or install it on the service's PATH";
    match failure {
        Failure::NoSuchVersion { newest } => Diagnosis::new(
            match newest {
                Some(newest) => format!("{need} The channel `{channel}` has no such version: its newest is {newest}."),
                None => format!("{need} The channel `{channel}` has no package of that name."),
            },
            format!("Correct it there, name another version under `tools` in `{REPOSITORY_CONFIG}`, {by_hand}."),
        ),
        Failure::Closed(hosts) if hosts.is_empty() => Diagnosis::new(
            format!("{need} The operator's `sandbox.install_tools` is off."),
            format!("The operator should turn that on, {by_hand}."),
        ),
        Failure::Closed(hosts) => Diagnosis::new(
            format!("{need} The sandbox may not reach the channel `{channel}`."),
            format!("The operator should add {} to `sandbox.allow_hosts`, {by_hand}.", quoted(&hosts.join(", "))),
        ),
        Failure::Unreachable(words) => Diagnosis::new(
            format!("{need} The channel `{channel}` cannot be reached."),
            format!("Try again later. The operator can also name a mirror in `sandbox.tool_channel`, {by_hand}."),
        )
        .with_output(words),
        Failure::Other(words) => Diagnosis::new(
            format!("{need} It cannot be installed from the channel `{channel}`."),
            format!("Name another version under `tools` in `{REPOSITORY_CONFIG}`, {by_hand}."),
        )
        .with_output(words),
    }
}
