use proptest::prelude::*;

use super::*;
use crate::Opened;

const CHECKS: [&str; 3] = ["a", "b", "c"];

/// For each check, whether it has passed, has failed, or has no result.
fn pull_status(results: [Option<bool>; 3], is_running: bool, head: u8, at: i64) -> PullStatus {
    let those = |wanted: &[Option<bool>]| -> Vec<String> {
        CHECKS.iter().zip(results).filter(|(_, result)| wanted.contains(result)).map(|(id, _)| (*id).into()).collect()
    };
    PullStatus {
        red: Some(those(&[Some(false)])),
        settled: those(&[Some(false), Some(true)]),
        is_running,
        at,
        ..PullStatus::new(CommitId("0".into()), CommitId(head.to_string()), None)
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(200))]

    #[test]
    fn a_check_is_red_until_it_passes_and_the_edits_end(
        looks in prop::collection::vec((any::<[Option<bool>; 3]>(), any::<bool>(), 0..2_u8), 0..60),
    ) {
        let (mut pull, mut edits) = (Pull::new(Opened { number: 1, url: String::new() }), 0);
        for (nth, (results, is_running, head)) in (0..).zip(looks) {
            let (before, seen) = (pull.notices.red.clone(), pull_status(results, is_running, head, nth * 1_000));
            pull.see(seen.clone());
            for (id, result) in CHECKS.map(String::from).iter().zip(results) {
                let must_be_red = (before.contains(id) && result != Some(true)) || (result == Some(false) && !is_running);
                prop_assert!(pull.notices.red.contains(id) || !must_be_red);
            }
            if pull.has_news() {
                pull.mark_shown();
                edits += 1;
            }
            pull.see(seen);
            prop_assert!(!pull.has_news(), "the same sighting twice is news");
        }
        prop_assert!(edits <= (u32::from(NOTICE_EDITS) + 1) * (1 + u32::from(pull.others_pushes)));
    }
}

#[test]
fn others_pushes_are_each_told_until_they_look_like_a_bots() {
    let (mut pull, mut edits) = (Pull::new(Opened { number: 1, url: String::new() }), 0);

    for head in 1..=100 {
        pull.see(pull_status([None; 3], false, head, 0));
        if pull.has_news() {
            pull.mark_shown();
            edits += 1;
        }
    }

    assert_eq!(edits, NOTICE_RESTARTS - 1 + NOTICE_EDITS);
}
