use super::*;

const TWO_LINES: &str = "A = n > 5\nB = m < 7\n";

fn caught(by: &str) -> Verdict {
    Verdict::Caught([by.to_owned()].into())
}

/// Tries at most so many mutants, and returns the texts that were tried.
fn play(board: &mut Board, most: usize, verdict: impl Fn(&str) -> Verdict) -> Vec<String> {
    board.open(|_| true);
    let mut tried = Vec::new();
    while tried.len() < most
        && let Some(trial) = board.next_trial()
    {
        board.record(&trial, verdict(&trial.text()));
        tried.push(trial.text());
    }
    tried
}

fn counts(run: &ToolRun) -> [usize; 4] {
    let lines = run.lines.unwrap();
    [lines.proven, lines.unproven, lines.unreached, lines.untried()]
}

#[test]
fn lines_take_turns_and_one_is_done_at_its_first_survivor() {
    let changed = new_files(&[("a.py", &format!("{TWO_LINES}import os\n"))]);
    let mut board = Board::new(&changed);

    let tried = play(&mut board, 99, |text| if text.contains("n > 6") { Verdict::Survived } else { caught("t") });

    let changes = tried.iter().map(|text| text.lines().find(|line| !TWO_LINES.contains(line)).unwrap());
    assert_eq!(Vec::from_iter(changes), ["A = n >= 5", "B = m <= 7", "A = n > 6", "B = m < 8", "B = m < 6"]);
    let run = board.finish(0);
    assert_eq!((counts(&run), run.caught, &run.extent), ([1, 1, 0, 1], 4, &Completeness::Whole));
    assert_eq!(run.survivors[0].change, "replace A = n > 5 with A = n > 6");
}

#[test]
fn a_short_budget_is_spread_over_the_files_and_what_it_missed_is_told_apart() {
    let long = TWO_LINES.repeat(10);
    let changed = new_files(&[("a.py", &long), ("b.py", TWO_LINES)]);
    let mut board = Board::new(&changed);

    let tried = play(&mut board, 4, |_| caught("t"));

    let line = |text: &String| text.lines().position(|line| !TWO_LINES.contains(line)).unwrap();
    assert_eq!(
        Vec::from_iter(tried.iter().map(|text| (text.len() > long.len(), line(text)))),
        [(true, 0), (false, 0), (true, 16), (true, 8)]
    );
    let run = board.finish(0);
    assert_eq!((counts(&run), run.is_pass()), ([4, 0, 18, 0], false));
}

#[test]
fn past_the_budget_each_line_that_has_no_result_is_tried_until_it_has_one() {
    let changed = new_files(&[("a.py", &TWO_LINES.repeat(3))]);
    let mut board = Board::new(&changed);
    play(&mut board, 2, |_| caught("t"));
    let mut trials = 0;

    while let Some(trial) = board.next_unreached_trial() {
        board.record(&trial, if trial.text().contains("<=") { Verdict::Void } else { caught("t") });
        trials += 1;
    }

    let run = board.finish(0);
    assert_eq!((trials, counts(&run), run.caught), (7, [6, 0, 0, 0], 6));
}

#[test]
fn further_mutants_get_the_time_that_is_left_and_are_counted_when_there_is_none() {
    let changed = new_files(&[("a.py", "A = min(n)\nB = m < 7 < k\n")]);
    let mut board = Board::new(&changed);
    let is_usual = |text: &String| !text.contains("max");

    assert!(play(&mut board, 5, |_| caught("t")).iter().all(is_usual));
    let run = board.finish(0);
    assert_eq!((counts(&run), run.extent), ([2, 0, 0, 0], Completeness::CutShort { untried: Some(1) }));

    let mut board = Board::new(&changed);
    play(&mut board, 99, |text| if text.contains("max") { Verdict::Survived } else { caught("t") });
    assert_eq!(board.finish(0).survivors[0].change, "replace A = min(n) with A = max(n)");
}

#[test]
fn what_only_a_flaky_test_caught_is_not_proven() {
    let changed = new_files(&[("a.py", TWO_LINES)]);
    let mut board = Board::new(&changed);
    play(&mut board, 99, |text| caught(if text.contains("A = n > 5") { "steady" } else { "flaky" }));

    assert!(board.doubts(&caught("steady")));
    assert_eq!(board.compare(caught("steady"), caught("steady")), caught("steady"));
    assert!(!board.doubts(&caught("steady")));
    assert_eq!(board.compare(caught("flaky"), Verdict::Survived), Verdict::Survived);
    assert_eq!(counts(&board.finish(0)), [1, 0, 0, 1]);
}

