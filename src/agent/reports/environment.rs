//! The `setup` agent's report.

use agent_build_analysis::config::keys::Tools;
use agent_build_core::EnvironmentProposal;

use super::forms::Setup;
use super::{few, shell_command};

pub fn read(Setup { tools, setup, services, gate }: Setup) -> Result<EnvironmentProposal, String> {
    let commands = |name: &str, texts: Vec<String>| -> Result<Vec<String>, String> {
        few(name, texts)?.filter_map(|text| shell_command(name, &text).transpose()).collect()
    };
    let tool = |text: &String| {
        let (name, version) =
            text.trim().split_at(text.trim().find([' ', '@', '=', '<', '>']).unwrap_or(text.trim().len()));
        (name.to_owned(), version.trim_start_matches('@').to_owned())
    };
    let proposal = EnvironmentProposal {
        tools: Tools::new(tools.iter().map(tool).collect()).map_err(|problem| format!("in `tools`, {problem}"))?.0,
        setup: commands("`setup`", setup)?,
        services: commands("`services`", services)?,
        gate: commands("`gate`", gate)?,
    };
    if proposal.gate.is_empty() { Err("`gate` needs at least one command".into()) } else { Ok(proposal) }
}
