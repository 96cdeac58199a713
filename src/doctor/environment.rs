//! The environment that a base was given, and where each part came from.

use agent_build_analysis::environment::{PROPOSED, ProvidedTool, SkippedCheck, Toolchain};
use agent_build_analysis::gate::Gate;

use super::Observation;

pub fn observations(gate: &Gate, toolchain: &Toolchain) -> Vec<Observation> {
    let environment = &gate.environment;
    let mut all = Vec::new();
    if let Some(unrun) = &environment.unrun_tests {
        let text = format!("The environment is {PROPOSED}. Test files that it was not seen to run: {}.", unrun.len());
        all.push(
            Observation::warning("environment", text, "Check it, and keep it with `agent-build init`.")
                .with_output(unrun.join("\n")),
        );
    }
    all.extend(environment.image.iter().map(|image| match &toolchain.image {
        Some(digest) => Observation::ok("image", format!("`{}` is {digest}, from {}.", image.reference, image.source)),
        None => Observation::warning(
            "image",
            format!("`{}`, from {}, could not be used.", image.reference, image.source),
            "Name it as `image` to see why, or set `image: none`.",
        ),
    }));
    all.extend(toolchain.tools.iter().map(|provided| tool(gate, provided)));
    let service =
        |run: &str| Observation::ok("service", format!("`{run}` starts, from {}.", environment.services_source));
    all.extend(gate.services.iter().map(|one| service(&one.run)));
    let failed =
        |step: &String| Observation::skipped("set-up", &format!("`{step}` fails on the base, and is done without."));
    all.extend(environment.failed_setup.iter().map(failed));
    let skipped = |SkippedCheck { what, source, why }: &SkippedCheck| {
        Observation::skipped("ci", &format!("`{what}` in {source} is not run: {why}."))
    };
    all.extend(environment.skipped.iter().map(skipped));
    all
}

fn tool(gate: &Gate, provided: &ProvidedTool) -> Observation {
    let ProvidedTool { name, version, is_installed } = provided;
    let had =
        format!("{} {}", format!("{name} {version}").trim(), if *is_installed { "is installed" } else { "was found" });
    match gate.environment.tools.iter().find(|request| request.name == *name) {
        Some(request) if !request.is_met_by(provided) => Observation::warning(
            "tool",
            format!("{had}, but {} asks for {}.", request.source, request.version),
            "Install that version on the service's PATH, or name this one under `tools`.",
        ),
        Some(request) => Observation::ok("tool", format!("{had}, for {}.", request.source)),
        None => Observation::ok("tool", had + "."),
    }
}
