//! What a gate ran with, and which of the project's checks it did not run.

use agent_build_analysis::environment::{Environment, PROPOSED, ProvidedTool, SkipReason, SkippedCheck, Toolchain};
use agent_build_analysis::gate::Gate;

use super::text::{code, fenced};
use super::{View, counted, document, listed};

const MAX_SKIPPED: usize = 12;
const MAX_COMMAND_CHARS: usize = 200;

/// A file is set off as code, and words of ours are not.
pub fn source(source: &str) -> String {
    if source.starts_with("the ") && source.chars().all(|c| c.is_ascii_alphabetic() || " '".contains(c)) {
        source.into()
    } else {
        code(source)
    }
}

/// What must be seen although the gate's details are folded away.
pub fn remarks(view: &View) -> Vec<String> {
    let Some((base, baseline)) = view.base.as_ref().zip(view.baseline()) else { return Vec::new() };
    let environment = &base.gate.environment;
    let failing = environment.skipped.iter().filter(|check| check.why == SkipReason::FailsOnBase).count();
    let skipped = (!environment.skipped.is_empty()).then(|| {
        let of_them = match failing {
            0 => String::new(),
            _ if failing == environment.skipped.len() => ", for failing here on the base".into(),
            _ => format!(", {failing} of them for failing here on the base"),
        };
        format!(
            "The gate leaves out {} of the project's CI{of_them}. Its details name them.",
            counted(environment.skipped.len(), "check", "checks")
        )
    });
    let proposed =
        environment.is_proposed().then(|| format!("No rule could run this repository, so the gate is {PROPOSED}."));
    let toolchain = &view.proof_records().map_or(baseline, |records| records.gate).toolchain;
    let differing = environment.unmet(toolchain).map(|(request, provided)| {
        let had = named(provided);
        format!("The sandbox had {had}, but {} asks for {}.", source(&request.source), code(&request.version))
    });
    let restated = toolchain.restated.iter().filter_map(|request| {
        let (now, before) = (toolchain.tool(&request.name)?, baseline.toolchain.tool(&request.name)?);
        let (file, wanted) = (source(&request.source), code(&request.version));
        (now != before).then(|| {
            format!(
                "The change asks for {wanted} in {file}, so it was checked with {}. The base's gate ran with {}.",
                named(now),
                named(before)
            )
        })
    });
    proposed.into_iter().chain(restated).chain(differing).chain(skipped).collect()
}

fn named(tool: &ProvidedTool) -> String {
    code(format!("{} {}", tool.name, tool.version).trim())
}

pub fn describe(gate: &Gate, toolchain: Option<&Toolchain>) -> String {
    let environment = &gate.environment;
    let services: Vec<&String> = gate.services.iter().map(|service| &service.run).collect();
    let services = (!services.is_empty() && !environment.services_source.is_empty())
        .then(|| format!("Services: {}, from {}.", listed(&services), source(&environment.services_source)));
    let had =
        toolchain.into_iter().flat_map(|toolchain| [image(environment, toolchain), tools(environment, toolchain)]);
    let failed = (!environment.failed_setup.is_empty()).then(|| {
        format!("⚠️ Set-up that fails on the base, and was done without: {}.", listed(&environment.failed_setup))
    });
    let sentences: Vec<String> = had.flatten().chain(services).chain(failed).collect();
    document([proposed(environment), sentences.join(" "), skipped(environment)])
}

fn tools(environment: &Environment, toolchain: &Toolchain) -> Option<String> {
    let tool = |provided: &ProvidedTool| {
        let name = named(provided);
        let origin = if provided.is_installed { "installed" } else { "found" };
        let request =
            environment.tools_with(&toolchain.restated).find(|it| it.name == provided.name && !it.version.is_empty());
        match request {
            None => format!("{name} ({origin})"),
            Some(request) if request.is_met_by(provided) => {
                let when = if toolchain.restated.contains(request) { " after the change" } else { "" };
                format!("{name} ({origin}, as {} asks{when})", source(&request.source))
            }
            Some(request) => {
                format!("{name} ({origin}; ⚠️ {} asks for {})", source(&request.source), code(&request.version))
            }
        }
    };
    let tools: Vec<String> = toolchain.tools.iter().map(tool).collect();
    (!tools.is_empty()).then(|| format!("Tools: {}.", tools.join(", ")))
}

fn image(environment: &Environment, toolchain: &Toolchain) -> Option<String> {
    let image = environment.image.as_ref()?;
    let (name, from) = (code(&image.reference), source(&image.source));
    Some(match &toolchain.image {
        Some(digest) => format!("Image: {name} ({}), from {from}.", code(&digest.chars().take(19).collect::<String>())),
        None => format!("⚠️ The image {name}, from {from}, could not be used."),
    })
}

fn proposed(environment: &Environment) -> String {
    let Some(unrun) = &environment.unrun_tests else { return String::new() };
    let lead = format!(
        "⚠️ No rule could run this repository, so its tools, set-up and gate are {PROPOSED}. Code saw that gate run tests, \
         and fail on broken source. `agent-build init` writes it down for you to check."
    );
    if unrun.is_empty() { lead } else { format!("{lead} These test files were not seen to run: {}.", listed(unrun)) }
}

pub fn refused_proposals(view: &View) -> String {
    let proposals = view.build.attempt().map_or(&[][..], |attempt| attempt.proposals);
    let last = proposals.last().and_then(|record| view.records.proposal(*record));
    let Some((trial, refusal)) = last.and_then(|trial| Some((trial, trial.refusal.as_ref()?))) else {
        return String::new();
    };
    let count = counted(proposals.len(), "environment", "environments");
    let lead = format!(
        "The setup agent proposed {count}, and none held. The last had the gate {}:",
        listed(&trial.proposal.gate)
    );
    document([lead, fenced(refusal, 2_000)])
}

fn skipped(environment: &Environment) -> String {
    let mut skipped: Vec<_> = environment.skipped.iter().collect();
    if skipped.is_empty() {
        return String::new();
    }
    skipped.sort_by_key(|check| check.why != SkipReason::FailsOnBase);
    let line = |check: &&SkippedCheck| {
        let mut what: String = check.what.chars().take(MAX_COMMAND_CHARS).collect();
        if what.len() < check.what.len() {
            what.push('…');
        }
        format!("- {} in {}: {}.\n", code(&what), source(&check.source), check.why)
    };
    let mut lines: String = skipped.iter().take(MAX_SKIPPED).map(line).collect();
    if skipped.len() > MAX_SKIPPED {
        lines += &format!("- {} more, which `agent-build doctor` lists.\n", skipped.len() - MAX_SKIPPED);
    }
    document(["**Checks of the project's CI that were not run:**".into(), lines])
}
