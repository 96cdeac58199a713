//! Makes a corpus from today's code: few and small samples that show every case.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use agent_build_analysis::proof::Receipt;
use agent_build_core::{Build, Check, Choice, Evidence, Job, Outcome, RecordId, Report, Step, Stop, TurnResult};
use serde_json::{Value, json};

use super::invent::Inventor;
use super::kinds::{INPUT, KINDS, Kind, STATE, Sample, todays_shapes};
use super::shape::Shapes;
use super::trace::Tracer;
use super::{conduct, play};

const INVENTED: usize = 4000;

/// How many played states are looked at, of those that come to the same step in the same way.
const ALIKE: usize = 6;

pub fn write(dir: &Path) {
    let shapes = todays_shapes();
    std::fs::create_dir_all(dir.join("corpus")).unwrap();
    std::fs::write(dir.join("shape.json"), shapes.to_text()).unwrap();
    for kind in KINDS {
        let samples = if kind.name == STATE.name { states(&shapes) } else { invented(&shapes, &kind) };
        let lines: String = samples.iter().map(|sample| format!("{}\n", json!(sample))).collect();
        std::fs::write(dir.join(format!("corpus/{}.jsonl", kind.name)), lines).unwrap();
    }
}

/// The samples that are kept, and the cases that they show.
struct Picked<'a> {
    shapes: &'a Shapes,
    kind: &'a str,
    samples: Vec<Sample>,
    shown: BTreeSet<String>,
}

impl<'a> Picked<'a> {
    fn new(shapes: &'a Shapes, kind: &'a str) -> Self {
        Self { shapes, kind, samples: Vec::new(), shown: BTreeSet::new() }
    }

    /// Takes the one with the most news for its size, until none has any.
    fn pick_from(&mut self, samples: impl IntoIterator<Item = Sample>) {
        struct Offer {
            news: BTreeSet<String>,
            bytes: usize,
            sample: Sample,
        }
        let offer = |sample: Sample| {
            let mut news = self.shapes.cases(self.kind, &sample.value);
            news.insert(situation(&sample.then));
            Offer { news, bytes: sample.value.to_string().len(), sample }
        };
        let mut offers: Vec<Offer> = samples.into_iter().map(offer).collect();
        loop {
            offers.iter_mut().for_each(|offer| offer.news.retain(|case| !self.shown.contains(case)));
            offers.retain(|offer| !offer.news.is_empty());
            let worth = |at: &usize| offers[*at].news.len() * 1_000_000 / offers[*at].bytes;
            let Some(best) = (0..offers.len()).max_by_key(worth) else { return };
            let best = offers.swap_remove(best);
            self.shown.extend(best.news);
            self.samples.push(best.sample);
        }
    }
}

/// The kind of step that comes next, without its trees and numbers.
fn situation(then: &Value) -> String {
    let next = &then["next"];
    let (is_task, has_pull) = (!next["task"].is_null(), !then["pull_request"].is_null());
    json!([next["kind"], next["role"], next["setback"], is_task, has_pull, then["status"]]).to_string()
}

fn invented(shapes: &Shapes, kind: &Kind) -> Vec<Sample> {
    let (mut inventor, mut picked) = (Inventor::new(shapes), Picked::new(shapes, kind.name));
    // Compiling the patterns in settings is slow.
    let count = if ["base", "receipt"].contains(&kind.name) { INVENTED / 10 } else { INVENTED };
    let values = (0..count).map(|_| inventor.value(&shapes.0[kind.name]));
    let values = values.filter_map(|value| if kind.name == "receipt" { whole_receipt(value) } else { Some(value) });
    picked.pick_from(values.map(|value| kind.open(&value).unwrap()));
    picked.samples
}

/// One whose parts do not fit together counts as damaged.
fn whole_receipt(mut receipt: Value) -> Option<Value> {
    receipt["format"] = json!(1);
    receipt["base"] = json!("b".repeat(40));
    receipt["tree"] = json!("c".repeat(40));
    let comment = serde_json::from_value::<Receipt>(receipt.clone()).unwrap().to_comment(str::to_owned);
    Receipt::find(&comment).is_ok().then_some(receipt)
}

/// First the states of the property tests. Then those that every stop and every input make of them.
/// What is still not shown is put into their JSON.
fn states(shapes: &Shapes) -> Vec<Sample> {
    let mut picked = Picked::new(shapes, STATE.name);
    let played = played();
    picked.pick_from(played.clone());
    let hosts: Vec<Build> = picked.samples.iter().map(|it| serde_json::from_value(it.value.clone()).unwrap()).collect();
    picked.pick_from(disturbed(shapes, &hosts));
    picked.pick_from(otherwise_admitted(&played));
    let reached = picked.shown.clone();
    let mut inventor = Inventor::new(shapes);
    for _ in 0..80 {
        let missing = &shapes.all_cases(STATE.name) - &picked.shown;
        let grafts = grafted(shapes, &mut inventor, &picked.samples, &missing);
        picked.pick_from(grafts);
    }
    println!("Only constructed states show: {:#?}", &picked.shown - &reached);
    picked.samples
}

