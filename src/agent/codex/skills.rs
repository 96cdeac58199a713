//! Codex loads any skill that a prompt mentions, and has no switch for that. Skills can be turned off one by one.

use std::collections::BTreeSet;

/// The `skills.config` entries that turn off whatever `prompt` mentions, as `$name` or as a link to a skill's file.
pub fn turned_off(prompt: &str) -> Vec<toml::Table> {
    let ends_a_name = |c: char| !c.is_ascii_alphanumeric() && !"_-:".contains(c);
    let names = prompt.split('$').skip(1).filter_map(|rest| rest.split(ends_a_name).next());
    let links = prompt.split(']').skip(1).filter_map(|rest| rest.trim_start().strip_prefix('(')?.split(')').next());
    let paths = links.map(|link| link.trim().trim_start_matches("skill://"));

    let names = names.filter(|name| !name.is_empty()).map(|name| ("name", name));
    let paths = paths.filter(|path| path.starts_with('/') && path.ends_with("SKILL.md")).map(|path| ("path", path));
    let entry = |(key, value): (&str, &str)| {
        toml::Table::from_iter([(key.to_owned(), value.into()), ("enabled".to_owned(), false.into())])
    };
    names.chain(paths).collect::<BTreeSet<_>>().into_iter().map(entry).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_mentioned_skill_is_turned_off_once() {
        let prompt = "Use $my-skill, $my-skill and [$x](skill:///tree/a/SKILL.md), not $ or [this](/tree/README.md).";

        let expected = json!([
            {"name": "my-skill", "enabled": false},
            {"name": "x", "enabled": false},
            {"path": "/tree/a/SKILL.md", "enabled": false},
        ]);
        assert_eq!(json!(turned_off(prompt)), expected);
    }
}
