//! The flags of the audit's smaller checks. `calc` is a Python project whose implementer adds a function and its test.

use super::*;

#[tokio::test]
async fn a_change_to_what_steers_agents_is_flagged() {
    let world = calc(UNITTEST, &[]).await;
    let files = "AGENTS.md .mcp.json .claude/settings.json docs/CLAUDE.md .husky/pre-commit docs/agents.txt";
    let edit = format!("mkdir .claude docs .husky; for file in {files}; do echo '{{}}' > $file; done");
    world.agents.script("implementer", [delivers(ADDS_DOUBLE).after(&edit)]);

    let ran = world.run().await;

    let sentence = "`.mcp.json` steers coding agents, or runs on the machines of those who work here.";
    assert_has(ran.assert_approved(1).report(), sentence);
    assert_has(&world.prompt_of("reviewer", 0), sentence);
    assert_eq!(flags(&ran.json).iter().filter(|kind| **kind == "agent_settings_changed").count(), 5);
}