fn sample(build: &Build) -> Sample {
    Sample { then: conduct::of(build), value: json!(build) }
}

fn played() -> Vec<Sample> {
    let (mut samples, mut counts, mut last) = (Vec::new(), HashMap::<String, usize>::new(), String::new());
    let mut watch = |build: &Build| {
        let present = format!("{} {:?}", situation(&conduct::of(build)), build.reason());
        let count = counts.entry(format!("{last} {present}")).or_default();
        *count += 1;
        if *count <= ALIKE {
            samples.push(sample(build));
        }
        last = present;
    };
    play::single::play_all(&mut watch);
    play::plans::play_all(&mut watch);
    samples
}

fn disturbed(shapes: &Shapes, hosts: &[Build]) -> Vec<Sample> {
    let mut tracer = Tracer::default();
    tracer.add::<Stop>("stop");
    let stop_shapes = tracer.finish();
    let (mut inventor, mut stops) = (Inventor::new(&stop_shapes), Picked::new(&stop_shapes, "stop"));
    stops.pick_from((0..INVENTED).map(|_| Sample { then: Value::Null, value: inventor.value(&stop_shapes.0["stop"]) }));

    let mut samples = Vec::new();
    let working = hosts.iter().filter(|build| build.ending().is_none() && build.attempt().is_some());
    let working = working.min_by_key(|build| json!(build).to_string().len()).unwrap();
    for stop in stops.samples {
        let mut build = working.clone();
        build.apply(Outcome::Stopped(serde_json::from_value(stop.value).unwrap()));
        samples.push(sample(&build));
    }
    for input in invented(shapes, &INPUT) {
        for host in hosts {
            let mut build = host.clone();
            build.take(serde_json::from_value(input.value.clone()).unwrap());
            if build != *host {
                samples.push(sample(&build));
            }
        }
    }
    samples
}

/// The property tests admit neither a pick from a backlog nor work that skips its review.
fn otherwise_admitted(played: &[Sample]) -> Vec<Sample> {
    let mut samples = Vec::new();
    for Sample { value, .. } in played.iter().filter(|it| it.then["pull_request"].is_null()) {
        let (host, mut value): (Build, Value) = (serde_json::from_value(value.clone()).unwrap(), value.clone());
        match host.next() {
            Some(Step::Agent(turn)) if matches!(turn.job, Job::Shape { .. }) => {
                value["goal"] = json!(Build::to_pick(String::new(), vec![4, 5], host.options()))["goal"].take();
                value["attempt"] = Value::Null;
                samples.push(STATE.open(&value).unwrap());
                for item in [Some(4), None] {
                    let mut build: Build = serde_json::from_value(value.clone()).unwrap();
                    let result = TurnResult::Report(Report::Choice(Choice { item, reason: "reason".into() }));
                    build.apply(Outcome::Turn { work: None, result });
                    samples.push(sample(&build));
                }
            }
            Some(Step::Check(Check::Gate { tree, .. })) => {
                value["options"]["skips_review"] = json!(true);
                value["attempt"]["limits"]["reviews"] = json!(false);
                let mut build: Build = serde_json::from_value(value).unwrap();
                build.apply(Outcome::Checked(Evidence::new(tree, RecordId(1), true)));
                samples.push(sample(&build));
            }
            _ => {}
        }
    }
    samples
}

/// For each missing case, a few of the `hosts` with a random value in its place.
fn grafted(shapes: &Shapes, inventor: &mut Inventor, hosts: &[Sample], missing: &BTreeSet<String>) -> Vec<Sample> {
    let place = |case: &str| {
        let (path, state) = case.split_once(" is ").unwrap();
        // An enum may have the path of the option that holds it.
        format!("{path} {}", state.starts_with('`'))
    };
    let mut tries: HashMap<String, usize> = missing.iter().map(|case| (place(case), 4)).collect();
    let mut samples = Vec::new();
    for host in hosts {
        for spot in shapes.spots(STATE.name, &host.value) {
            let Some(left @ 1..) = tries.get_mut(&place(&spot.case)) else { continue };
            *left -= 1;
            let (mut value, graft) = (host.value.clone(), inventor.value(spot.shape));
            let (parent, key) = spot.pointer.rsplit_once('/').unwrap();
            match value.pointer_mut(parent).unwrap() {
                Value::Array(items) => items[key.parse::<usize>().unwrap()] = graft,
                fields => fields[key] = graft,
            }
            let sample = STATE.open(&value).unwrap();
            // A graft that changes the next step may have made a state that no build can be in.
            if situation(&sample.then) == situation(&host.then) || sample.then["next"]["kind"] == "notices" {
                samples.push(sample);
            }
        }
    }
    samples
}
