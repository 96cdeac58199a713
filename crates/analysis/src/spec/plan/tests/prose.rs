use agent_build_core::outline::describes_behaviour;

use super::assert_refused;
use crate::spec::plan::named_in;

#[test]
fn a_plan_is_named_however_people_type_it() {
    for body in [
        "Plan: docs/prd.md",
        "\u{feff}Text\r\nPLAN:./docs/prd.md.\r\nMore",
        "- **Plan:** `/docs/prd.md`",
        "**Plan**: docs/prd.md (the second half)",
        "**Plan: docs/prd.md**",
        "`Plan: docs/prd.md`",
        "plan: see \"docs\\prd.md\"",
        "Plan: [the PRD](docs/prd.md#tasks)",
        "Plan: https://github.com/acme/shop/blob/main/docs/pr%64.md?plain=1#L3",
        "Plan: [PRD](../blob/main/docs/prd.md)",
        "### Plan\n\ndocs/prd.md",
        "Plan: docs/prd.md for the details",
        "Build it. Plan: `docs/prd.md` please",
        "## Plan\nPlan: docs/prd.md\nPlan: ./docs/prd.md",
    ] {
        assert_eq!(named_in(body), Ok(Some("docs/prd.md".into())), "{body}");
    }
    for (body, path) in
        [(".specs/a_b/", ".specs/a_b"), ("docs/my big plan.md", "docs/my big plan.md"), ("PRD.MD", "PRD.MD")]
    {
        assert_eq!(named_in(&format!("Plan: {body}")), Ok(Some(path.into())));
    }
}

#[test]
fn prose_code_quotes_and_comments_name_no_plan() {
    for body in [
        "Plan: do it in two steps",
        "Plan: TBD",
        "Plan: N/A",
        "Plan: ...",
        "Plan: README.md needs a new section",
        "Plan: https://example.com/prd.md",
        "Test plan: docs/prd.md",
        "## Plan\n\n- docs/api.md - add the new route\n- src/api.rs",
        "Plan:\n- src/api.rs\n- src/main.rs",
        "## Plan\n- README.md\n- CHANGELOG.md",
        "### Plan\n\n_No response_",
        "## Plan\n\n`package.json` - bump the version",
        "```\nPlan: a.md\n```\n\n    Plan: b.md\n\n> quote\nPlan: c.md\n\n<!--\nPlan: d.md\n-->",
    ] {
        assert_eq!(named_in(body), Ok(None), "{body}");
    }
}

#[test]
fn two_plans_or_one_outside_are_refused() {
    assert_refused(named_in("Plan: a.md\nPlan: b.md"), "`a.md` and `b.md`");
    for path in ["../a.md", "[a](docs/%2e%2e/../a.md)", "~/a.md", "C:\\a.md"] {
        assert_refused(named_in(&format!("Plan: {path}")), "not in the repository");
    }
}

#[test]
fn structure_is_not_behaviour() {
    for verify in [
        "",
        "N/A",
        "The file src/slug.rs exists",
        "It compiles, type-checks and lints cleanly.",
        "`cargo test` passes",
        "Existing tests still pass; no new warnings",
        "README and docs updated",
        "The module is renamed and no references remain",
        "package.json lists the dependency",
        "The project builds without errors",
    ] {
        assert!(!describes_behaviour(verify), "{verify}");
    }
}

#[test]
fn what_the_product_does_is_behaviour() {
    for verify in [
        "GET /posts/a returns 404 when no such post exists",
        "It compiles, and two equal titles get different slugs",
        "`slugify(\"A b\")` is `a-b`",
        "Tests pass. An empty title is an error.",
        "Expired sessions are deleted every hour",
        "空のタイトルはエラーになる",
    ] {
        assert!(describes_behaviour(verify), "{verify}");
    }
}