#[test]
fn a_file_that_was_left_out_keeps_the_run_from_being_whole() {
    let changed =
        Changed::new(vec![Written { path: "huge.py".into(), content: None }, written("a\nb.py", "A = 1", [1..=1])]);

    assert_eq!(Board::new(&changed).finish(0).extent, Completeness::CutShort { untried: None });
    assert_eq!(changed.left_out.len(), 2);
}

#[test]
fn a_file_whose_tests_cannot_run_is_a_failure_beside_the_others_results() {
    let changed = new_files(&[("a.py", TWO_LINES), ("b.py", TWO_LINES)]);
    let mut board = Board::new(&changed);
    board.add_failure(&changed.sources[1], Some(&run("test", code(2), "no browser", json!({}))));
    play(&mut board, 99, |_| caught("t"));

    let run = board.finish(0);

    assert_eq!(counts(&run), [2, 0, 0, 2]);
    assert!(matches!(run.extent, Completeness::Failed { output } if output.contains("no browser")));
}

#[test]
fn the_lines_of_an_unloaded_file_push_no_survivor_out() {
    let changed = new_files(&[("a.py", &TWO_LINES.repeat(300)), ("b.py", TWO_LINES)]);
    let mut board = Board::new(&changed);
    board.add_unloaded(&changed.sources[0]);
    play(&mut board, 999, |_| Verdict::Survived);

    assert_eq!(board.finish(0).survivors.iter().filter(|survivor| survivor.path == "b.py").count(), 2);
}

proptest::proptest! {
    #[test]
    fn workers_that_end_in_any_order_find_what_one_does(
        order in proptest::collection::vec(0..9usize, 1..9),
        fates in proptest::collection::vec(0..8u8, 17),
    ) {
        let changed = new_files(&[("a.py", "def f(n, m):\n    a = min(n, m) > 5\n    return g(m - 7, a)\n")]);
        let verdict = |text: &str| match fates[text.bytes().map(usize::from).sum::<usize>() % fates.len()] {
            0 => Verdict::Survived,
            1..=3 => Verdict::Void,
            _ => caught("t"),
        };
        let (mut alone, mut shared) = (Board::new(&changed), Board::new(&changed));
        play(&mut alone, 999, verdict);

        shared.open(|_| true);
        let (mut running, mut most) = (Vec::new(), 0);
        for next in order.iter().cycle() {
            let free = 4 - running.len();
            running.extend(std::iter::from_fn(|| shared.next_trial()).take(free));
            most = most.max(running.len());
            if running.is_empty() {
                break;
            }
            let trial = running.remove(next % running.len());
            shared.record(&trial, verdict(&trial.text()));
        }

        proptest::prop_assert_eq!((most, shared.finish(0)), (4, alone.finish(0)));
    }
}

#[test]
fn a_survivor_counts_though_the_mutant_before_it_was_given_back() {
    let changed = new_files(&[("a.py", "A = n > 5\n")]);
    let mut board = Board::new(&changed);
    board.open(|_| true);
    let [first, second, third] = [(); 3].map(|()| board.next_trial().unwrap());

    board.record(&first, caught("t"));
    board.record(&third, Verdict::Survived);
    board.put_back(&second);

    assert_eq!(counts(&board.finish(0)), [0, 1, 0, 0]);
}

#[test]
fn probes_go_outwards_from_a_survivor_until_the_tests_are_seen_to_get_there() {
    let inner = "        if m:\n            a(1)\n            a(2)\n            a(3)\n";
    let changed =
        new_files(&[("a.py", &format!("def f():\n    '>>> f()'\n    if n:\n        b(1)\n{inner}    c(1)\n"))]);
    let mut board = Board::new(&changed);
    board.open(|_| true);
    let mut asked = Vec::new();

    while let Some(trial) = board.next_trial() {
        let survives = !trial.text().contains("a(1)");
        board.record(&trial, if survives { Verdict::Survived } else { Verdict::Void });
        while survives && let Some((index, probe)) = board.next_probe(&trial) {
            asked.push(probe.lines.clone());
            assert!(probe.texts(&trial.source.text).all(|text| text.starts_with("def f():\n    '>>> f()'\n")));
            if *probe.lines.start() > 3 {
                board.add_bypassed(trial.source, index);
            }
        }
    }

    assert_eq!(asked, [6..=8, 4..=8, 3..=9]);
    assert_eq!(board.finish(0).bypassed, [Bypassed { path: "a.py".into(), lines: 4..=8, why: Bypass::Unrun }]);
}
