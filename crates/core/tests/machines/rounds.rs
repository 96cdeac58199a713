//! Who is asked next after each verdict and ruling, and when the rounds end.

use agent_build_core::Role::{Implementer, Judge, Reviewer};
use agent_build_core::Status;

use crate::script::*;

const SPACES: &str = "A name with a space is cut off";
const DASHES: &str = "A name with a dash is dropped";

#[test]
fn a_finding_goes_back_and_the_tree_that_is_then_approved_is_delivered() {
    let script = Script::issue().with(Implementer, [delivers("first"), delivers("second")]);

    let played = script.with(Reviewer, [objects(&[SPACES]), approves()]).play();

    assert_eq!(played.order(), [Implementer, Reviewer].repeat(2));
    assert_eq!((played.build.status(), played.committed), (Status::Approved, Some(tree("second"))));
}

#[test]
fn undoing_all_the_work_in_round_two_is_an_empty_diff_and_the_earlier_work_is_kept() {
    let script = Script::issue().with(Implementer, [delivers("first"), delivers(BASE)]);

    let played = script.with(Reviewer, [objects(&[SPACES]), approves()]).play();

    assert_eq!((played.build.reason(), played.committed), (Some("no_changes"), Some(tree("first"))));
}

#[test]
fn the_same_tree_with_nothing_disputed_is_not_reviewed_again() {
    let script = Script::issue().with(Implementer, [delivers("same")]);

    let played = script.with(Reviewer, [objects(&[SPACES]), approves()]).play();

    assert_eq!(played.build.reason(), Some("no_progress"));
    assert_eq!(played.order(), [Implementer, Reviewer, Implementer]);
}

#[test]
fn overruling_the_last_blocker_approves_also_when_no_round_is_left() {
    let script = Script::issue()
        .with(Implementer, [delivers("first"), delivers("second"), disputes("second", &[2])])
        .with(Reviewer, [objects(&[SPACES]), objects(&[DASHES])]);

    let played = script.with(Judge, [overrules()]).play();

    assert_eq!(played.order(), [&[Implementer, Reviewer].repeat(3)[..], &[Judge]].concat());
    assert_eq!((played.build.status(), played.committed), (Status::Approved, Some(tree("second"))));
}

#[test]
fn an_upheld_finding_needs_a_changed_tree_whatever_else_is_disputed() {
    let script = Script::issue()
        .with(Implementer, [delivers("same"), disputes("same", &[1]), disputes("same", &[2])])
        .with(Reviewer, [objects(&[SPACES, DASHES]), objects(&[SPACES, DASHES]), approves()]);

    let played = script.with(Judge, [upholds()]).play();

    assert_eq!((played.build.reason(), played.jobs(Reviewer).len()), (Some("no_progress"), 2));
}
