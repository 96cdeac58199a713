//! Recognises credentials in a diff, and removes them from text that we store or post.

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use agent_build_core::text::regex;
use hmac::digest::CtOutput;
use regex::Regex;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};

const REDACTED: &str = "[redacted]";
/// A shorter secret would also match ordinary words.
const MIN_SECRET_CHARS: usize = 8;
/// How often JSON held in a JSON string is unpacked. Deeper down it is redacted as plain text.
const MAX_JSON_NESTING: usize = 4;

const PRIVATE_KEY: &str = "a private key";
const KEY_CUE: &str = "-----BEGIN ";
const KEY_LABEL: &str = "[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----";

/// The kind, text that every match holds, and the pattern, whose last group is the part that should look random.
const TOKEN_SHAPES: &[(&str, &str, &str)] = &[
    ("a GitHub token", "ghs_", r"ghs_([0-9]+_eyJ[\w.-]{60,})"),
    ("a GitHub token", "gh", r"gh[pousr]_([A-Za-z0-9]{36,})"),
    ("a GitHub token", "github_pat_", r"github_pat_([A-Za-z0-9]{22}_[A-Za-z0-9]{59,})"),
    ("a GitLab token", "glpat-", r"glpat-([\w-]{20,})"),
    ("an AWS access key", "IA", r"(?:AKIA|ASIA)([A-Z2-7]{16})\b"),
    ("an Anthropic key", "sk-ant-", r"sk-ant-[a-z]{3,5}[0-9]{2}-([\w-]{80,})"),
    ("an OpenAI key", "sk-", r"sk-(?:proj|svcacct|admin)-([\w-]{80,})"),
    ("an OpenAI key", "T3BlbkFJ", r"sk-([\w-]{20,80}T3BlbkFJ[\w-]{20,})"),
    ("a Slack token", "xox", r"xox[abpr]-(?:[0-9]{8,14}-){2,3}([A-Za-z0-9]{24,})"),
    ("a Slack webhook", "hooks.", r"hooks\.slack\.com/services/T[A-Z0-9]{8,12}/B[A-Z0-9]{8,12}/([A-Za-z0-9]{24,})"),
    ("a Stripe live key", "k_live_", r"[sr]k_live_([A-Za-z0-9]{24,})"),
    ("a Google API key", "AIza", r"AIza(Sy[\w-]{33})"),
    ("a Google client secret", "GOCSPX-", r"GOCSPX-([\w-]{28})"),
    ("an npm token", "npm_", r"npm_([A-Za-z0-9]{36})\b"),
    ("a PyPI token", "pypi-", r"pypi-AgEIcHlwaS5vcmc([\w-]{50,})"),
    ("a Hugging Face token", "hf_", r"hf_([A-Za-z]{34})\b"),
];

/// In lower case: words of placeholders, then the starts of values in GitHub's, Stripe's and Google's manuals.
#[rustfmt::skip]
const NOT_REAL: &[&str] = &[
    "example", "sample", "placeholder", "dummy", "fake", "test", "your", "secret", "token", "redacted", "xxxx",
    "16c7e42f292c", "1b4a2e778383", "4ec39hqlyjwd", "sydagmwka4js",
];

/// Patterns are ASCII, so that `\w` and `\b` mean what they do in a token.
fn ascii_regex(source: &str) -> Regex {
    regex(&source.replace(r"[\w", "[A-Za-z0-9_").replace(r"\b", r"(?-u:\b)"))
}

/// The shapes of token that `text` could hold. Most text holds none, so each is compiled only when it is needed.
fn possible_tokens(text: &str) -> impl Iterator<Item = (&'static str, &'static Regex)> {
    static COMPILED: [OnceLock<Regex>; TOKEN_SHAPES.len()] = [const { OnceLock::new() }; TOKEN_SHAPES.len()];
    // A token starts a word or follows an escape (`\n`, `%3A`, a colour); in the middle of base64 data it is chance.
    let start = r"(?:^|[^A-Za-z0-9+]|\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]{0,20}m)";
    let cued = TOKEN_SHAPES.iter().zip(&COMPILED).filter(|((_, cue, _), _)| text.contains(cue));
    cued.map(move |(&(kind, _, shape), slot)| (kind, slot.get_or_init(|| ascii_regex(&format!("{start}({shape})")))))
}

