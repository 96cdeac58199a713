//! Items that state no criterion: a template's stubs, a form's pledges and notes.

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

use super::dialect;
use super::line::key;

/// Whether `text` is empty, a placeholder, or a template's instruction.
pub(super) fn is_filler(text: &str) -> bool {
    static PLACEHOLDER: Pattern = pattern!(r"\[[^\[\]]*\]|<[^<>]*>|\{[^{}]*\}|^\([^()]*\)$");
    static STUB_WORD: Pattern = pattern!(
        r"^(?:[0-9]+|[a-z]|x+|(?:criteri(?:on|a|o|os)|criteres?|kriterium|критерии|requirements?|requisito|conditions?|",
        r"item|outcome|result|action|context|precondition|event|scenario|ac|验收标准|标准|条件|基準)[0-9a-z]?|acceptance|",
        r"first|second|third|another|other|some|more|one|two|three|expected|initial|specific|testable|measurable|title|",
        r"name|tbd|tba|tbc|todo|wip|na|none|etc|placeholder|foo|bar|baz|pendiente|待定|待补充|未定|なし|无)$",
    );
    static STUB_PHRASE: Pattern = pattern!(
        r"^(?:no response|not applicable|to do|coming soon|(?:por|a) definir|task [0-9]+|step [0-9]+|see #?[0-9]+)$|",
        r"^(?:tb[dac]|lorem ipsum|e g|to be (?:determined|defined|decided|confirmed|added|written|discussed))\b|",
        r"^(?:todo )?(?:please )?(?:add|list|describe|define|write|insert|enter|fill|replace|your|what)\b.*",
        r"\b(?:criteri(?:a|on)(?: here)?|(?:goes|go|in|conditions|requirements|this) here|(?:considered|to be) (?:done|complete))$|",
        r"^fill (?:this |me )?in\b(?: later)?$|^see (?:the )?(?:parent|epic|above|description)\b",
    );
    let whole = key(text);
    let is_stub_word = |word: &str| STUB_WORD.is_match(word) || dialect::keyword(word).is_some();
    // Code is specific, however short.
    let words = if text.contains('`') { whole.clone() } else { key(&PLACEHOLDER.replace_all(text, " ")) };
    STUB_PHRASE.is_match(&whole) || words.is_empty() || !text.contains(['`', '=']) && words.split(' ').all(is_stub_word)
}

/// Whether a criterion still has a blank that its writer was meant to fill in. `<name>` or `[id]` alone is more often a
/// variable of the product, so only the words that templates use count.
pub(super) fn has_placeholder(text: &str) -> bool {
    static LITERAL: Pattern = pattern!(r#"`[^`]*`|"[^"]*"|“[^”]*”"#);
    static BLANK: Pattern =
        pattern!(r"^(?i:todo:)|\bTB[DC]\b|<…>|(?:^|\s)(?:_{3,}|\?{3,})(?:[\s.,%]|$)|\bX{1,3} ?(?:%|ms\b|seconds\b)");
    static BRACKETED: Pattern = pattern!(r"(?:^|[\s(])(?:\[([^\[\]]+)\]|<([^<>=]+)>|\{\{?([^{}:]+)\})");
    static ASKS_FOR_WORDS: Pattern = pattern!(
        r"^(?:insert|describe|specify|fill in|your|some|expected|desired|specific|type of|name of|e g) |",
        r"\b(?:[a-z]{3,} [a-z]+ here|goes here|placeholder)$|^(?:(?:the|a|an|new|user|feature|component) )?",
        r"(?:feature|component|action|outcome|result|behaviou?r|condition|context|benefit|goal|persona|role|",
        r"criteri(?:on|a)|requirement|metric|functionality|something|todo)(?: name| [0-9]+)?$",
    );
    // In a scenario's outline, the table of examples fills them in.
    if text.contains(" | ") {
        return false;
    }
    let prose = LITERAL.replace_all(text, " ");
    let asks_for_words = |found: regex::Captures| {
        found.iter().skip(1).flatten().any(|inside| ASKS_FOR_WORDS.is_match(&key(inside.as_str())))
    };
    BLANK.is_match(&prose) || BRACKETED.captures_iter(&prose).any(asks_for_words)
}

/// What an issue form has its writer promise. Takes text as `line::key` folds it.
pub(super) fn is_pledge(key: &str) -> bool {
    static PLEDGE: Pattern = pattern!(
        r"^i (?:have |ve |am |m |would be |d be )?(?:already )?(?:(?:searched|checked|read|reviewed)\b.*",
        r"\b(?:existing|duplicates?|similar|contributing|contribution|guidelines|code of conduct)\b|",
        r"(?:agree|accept)\b.*\b(?:code of conduct|community|guidelines)\b|",
        r"(?:willing|happy|interested|would like|d like)\b.*\b(?:pr|pull request|patch|contribute|work on this)\b)",
    );
    PLEDGE.is_match(key)
}

pub(super) fn is_note(text: &str) -> bool {
    static NOTE: Pattern = pattern!(r"(?i)^\W{0,4}(?:note|n\.?b\.?|hint|out of scope|non-goal)\s?:\s*\S");
    NOTE.is_match(text)
}
