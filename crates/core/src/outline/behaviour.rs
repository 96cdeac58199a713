//! Whether a task's `verify` is something that a test could be written for first.

use crate::pattern;
use crate::text::{Pattern, single_spaced};

static CODE: Pattern = pattern!(r"`[^`]*`|[\w./-]*\w\.[A-Za-z]\w*|\S*\w/\S*");
static CLAUSE_END: Pattern = pattern!(r"[.;,\n]|\b(?:and|but|then)\b");
/// What a product does, whatever else the clause says.
static ACTS: Pattern = pattern!(
    r"\b(?:returns?|responds?|rejects?|refuses?|throws?|raises?|prints?|redirects?|displays?|renders?|sends?|emits?|",
    r"retries|accepts?|(?:when|after|if|given) (?:an?|the|it)|users? (?:can|cannot|sees?)|",
    r"(?:clicking|calling|submitting|deleting|saving))\b",
);
static STRUCTURAL: Pattern = pattern!(
    r"\b(?:exists?|compiles?|compil(?:ing|ation)|type[ -]?check\w*|lint\w*|clippy|eslint|tsc|mypy|rustfmt|prettier|",
    r"renamed|(?:is|are) (?:present|defined|declared|exported|installed|importable)|exports|no (?:new )?warnings|",
    r"no (?:type|compiler?|build|typescript) errors|documented|no (?:\w+ )?(?:references?|usages?|mentions?|regressions?)|",
    r"no (?:change in behaviou?r|behaviou?r(?:al)? changes?)|behaviou?r is unchanged|nothing (?:else )?(?:breaks|changes)|",
    r"valid (?:json|yaml|toml)|docs?|documentation|readme|changelog|docstrings?)\b|",
    r"\bbuilds?(?: (?:succeeds|passes|works|cleanly|successfully|is|without|with)\b|$)|",
    r"\b(?:tests?|suite|ci|checks?|gate)\b.*\b(?:pass(?:es|ing)?|green|succeeds?)\b|",
    r"^(?:(?:the|an?|new|old|all) )*(?:(?:\w+ )?(?:files?|folders?|director(?:y|ies)|modules?|dependenc(?:y|ies))|code)\b",
    r"(?: code)? (?:(?:is|are|was|were|has been) )?(?:created|added|moved|removed|deleted|gone|updated|formatted|listed|in place)\b|",
    r"^code (?:still )?(?:passes|succeeds|is clean|lists|contains|has|mentions)\b|^run code$",
);

/// A clause counts unless it is known to be structural or is too short to say anything.
pub fn describes_behaviour(verify: &str) -> bool {
    let prose = CODE.replace_all(verify, "code").to_lowercase();
    CLAUSE_END.split(&prose).map(single_spaced).any(|clause| {
        let clause = clause.trim_start_matches(['-', '*', ' ']);
        let words = clause.split(' ').filter(|word| !["the", "a", "an", "it", "its", "all"].contains(word)).count();
        let is_unspaced = clause.chars().filter(|c| c.len_utf8() > 2 && c.is_alphabetic()).count() > 5;
        ACTS.is_match(clause) || (words >= 3 || is_unspaced) && !STRUCTURAL.is_match(clause)
    })
}
