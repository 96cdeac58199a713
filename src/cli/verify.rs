use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agent_build_analysis::brief::{Checkout, Origin};
use agent_build_analysis::proof::{Receipt, ReceiptClaim};
use agent_build_core::{CommitId, Stop};
use anyhow::{Context, Result};
use serde_json::json;

use super::{in_scratch, keep_token_out, print};
use crate::checks::CheckRunner;
use crate::git::{Remote, merges, packs};
use crate::github::{Numbered, Personal};
use crate::services::Services;
use crate::step_error::StepError;
use crate::worker::{Repository, Source, describe_base, read_plan_at};
use crate::{checks, git};

#[derive(clap::Args)]
pub struct Args {
    /// A pull request's URL or number, or a branch
    target: String,
    /// A checkout of the repository. Nothing in it is changed
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Leave mutation out, which is the slow part
    #[arg(long)]
    no_mutation: bool,
    /// Run the receipt's set-up and gate even if the pull request's base does not vouch for them. Read them first
    #[arg(long)]
    trust_receipt: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

struct Target {
    receipt: Receipt,
    head: CommitId,
    /// Where `head` is to be had, if the checkout lacks it.
    elsewhere: Option<Remote>,
    /// The branch there that it is to be merged into.
    toward: String,
}

pub async fn main(args: Args, services: Services) -> Result<ExitCode> {
    let checkout = git::local::inspect(&args.repo).await?;
    keep_token_out(&services, &checkout.name)?;
    let target =
        find(&args.target, &checkout, &services).await.with_context(|| format!("cannot verify {}", args.target))?;
    in_scratch(&services, async |scratch| {
        let mut claims = recheck(&services, checkout, &target, &args, scratch).await?;
        for ReceiptClaim { subject, recorded, found } in &mut claims {
            for text in [subject, recorded].into_iter().chain(found) {
                *text = services.secrets.redactor.redact(text);
            }
        }
        Ok(conclude(&claims, args.json)?)
    })
    .await
}

async fn find(name: &str, checkout: &Checkout, services: &Services) -> Result<Target> {
    let numbered = Numbered::parse(name, "pull");
    let local = if numbered.is_none() { git::local::find_commit(&checkout.dir, name).await } else { None };
    if let Some(head) = &local
        && let Some(receipt) = Receipt::find(&git::local::notes(&checkout.dir, head).await?)?
    {
        return Ok(Target { receipt, head: head.clone(), elsewhere: None, toward: String::new() });
    }
    let named = numbered.as_ref().and_then(|numbered| numbered.repository.as_deref());
    let repository = named.or(checkout.on_github()).context(match local {
        Some(_) => "it has no receipt, and the checkout has no `origin` in which to look for its pull request",
        None => "it is no branch here, and the checkout has no `origin`; give the pull request's URL",
    })?;
    let github = Personal::new(&services.settings.github, repository)?;
    let hint = || format!("cannot read it from {repository}; a private repository needs GH_TOKEN");
    let proposal = match numbered {
        Some(Numbered { number, .. }) => github.pull_request(number).await.with_context(hint)?,
        None => {
            let found = github.pull_request_from(name.strip_prefix("origin/").unwrap_or(name)).await;
            found.with_context(hint)?.context("it has neither a receipt nor a pull request")?
        }
    };
    let receipt = Receipt::find(&proposal.body.unwrap_or_default())?.context("it has no receipt")?;
    Ok(Target {
        receipt,
        head: local.unwrap_or(proposal.head.sha),
        elsewhere: Some(github.remote()),
        toward: proposal.base.name,
    })
}

async fn recheck(
    services: &Services,
    checkout: Checkout,
    Target { receipt, head, elsewhere, toward }: &Target,
    args: &Args,
    scratch: &Path,
) -> Result<Vec<ReceiptClaim>, StepError> {
    let origin = Origin::Local(checkout.clone());
    let (mirror, _in_use) = services.mirror(&origin.key()).await?;
    // The gate may read tags, which may have moved since the mirror last saw them.
    checkout.fetch_base(&mirror).await?;
    let here = Remote { url: checkout.dir.to_string_lossy().into(), token: None };
    let fetched = match (mirror.fetch(&here, &head.0).await?, elsewhere) {
        (Err(_), Some(remote)) => mirror.fetch(remote, &head.0).await?,
        (fetched, _) => fetched,
    };
    let tree = mirror.tree_of(&fetched.map_err(anyhow::Error::from)?).await?;
    // The base chooses the gate and may reach the network, so it must be no commit of the change's own.
    let mut descendants = vec![("the branch", head.clone())];
    if let Some(remote) = elsewhere.as_ref()
        && !args.trust_receipt
    {
        let fetched = mirror.fetch(remote, &format!("refs/heads/{toward}")).await?;
        descendants.push(("the pull request's base", fetched.map_err(anyhow::Error::from)?));
    }
    for (name, commit) in descendants {
        if !packs::has(&mirror, &receipt.base.0).await
            || merges::fork_point(&mirror, &commit, &receipt.base).await?.as_ref() != Some(&receipt.base)
        {
            return Err(refusal(format!("the receipt's base, {}, is not in the history of {name}", receipt.base)));
        }
    }
    let policy = services.settings.policy(origin.name());
    let plan = match &receipt.plan {
        Some(path) => read_plan_at(path, &mirror, &mirror.tree_of(&receipt.base).await?).await?.ok(),
        None => None,
    };
    let source = Source { plan, ..Source::new(receipt.base.clone(), None) };
    let base = describe_base(&checkout, &mirror, &policy, source).await?;
    let mut check_runner = CheckRunner::new(services, &origin, base.into(), scratch.into()).await?;
    // Which of the CI's checks belong to the gate shows only on the base.
    let environment = &check_runner.base.gate.environment;
    if !(environment.taken.is_empty() && environment.fallbacks.is_empty()) {
        match checks::recheck::witness_base(&mut check_runner).await {
            Ok(_) | Err(StepError::BaseCannotRun { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    let mut gate = check_runner.base.gate.clone();
    receipt.impose(&mut gate, |text| services.secrets.redactor.redact(text));
    let listing: String = gate
        .commands()
        .iter()
        .map(|command| format!("\n  {}", printable(&services.secrets.redactor.redact(command))))
        .collect();
    // Anyone can write a receipt, and what passes for the base's code may reach the network.
    if gate != check_runner.base.gate && !args.trust_receipt {
        return Err(refusal(format!(
            "the receipt's set-up, gate, journey or known failures are not those that the base defines. Either the operator \
             overrides them, or the receipt was edited. To run its commands anyway, add --trust-receipt:{listing}"
        )));
    }
    eprintln!("Running again, in the sandbox:{listing}");
    check_runner.adopt(gate).await?;
    Ok(checks::recheck::recheck(check_runner, receipt, &tree, !args.no_mutation).await?.claims(receipt))
}

fn refusal(problem: String) -> StepError {
    StepError::Stop(Stop::Config { problem })
}

fn conclude(claims: &[ReceiptClaim], json: bool) -> Result<ExitCode> {
    let matches = !claims.iter().any(ReceiptClaim::is_broken);
    let line = |claim: &ReceiptClaim| match &claim.found {
        None => format!("not checked  {}: {}", claim.subject, claim.recorded),
        Some(found) if claim.is_broken() => {
            format!("DIFFERS      {}: was {}; now {found}", claim.subject, claim.recorded)
        }
        Some(found) => format!("matches      {}: {found}", claim.subject),
    };
    let verdict = match (matches, claims.iter().all(|claim| claim.found.is_some())) {
        (true, true) => "The tree and every result match the receipt.",
        (true, false) => "The tree and the results that were checked match the receipt.",
        (false, _) => "The receipt no longer holds.",
    };
    let lines = claims.iter().map(|claim| printable(&line(claim)) + "\n");
    print(&if json {
        json!({"matches": matches, "claims": claims}).to_string()
    } else {
        lines.collect::<String>() + verdict
    })?;
    Ok(if matches { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A receipt is others' text, which must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}