/// A header that opens a block. Code that only names one goes on with a closing quote.
static KEY_OPENING: LazyLock<Regex> =
    LazyLock::new(|| ascii_regex(&format!(r#"(?:^\+?|["'`=:])\s*-----BEGIN {KEY_LABEL}(?:\\n\\?)?\s*$"#)));
static KEY_ON_ONE_LINE: LazyLock<Regex> =
    LazyLock::new(|| ascii_regex(&format!(r"-----BEGIN {KEY_LABEL}(?:\s|\\+[nr])*([A-Za-z0-9+/]{{60,}})")));
/// Up to the footer or, in text that was cut before it, as far as the data goes.
static KEY_BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    let data = r"(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]{16,})*";
    ascii_regex(&format!(r"-----BEGIN {KEY_LABEL}(?:(?:-?[^-])*-{{5,6}}END {KEY_LABEL}|{data})"))
});
static URL_PASSWORD: LazyLock<Regex> = LazyLock::new(|| ascii_regex(r#"://[^\s/:"\\?#]*:([^\s/"\\?#]+)@"#));
static JSON_STRING: LazyLock<Regex> = LazyLock::new(|| ascii_regex(r#""(?:[^"\\]|\\.)*""#));

/// The kind of credential in one added line. A hit blocks a build, so examples and placeholders do not count.
pub fn find(line: &str) -> Option<&'static str> {
    let holds_real = |shape: &Regex| {
        shape.captures_iter(line).any(|found| found.iter().last().flatten().is_some_and(|it| looks_real(it.as_str())))
    };
    if line.contains(KEY_CUE) && (KEY_OPENING.is_match(line) || holds_real(&KEY_ON_ONE_LINE)) {
        return Some(PRIVATE_KEY);
    }
    possible_tokens(line).find(|(_, shape)| holds_real(shape)).map(|(kind, _)| kind)
}

/// For short text that is kept for long and can be done without, so that a false alarm costs little. It has been redacted.
pub fn might_be_in(text: &str) -> bool {
    // The value comes straight after its name, or after a few words such as "for staging is".
    static NAMED: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let name = r"(?:passw(?:or)?d|passphrase|[_-]pass\b|secret|token|api[_ -]?key|credential)[\w-]*";
        let value = r#"([\s*=>:]+["'`]?)([^\s"'`$<{=>][^\s"'`]{7,})"#;
        ["", r"(?:\s+\S+){0,3}?\s+(?:is|to)"]
            .map(|between| ascii_regex(&format!(r#"(?i){name}["'`]?{between}{value}"#)))
    });
    static VARIABLE_OR_FILE: LazyLock<Regex> =
        LazyLock::new(|| ascii_regex(r"^(?:[A-Z]+(?:_[A-Z]+)+|(?:[\w.-]+/)+[\w.-]+\.[a-z]+)$"));
    let is_mixed = |word: &str| word.contains(char::is_alphabetic) && word.contains(|c: char| c.is_ascii_digit());
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    // What was taken for a value may be the next name, as in "secret password is".
    let mut named = NAMED.iter().flat_map(|shape| {
        std::iter::successors(shape.captures(text), |last| shape.captures_at(text, last.get(2)?.start()))
    });
    let is_quoted =
        |found: &regex::Captures| found[1].contains(['"', '\'', '`']) && !VARIABLE_OR_FILE.is_match(&found[2]);
    text.contains(REDACTED)
        || text.lines().any(|line| find(line).is_some())
        || URL_PASSWORD.is_match(text)
        || named.any(|found| found[1].contains(['=', ':']) || is_quoted(&found) || is_mixed(&found[2]))
        || words.any(|word| word.len() >= 28 && is_mixed(word))
}

/// Removes what only looks like a credential, for text that is known to hold none of the operator's secrets.
pub fn redact_shapes(text: &str) -> String {
    Redactor::new([]).redact(text)
}

pub fn equal_in_constant_time(left: &str, right: &str) -> bool {
    CtOutput::<Sha256>::new(Sha256::digest(left)) == CtOutput::new(Sha256::digest(right))
}

fn looks_real(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let counts_up = |run: &[u8]| run.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == 1);
    let mut alphabet = value.as_bytes().to_vec();
    alphabet.sort_unstable();
    alphabet.dedup();
    alphabet.len() >= 8
        && value.contains(|c: char| !c.is_ascii_lowercase() && c != '-' && c != '_')
        && !lower.as_bytes().windows(8).any(counts_up)
        && !NOT_REAL.iter().any(|word| lower.contains(word))
}

/// Removes the operator's secrets, passwords in URLs and anything shaped like a credential, real or not.
#[derive(Clone)]
pub struct Redactor {
    known: Arc<[String]>,
}

impl Redactor {
    pub fn new(known: impl IntoIterator<Item = String>) -> Self {
        let mut forms = Vec::new();
        for secret in known {
            // A PEM's header and footer are the same for everyone.
            let lines = secret.lines().filter(|line| !line.starts_with("-----"));
            for part in lines.chain([secret.as_str()]).map(str::trim) {
                if part.chars().count() >= MIN_SECRET_CHARS {
                    let quoted = json_string(part);
                    forms.extend([part.to_owned(), quoted[1..quoted.len() - 1].to_owned()]);
                }
            }
        }
        forms.sort_unstable();
        forms.dedup();
        Self { known: forms.into() }
    }

    /// Whether `text` holds one of the operator's own secrets, as against something that only looks like one.
    pub fn knows_secret_in(&self, text: &str) -> bool {
        self.known.iter().any(|secret| text.contains(secret))
    }

    /// JSON and JSON lines stay valid: only what their strings hold is replaced.
    pub fn redact(&self, text: &str) -> String {
        self.redact_nested(text, MAX_JSON_NESTING)
    }

    fn redact_nested(&self, text: &str, nesting: usize) -> String {
        if nesting == 0 || !is_json(text) || self.known.iter().any(|secret| secret == text.trim()) {
            return self.redact_plain(text);
        }
        let redact_string = |found: &regex::Captures| {
            let literal = &found[0];
            // Half a surrogate pair is valid JSON but no Rust string, so such a string is read as it is written.
            let value = serde_json::from_str(literal).unwrap_or_else(|_| literal[1..literal.len() - 1].to_owned());
            let redacted = self.redact_nested(&value, nesting - 1);
            if redacted == value { literal.to_owned() } else { json_string(&redacted) }
        };
        JSON_STRING.replace_all(text, redact_string).into_owned()
    }

    fn redact_plain(&self, text: &str) -> String {
        let mut spans: Vec<Range<usize>> = Vec::new();
        if text.contains(KEY_CUE) {
            spans.extend(KEY_BLOCK.find_iter(text).map(|block| block.range()));
        }
        for secret in self.known.iter() {
            spans.extend(text.match_indices(secret).map(|(at, _)| at..at + secret.len()));
        }
        for shape in possible_tokens(text).map(|(_, shape)| shape).chain(text.contains('@').then(|| &*URL_PASSWORD)) {
            spans.extend(shape.captures_iter(text).filter_map(|found| found.get(1)).map(|secret| secret.range()));
        }
        spans.sort_unstable_by_key(|span| span.start);

        let mut redacted = String::with_capacity(text.len());
        let mut done = 0;
        for span in spans {
            if span.start >= done {
                redacted.push_str(&text[done..span.start]);
                redacted.push_str(REDACTED);
            }
            done = done.max(span.end);
        }
        redacted + &text[done..]
    }
}

/// Whether `text` is a series of JSON values. A bare number is not taken for one, since it may be a secret.
fn is_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '[', '"'])
        && text.trim_end().ends_with(['}', ']', '"'])
        && serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().all(|value| value.is_ok())
}

fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn noise(length: usize) -> String {
        "qZ7mK2vRb5NwJ4hTc3Lp6".chars().cycle().take(length).collect()
    }

    fn armour(word: &str) -> String {
        format!("-----{word} RSA PRIVATE KEY-----")
    }

    fn pem() -> String {
        format!("{}\n{}\nAb==\n{}", armour("BEGIN"), noise(64), armour("END"))
    }

    #[test]
    fn each_kind_of_token_is_named_and_redacted() {
        for (token, kind) in [
            (format!("ghp_{}", noise(36)), "a GitHub token"),
            (format!("ghs_12_eyJ{0}.{0}-{0}", noise(170)), "a GitHub token"),
            (format!("github_pat_{}_{}", noise(22), noise(59)), "a GitHub token"),
            (format!("glpat-{}", noise(20)), "a GitLab token"),
            (format!("AKIA{}", noise(16).to_uppercase()), "an AWS access key"),
            (format!("ASIA{}", noise(16).to_uppercase()), "an AWS access key"),
            (format!("gho_{}", noise(36)), "a GitHub token"),
            (format!("rk_live_{}", noise(24)), "a Stripe live key"),
            (format!("sk-ant-api03-{}", noise(95)), "an Anthropic key"),
            (format!("sk-proj-{}", noise(150)), "an OpenAI key"),
            (format!("sk-{0}T3BlbkFJ{0}", noise(20)), "an OpenAI key"),
            (format!("xoxb-{0}-{0}-{1}", 40_417_395_211_u64, noise(24)), "a Slack token"),
            (format!("hooks.slack.com/services/T{0}/B{0}/{1}", "04KQ7ZM2", noise(24)), "a Slack webhook"),
            (format!("sk_live_{}", noise(24)), "a Stripe live key"),
            (format!("AIzaSy{}", noise(33)), "a Google API key"),
            (format!("GOCSPX-{}", noise(28)), "a Google client secret"),
            (format!("npm_{}", noise(36)), "an npm token"),
            (format!("pypi-AgEIcHlwaS5vcmc{}", noise(70)), "a PyPI token"),
            (format!("hf_{}", noise(34).replace(char::is_numeric, "e")), "a Hugging Face token"),
        ] {
            for place in ["%", "key = \"%\";", "log\\n% é", "\x1b[1m%\x1b[0m"] {
                let line = place.replace('%', &token);
                assert_eq!(find(&line), Some(kind), "{line}");
                assert_eq!(Redactor::new([]).redact(&line), place.replace('%', REDACTED));
            }
        }
    }

    #[test]
    fn examples_placeholders_and_lookalikes_are_not_findings() {
        for line in [
            format!("AKIA{}", "IOSFODNN7EXAMPLE"),
            format!("ghp_{}", "x".repeat(36)),
            format!("ghp_{}", "ab12".repeat(9)),
            format!("ghp_{}{}", "abcdefghijklmnopqrstuvwxyz", "0123456789"),
            format!("ghs_16C7e42F292c{}", noise(24)),
            format!("sk-ant-api03-YOUR_KEY_{}", noise(90)),
            format!("glpat-{}", "goes-in-this-variable-here"),
            format!("sk_test_{}", noise(24)),
            format!("{}AIzaSy{}", noise(9), noise(60)),
            format!("if pem.starts_with(\"{}\") {{", armour("BEGIN")),
            format!("key: \"{}\\n...\\n{}\"", armour("BEGIN"), armour("END")),
            format!("The file starts with {}", armour("BEGIN")),
            "-----BEGIN PUBLIC KEY-----".to_owned(),
            "DATABASE_URL=postgres://app:app@localhost/test".to_owned(),
        ] {
            assert_eq!(find(&line), None, "{line}");
        }
    }

    #[test]
    fn a_private_key_is_found_in_a_file_or_a_string() {
        for line in [armour("BEGIN"), format!("KEY = \"\"\"{}\r", armour("BEGIN")), json!({"key": pem()}).to_string()] {
            assert_eq!(find(&line), Some(PRIVATE_KEY), "{line}");
        }
    }

    #[test]
    fn a_name_before_another_does_not_hide_its_value() {
        assert!(might_be_in("The secret password is hunter2abc"));
        assert!(might_be_in("Use these credentials\npassword: hunter2abc"));
        assert!(!might_be_in("The secret password is somewhere else"));
    }

    #[test]
    fn key_blocks_known_secrets_and_url_passwords_are_redacted() {
        let known = ["short", "overlap-one\n", "one-and-two", "quote\"inside", &pem().replace('q', "s")];
        let redactor = Redactor::new(known.map(str::to_owned));
        for (text, redacted) in [
            (format!("a\n{}\nb", pem()), "a\n[redacted]\nb"),
            (format!("{}\n{}\nwas cut", armour("BEGIN"), noise(64)), "[redacted]\nwas cut"),
            (format!("line {}", noise(64).replace('q', "s")), "line [redacted]"),
            ("short overlap-one-and-two".to_owned(), "short [redacted]"),
            (r#"sent {"a":"quote\"inside"}"#.to_owned(), r#"sent {"a":"[redacted]"}"#),
            ("postgres://app:p@ss@db:5432/x".to_owned(), "postgres://app:[redacted]@db:5432/x"),
            ("http://localhost:80/a@b ssh://git@host".to_owned(), "http://localhost:80/a@b ssh://git@host"),
        ] {
            assert_eq!(redactor.redact(&text), redacted);
        }
    }

    #[test]
    fn json_lines_keep_their_layout() {
        let redactor = Redactor::new(["nightingale".to_owned()]);
        let lines = "{\"a\": \"\\nightingale\"}\n[1, \"\\u006eightingale\"]\n";
        assert_eq!(redactor.redact(lines), "{\"a\": \"\\nightingale\"}\n[1, \"[redacted]\"]\n");
    }

    proptest! {
        #[test]
        fn redacted_json_keeps_its_shape_and_loses_the_secret(
            secret in r#"[n1"\\,:]{8,10}"#,
            around in r#"[n1"\\,:@\n]{0,8}"#,
        ) {
            let value = json!([
                format!("{around}{secret}{around}"), armour("BEGIN"), 11_111_111_111_u64, armour("END"),
                "http://a:b", "c@d", pem(),
            ]);
            let redacted = Redactor::new([secret.clone()]).redact(&value.to_string());
            let values: Vec<Value> = serde_json::from_str(&redacted).unwrap();
            prop_assert!(!values[0].as_str().unwrap().contains(&secret));
            prop_assert_eq!(&values[2..6], &value.as_array().unwrap()[2..6]);
            prop_assert_eq!(&values[6], REDACTED);
        }
    }
}
