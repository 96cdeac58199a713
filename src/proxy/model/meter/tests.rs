use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::proxy::tests::answers;
use crate::proxy::tests::answers::{Wire, event};

const PROMPT_BYTES: usize = 400;
const USAGE: Usage = Usage { input: 10, output: 20, cache_read: 30, cache_write: 40 };

fn metered<'a>(wire: Wire, chunks: impl IntoIterator<Item = &'a [u8]>) -> Call {
    let endpoint = Endpoint::of(&http::Method::POST, &wire.path().parse().unwrap()).unwrap();
    let mut meter = Meter::new(endpoint, "asked".to_owned(), PROMPT_BYTES);
    chunks.into_iter().for_each(|chunk| meter.feed(chunk));
    meter.finish().0
}

fn cut<'a>(mut rest: &'a [u8], sizes: &[usize]) -> Vec<&'a [u8]> {
    let mut chunks = Vec::new();
    for size in sizes.iter().cycle() {
        if rest.is_empty() {
            break;
        }
        chunks.push(rest.split_off(..rest.len().min(*size)).unwrap());
    }
    chunks
}

fn wires() -> impl Strategy<Value = Wire> {
    prop::sample::select(Wire::ALL.to_vec())
}

fn usages() -> impl Strategy<Value = Usage> {
    (1..1_000_000u64, 0..100_000u64, 0..1_000_000u64, 0..1_000_000u64)
        .prop_map(|(input, output, cache_read, cache_write)| Usage { input, output, cache_read, cache_write })
}

fn texts() -> impl Strategy<Value = String> {
    let pieces = vec!["é", "🦀", "word ", "\n\n", "data: [DONE]", r#"{"usage":{"output_tokens":1}}"#];
    prop::collection::vec(prop::sample::select(pieces), 0..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #[test]
    fn any_chunking_of_an_answer_gives_the_providers_own_count(
        wire in wires(),
        usage in usages(),
        text in texts(),
        line_end in prop::option::of(prop::sample::select(vec!["\n", "\r\n", "\r"])),
        sizes in prop::collection::vec(1..80usize, 1..8),
    ) {
        let answer = match line_end {
            Some(line_end) => wire.events(&text, usage).concat().replace('\n', line_end),
            None => format!("\n {}", wire.whole(&text, usage)),
        };
        let expected = Call { model: answers::MODEL.to_owned(), usage, hour_writes: 0, estimated: false };
        prop_assert_eq!(metered(wire, cut(answer.as_bytes(), &sizes)), expected);
    }

    #[test]
    fn a_stream_cut_off_anywhere_is_exact_or_marked_as_an_estimate_and_never_free(
        wire in wires(),
        usage in usages(),
        text in texts(),
        end in any::<prop::sample::Index>(),
        sizes in prop::collection::vec(1..80usize, 1..8),
    ) {
        let stream = wire.events(&text, usage).concat().into_bytes();
        let seen = &stream[..end.index(stream.len())];
        let call = metered(wire, cut(seen, &sizes));
        prop_assert!(call.usage.total() > 0);
        prop_assert!(call.estimated || call.usage == usage);
        prop_assert_eq!(call, metered(wire, [seen]));
    }

    #[test]
    fn noise_is_estimated(wire in wires(), noise in prop::collection::vec(any::<u8>(), 0..300)) {
        let call = metered(wire, [noise.as_slice()]);
        prop_assert!(call.estimated && call.usage.input == 100);
    }
}

#[test]
fn a_cut_stream_keeps_the_reported_input_and_estimates_the_output_from_its_text() {
    let text = "x".repeat(200);
    let seen = |wire: Wire| metered(wire, [wire.events(&text, USAGE)[..2].concat().as_bytes()]).usage;
    assert_eq!(seen(Wire::Messages), Usage { output: 50, ..USAGE });
    assert_eq!(seen(Wire::Responses), Usage { input: 100, output: 50, ..Usage::default() });
    assert_eq!(seen(Wire::Chat), Usage { input: 100, output: 50, ..Usage::default() });
}

#[test]
fn an_answer_that_reports_all_zeros_is_estimated() {
    for wire in Wire::ALL {
        let call = metered(wire, [wire.whole("text", Usage::default()).as_bytes()]);
        assert!(call.estimated && call.usage.input == 100 && call.usage.output > 0, "{call:?}");
    }
}

#[test]
fn a_running_count_is_not_taken_for_the_final_one() {
    let chunk = event(json!({"choices": [{"delta": {}}], "usage": {"prompt_tokens": 5, "completion_tokens": 2}}));
    assert!(metered(Wire::Chat, [chunk.as_bytes()]).estimated);
    assert!(!metered(Wire::Chat, [chunk.as_bytes(), b"data: [DONE]\n\n"]).estimated);
}

#[test]
fn a_compaction_on_the_providers_side_is_counted() {
    let iterations = json!([{"input_tokens": 900, "output_tokens": 90}, {"input_tokens": 10, "output_tokens": 1}]);
    let answer = json!({"usage": {"input_tokens": 10, "output_tokens": 1, "iterations": iterations}}).to_string();
    assert_eq!(
        metered(Wire::Messages, [answer.as_bytes()]).usage,
        Usage { input: 910, output: 91, ..Usage::default() }
    );
}
