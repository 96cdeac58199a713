//! Gherkin's keywords in the commonest languages. Every function takes text as `line::key` folds it.

use std::sync::LazyLock;

use super::line::{is_unspaced, key};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Given,
    When,
    Then,
    And,
}

/// Given, When, Then and And or But. Languages stay apart because "a" and "i" are keywords in some.
const STEPS: [[&str; 4]; 18] = [
    ["given", "when", "then", "and|but"],
    ["dado|dada|dados|dadas", "cuando", "entonces", "y|e|pero"],
    ["dado|dada|dados|dadas", "quando", "então", "e|mas"],
    ["étant donné|étant donnée|étant donnés|soit|sachant", "quand|lorsque|lorsqu", "alors", "et|mais"],
    ["angenommen|gegeben", "wenn", "dann", "und|aber"],
    ["dato|data|dati", "quando", "allora", "e|ma"],
    ["gegeven|stel", "als|wanneer", "dan", "en|maar"],
    ["givet|gitt", "när|når", "så", "och|og|men"],
    ["zakładając|mając", "jeżeli|jeśli|gdy|kiedy", "wtedy", "oraz|i|ale"],
    ["pokud|za předpokladu", "když", "pak", "a|ale"],
    ["diyelim ki", "eğer ki", "o zaman", "ve|fakat|ama"],
    ["дано|допустим|пусть", "когда|если", "тогда|то", "и|но|также"],
    ["дано|припустимо|нехай", "коли|якщо", "тоді|то", "і|та|але"],
    ["diketahui|diberikan|dengan", "ketika", "maka", "dan|tapi|tetapi"],
    ["cho|biết", "khi", "thì", "và|nhưng"],
    ["假如|假设|假設|假定|给定", "当|當", "那么|那麼|则|則", "而且|并且|並且|同时|但是"],
    ["前提", "もし", "ならば", "かつ|しかし|但し"],
    ["조건|먼저", "만일|만약", "그러면", "그리고|하지만"],
];
const SCENARIO: &str = "scenario|escenario|esquema del escenario|cenário|esquema do cenário|plan du scénario|Szenario|\
    Szenariogrundriss|scenariusz|scénář|senaryo|skenario|сценарий|сценарій|kịch bản|场景|場景|シナリオ|시나리오";
const BACKGROUND: &str = "background|antecedentes|contexto|contexte|Grundlage|Hintergrund|contesto|achtergrond|\
    założenia|предыстория|контекст|背景|배경";
const FEATURE: &str = "feature|rule|característica|funcionalidade|fonctionnalité|Funktionalität|funzionalità|\
    functionaliteit|właściwość|функция|функционал|функциональность|功能|機能|기능";
const EXAMPLES: &str = "examples|ejemplos|exemplos|exemples|Beispiele|esempi|voorbeelden|przykłady|примеры|例子|例|예";

pub(super) struct Dialect(Vec<(Role, String)>);

pub(super) static DIALECTS: LazyLock<[Dialect; STEPS.len()]> = LazyLock::new(|| {
    STEPS.map(|lists| {
        let roles = [Role::Given, Role::When, Role::Then, Role::And].into_iter().zip(lists);
        Dialect(roles.flat_map(|(role, list)| keys(list).into_iter().map(move |word| (role, word))).collect())
    })
});
static TITLES: LazyLock<[Vec<String>; 4]> = LazyLock::new(|| [SCENARIO, BACKGROUND, FEATURE, EXAMPLES].map(keys));

impl Dialect {
    /// The role of the step that `line` is, and what follows its keyword.
    pub fn step<'a>(&self, line: &'a str) -> Option<(Role, &'a str)> {
        self.0.iter().find_map(|(role, word)| Some((*role, after(line, word)?)))
    }

    pub fn has_then(&self, line: &str) -> bool {
        let mut words = self.0.iter().filter(|(role, _)| *role == Role::Then);
        words.any(|(_, word)| {
            line.contains(&if word.starts_with(is_unspaced) { word.clone() } else { format!(" {word} ") })
        })
    }
}

/// Whether `line` is a step in any language. A foreign And must stand alone, or "A note" would be one.
pub(super) fn starts_step(line: &str) -> bool {
    let steps = DIALECTS.iter().filter_map(|dialect| dialect.step(line));
    after(line, "and").is_some() || steps.into_iter().any(|(role, rest)| role != Role::And || rest.is_empty())
}

/// The role of a word that is only a keyword, such as a table's header.
pub(super) fn keyword(word: &str) -> Option<Role> {
    DIALECTS.iter().filter_map(|dialect| dialect.step(word)).find(|(_, rest)| rest.is_empty()).map(|(role, _)| role)
}

pub(super) fn is_scenario_title(line: &str) -> bool {
    let line = line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
    TITLES[0].iter().any(|word| after(line, word).is_some())
}

pub(super) fn is_background(line: &str) -> bool {
    TITLES[1].iter().any(|word| after(line, word).is_some())
}

pub(super) fn is_feature(line: &str) -> bool {
    TITLES[2].iter().any(|word| after(line, word).is_some())
}

pub(super) fn is_examples(line: &str) -> bool {
    TITLES[3].iter().any(|word| line == word)
}

fn keys(list: &str) -> Vec<String> {
    list.split('|').map(key).collect()
}

fn after<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    let rest = line.strip_prefix(word)?;
    (rest.is_empty() || rest.starts_with(' ') || word.starts_with(is_unspaced)).then(|| rest.trim_start())
}
