//! Whatever comes of its steps and whatever people ask, a build ends, keeps its limits, and delivers only what is green and approved.
//! The modules have single cases.

mod lifecycle;
mod plans;
mod play;
mod rounds;
mod script;

#[test]
fn any_sequence_of_outcomes_ends_within_limits_and_delivers_only_green_approved_trees() {
    let reached = "agent_failed approved blocked budget cancelled carried environment gate_red max_rounds needs_approval needs_spec \
                   no_changes no_gate no_progress tests_not_agreed";
    assert_eq!(play::single::play_all(&mut |_| {}), reached.split(' ').collect());
}

#[test]
fn any_plan_ends_within_limits_and_neither_a_stop_nor_polish_delivers_unfinished_work() {
    let reached = "agent_failed,approved,blocked,budget,cancelled,gate_red,journey_red,max_iterations,max_rounds,no_changes,no_progress,\
                   plan_done,plan_not_agreed,step sent back,polish dropped,polished,red base,redefined,tests_not_agreed";
    assert_eq!(play::plans::play_all(&mut |_| {}), reached.split(',').collect());
}
