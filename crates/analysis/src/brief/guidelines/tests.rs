use proptest::prelude::*;

use super::*;

fn source(path: &str) -> Source {
    Source { path: path.into(), scope: None }
}

fn guideline(file: &str, text: &str, scope: Option<&str>) -> Guideline {
    Guideline { file: file.into(), text: text.into(), scope: scope.map(String::from) }
}

#[test]
fn sources_are_the_projects_own_files_from_the_root_down() {
    let paths = "claude.md a/b/CLAUDE.md web/AGENTS.md web/AGENTS.override.md web/.claude/CLAUDE.md docs/agents.md \
        .claude/rules/x/y.md .claude/rules/notes.txt .claude/skills/s/AGENTS.md vendor/x/AGENTS.md MY_AGENTS.md \
        CLAUDE.local.md .github/instructions/go.instructions.md";
    let paths: BTreeSet<String> = paths.split(' ').map(String::from).collect();

    let found = sources(&paths).into_iter().filter(|source| paths.contains(&source.path));

    let found: Vec<String> =
        found.map(|one| format!("{} for {}", one.path, one.scope.unwrap_or("all".into()))).collect();
    let expected = [
        "claude.md for all",
        ".claude/rules/x/y.md for all",
        ".github/instructions/go.instructions.md for all",
        "web/.claude/CLAUDE.md for web/",
        "web/AGENTS.override.md for web/",
        "a/b/CLAUDE.md for a/b/",
    ];
    assert_eq!(found, expected);
}

#[test]
fn imports_are_relative_to_their_file_and_stay_in_the_repository() {
    let text = "@a.md\nSee @./b.md, **@../c.md#top** and @with\\ space.md. Not me@d.md, `@e.md`, @../../f.md, \
                @/etc/g.md or @~/h.md\n\n```\n@i.md\n```\n\n<!-- @j.md -->\n";

    let (read, imports) = source("docs/CLAUDE.md").read(text.as_bytes()).unwrap();

    assert_eq!(imports, ["docs/a.md", "docs/b.md", "c.md", "docs/with space.md"].map(source));
    assert!(read.text.ends_with("@i.md\n```"), "{}", read.text);
}

#[test]
fn a_rules_front_matter_gives_its_scope_however_it_is_typed() {
    for (matter, scope) in [
        ("paths:\n  - \"api/**\"\n\n  - '*.sql'\nother:\n  - x", Some("api/**, *.sql")),
        ("description: x\npaths: **/*.{ts,tsx}", Some("**/*.{ts,tsx}")),
        ("applyTo: \"**\"", None),
        ("paths:", None),
    ] {
        let clean = format!("---\n{matter}\n---\n\nBe brief.\n");
        for text in [format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean] {
            let read = source(".claude/rules/a.md").read(text.as_bytes()).unwrap().0;
            assert_eq!(read, guideline(".claude/rules/a.md", "Be brief.", scope), "{text:?}");
        }
    }
    assert_eq!(source(".github/instructions/a.instructions.md").read(b"Only when attached."), None);
}

#[test]
fn a_repeated_text_is_shown_once_for_all_its_paths() {
    let all = vec![
        guideline("a/AGENTS.md", "Local", Some("a/")),
        guideline("a/CLAUDE.md", "Local", Some("a/")),
        guideline("b/AGENTS.md", "Local", Some("b/")),
        guideline("rules.md", "General", Some("a/")),
        guideline("rules.md", "General", None),
    ];

    assert_eq!(fit(all), [guideline("rules.md", "General", None), guideline("a/AGENTS.md", "Local", Some("a/; b/"))]);
}

#[test]
fn what_has_no_room_is_cut_or_only_named() {
    let long = |file: &str, scope| guideline(file, &file.repeat(100_000), scope);
    let all =
        vec![long("a", None), long("b", None), long("c", None), long("d", Some("d/")), guideline("e", "E", Some("e/"))];

    let fitted = fit(all);

    assert!(fitted[1].text.ends_with("b\n[The rest is in the file.]"));
    assert_eq!(
        fitted[2..],
        [guideline("c", "", None), guideline("d", "", Some("d/")), guideline("e", "E", Some("e/"))]
    );
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(300))]

    #[test]
    fn no_text_imports_a_path_outside_the_repository(text in r"(@|\.\./|\./|/|~|a|é| |\n|\n---\n|<!--|-->|> |`|\\){0,30}") {
        let imports = source(".claude/rules/a.md").read(text.as_bytes()).map(|(_, imports)| imports).unwrap_or_default();
        for import in imports {
            prop_assert!(import.path.split('/').all(|part| !["", ".", ".."].contains(&part)), "{import:?}");
        }
    }
}
