//! How far a plan gets with repairs and redefinition.

use agent_build_core::Role::{Implementer, Redefiner, Reviewer};
use agent_build_core::{Role, Status};

use crate::script::*;

#[test]
fn a_plan_that_is_never_approved_has_its_rounds_and_then_one_review_for_each_pass() {
    let reviews = (0..5).map(|nth| objects(&[&format!("Gap number {nth}")]));
    let mut script = Script::plan(2).with(Reviewer, reviews).with(Redefiner, ["a", "b", "c"].map(adds_task));
    script.limits.max_rounds = 2;

    let played = script.play();

    let others: Vec<Role> = played.order().into_iter().filter(|role| *role != Implementer).collect();
    assert_eq!(others, [&[Reviewer; 2][..], &[Redefiner, Reviewer].repeat(3)].concat());
    assert_eq!(played.build.status(), Status::Escalated);
    assert_eq!(played.open_findings(), ["F5 Gap number 4"]);
}

#[test]
fn a_plan_of_one_task_has_two_repairs_and_no_redefiner() {
    let played = Script::plan(1).with(Implementer, ["red 1", "red 2", "red 3", "green"].map(delivers)).play();

    assert_eq!((played.build.reason(), played.order()), (Some("gate_red"), vec![Implementer; 3]));
}
