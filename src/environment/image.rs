//! Makes an OCI image the root of a repository's sandboxes.

use agent_build_analysis::config::REPOSITORY_CONFIG;
use agent_build_analysis::environment::Image;
use agent_build_core::Diagnosis;
use agent_build_core::text::quoted;
use anyhow::Result;

use super::downloads::{Download, Downloads};
use super::inside::{Failure, Order};
use super::{Provision, probes};
use crate::sandbox::{Additions, ImageRoot, Sandbox};
use crate::step_error::StepError;

pub async fn provide(provision: &mut Provision, image: &Image, downloads: &Downloads<'_>) -> Result<(), StepError> {
    match pull(image, downloads).await? {
        Ok((root, download)) => {
            provision.additions.image = Some(root);
            provision.toolchain.image = Some(download.fetched.version.clone());
            provision.keep(download);
        }
        Err(diagnosis) if image.is_firm => return Err(diagnosis.into()),
        Err(diagnosis) => tracing::info!("the dev container's image is done without: {}", diagnosis.problem),
    }
    Ok(())
}

async fn pull(image: &Image, downloads: &Downloads<'_>) -> Result<Result<(ImageRoot, Download), Diagnosis>> {
    let refusal = |cause: &str, remedy: &str| {
        let problem = format!("The image {}, from {}, {cause}.", quoted(&image.reference), quoted(&image.source));
        Diagnosis::new(problem, format!("{remedy}, or set `image: none` in `{REPOSITORY_CONFIG}`."))
    };
    if !downloads.sandbox.has_fixed_path() {
        return Ok(Err(refusal("needs bubblewrap", "The operator should leave `sandbox.kind` as it is by default")));
    }
    if !(image.is_firm || downloads.sandbox.settings.install_tools) {
        return Ok(Err(refusal("is not pulled while `sandbox.install_tools` is off", "Name it as `image`")));
    }
    let download = match downloads.get(Order::Image { reference: image.reference.clone() }, None).await? {
        Ok(download) => download,
        Err(Failure::Closed(hosts)) => {
            let remedy = format!("The operator should add {} to `sandbox.allow_hosts`", quoted(&hosts.join(", ")));
            return Ok(Err(refusal("is on a host that the sandbox may not reach", &remedy)));
        }
        Err(failure) => {
            let words =
                if let Failure::Unreachable(words) | Failure::Other(words) = failure { words } else { String::new() };
            return Ok(Err(refusal("cannot be pulled", "Check its name, and that it is public").with_output(words)));
        }
    };
    let root = ImageRoot { dir: download.content(), env: download.fetched.env.clone() };
    let additions = Additions { image: Some(root.clone()), ..Additions::default() };
    Ok(match probes::starts(&Sandbox { additions, ..downloads.sandbox.clone() }).await {
        Ok(()) => Ok((root, download)),
        Err(error) => {
            let remedy = "Use an image for this machine's processor that has `/bin/bash`";
            Err(refusal("cannot run a command", remedy).with_output(format!("{error:#}")))
        }
    })
}
