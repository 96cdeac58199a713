//! The `${{ }}` expressions of workflows, as far as a pull request on Linux decides them.
//!
//! No text of an event and no secret is ever known here, so none can reach a command.

use std::collections::BTreeMap;
use std::iter::Peekable;

use agent_build_core::pattern;
use agent_build_core::text::Pattern;

const MAX_BYTES: usize = 1000;

static EMBEDDED: Pattern = pattern!(r"(?s)\$\{\{(.*?)\}\}");
static TOKEN: Pattern = pattern!(r"'(?:[^']|'')*'|[\w.*-]+|[=!<>]=|&&|\|\||\S");

/// The values of `matrix.*`, `env.*`, `inputs.*` and a few of `github.*`, under their names in lower case.
#[derive(Clone)]
pub struct Context(BTreeMap<String, String>);

/// `None` is a value that only a real run knows.
type Evaluated = Option<String>;

impl Context {
    pub fn of_pull_request() -> Self {
        Self::of_event("pull_request", "refs/pull/", "0/merge")
    }

    pub fn of_push() -> Self {
        Self::of_event("push", "refs/heads/", "agent/0")
    }

    fn of_event(event: &str, namespace: &str, ref_name: &str) -> Self {
        let values =
            [("event_name", event.into()), ("ref", [namespace, ref_name].concat()), ("ref_name", ref_name.into())];
        Self(values.map(|(name, value)| (format!("github.{name}"), value)).into())
    }

    pub fn set(&mut self, scope: &str, name: &str, value: String) {
        self.0.insert(format!("{scope}.{name}").to_lowercase(), value);
    }

    /// `text` with its expressions filled in.
    pub fn fill(&self, text: &str) -> Evaluated {
        let (mut filled, mut end) = (String::new(), 0);
        for found in EMBEDDED.captures_iter(text) {
            filled += &text[end..found.get_match().start()];
            filled += &self.evaluate(&found[1])?;
            end = found.get_match().end();
        }
        // A value that is made of others could otherwise double with each variable.
        Some(filled + &text[end..]).filter(|filled| filled.len() <= text.len() + MAX_BYTES)
    }

    /// [`Self::fill`], with `unknown` for each expression that only a real run knows.
    pub fn fill_or(&self, text: &str, unknown: &str) -> String {
        let value = |found: &regex::Captures| self.fill(&found[0]).filter(|value| !value.contains("${{"));
        EMBEDDED.replace_all(text, |found: &regex::Captures| value(found).unwrap_or_else(|| unknown.into())).into()
    }

    /// Whether an `if` holds, where that is known.
    pub fn holds(&self, condition: &str) -> Option<bool> {
        self.evaluate(&EMBEDDED.replace(condition, "$1")).as_deref().map(is_true)
    }

    fn evaluate(&self, expression: &str) -> Evaluated {
        if expression.len() > MAX_BYTES {
            return None;
        }
        let mut reader = Reader { context: self, tokens: TOKEN.find_iter(expression).map(|it| it.as_str()).peekable() };
        let value = reader.either();
        reader.tokens.next().map_or(value, |_| None)
    }

    fn value_of(&self, name: &str) -> Evaluated {
        let name = name.to_lowercase();
        let fixed = match name.as_str() {
            "runner.os" => self.0.get(&name).map_or("Linux", String::as_str),
            "null" => "",
            "true" | "false" => &name,
            number if number.parse::<f64>().is_ok() => number,
            _ => return self.0.get(&name).cloned().or_else(|| name.starts_with("matrix.").then(String::new)),
        };
        Some(fixed.into())
    }
}

fn is_true(value: &str) -> bool {
    !matches!(value, "" | "false" | "0")
}

struct Reader<'a, Tokens: Iterator<Item = &'a str>> {
    context: &'a Context,
    tokens: Peekable<Tokens>,
}

impl<'a, Tokens: Iterator<Item = &'a str>> Reader<'a, Tokens> {
    fn takes(&mut self, token: &str) -> bool {
        self.tokens.next_if(|next| *next == token).is_some()
    }

    fn either(&mut self) -> Evaluated {
        let mut value = self.both();
        while self.takes("||") {
            let other = self.both();
            value = value.and_then(|value| if is_true(&value) { Some(value) } else { other });
        }
        value
    }

    fn both(&mut self) -> Evaluated {
        let mut value = self.comparison();
        while self.takes("&&") {
            value = match (value, self.comparison()) {
                (Some(value), _) if !is_true(&value) => Some(value),
                (None, Some(other)) if is_true(&other) => None,
                (_, other) => other,
            };
        }
        value
    }

    fn comparison(&mut self) -> Evaluated {
        let left = self.operand();
        let Some(sign) = self.tokens.next_if(|next| ["==", "!=", "<", "<=", ">", ">="].contains(next)) else {
            return left;
        };
        let (left, right) = left.zip(self.operand())?;
        let order = match (left.parse::<f64>(), right.parse::<f64>()) {
            (Ok(left), Ok(right)) if !matches!(sign, "==" | "!=") => left.total_cmp(&right),
            _ => left.to_lowercase().cmp(&right.to_lowercase()),
        };
        let holds = match sign {
            "==" => order.is_eq(),
            "!=" => order.is_ne(),
            "<" => order.is_lt(),
            "<=" => order.is_le(),
            ">" => order.is_gt(),
            _ => order.is_ge(),
        };
        Some(holds.to_string())
    }

    fn operand(&mut self) -> Evaluated {
        match self.tokens.next()? {
            "!" => self.operand().map(|value| (!is_true(&value)).to_string()),
            "(" => {
                let value = self.either();
                if self.takes(")") { value } else { None }
            }
            text if text.starts_with('\'') => Some(text.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'")),
            name if self.takes("(") => {
                let mut arguments = Vec::new();
                while self.tokens.peek().is_some() && !self.takes(")") {
                    arguments.push(self.either());
                    self.takes(",");
                }
                call(&name.to_lowercase(), &arguments.into_iter().collect::<Option<Vec<_>>>()?)
            }
            name => self.context.value_of(name),
        }
    }
}

fn call(function: &str, arguments: &[String]) -> Evaluated {
    let holds = match (function, arguments) {
        ("success" | "always", []) => true,
        ("failure" | "cancelled", []) => false,
        ("contains", [text, part]) => text.to_lowercase().contains(&part.to_lowercase()),
        ("startswith", [text, part]) => text.to_lowercase().starts_with(&part.to_lowercase()),
        ("endswith", [text, part]) => text.to_lowercase().ends_with(&part.to_lowercase()),
        ("format", [template, values @ ..]) => {
            let fill = |text: String, (index, value): (usize, &String)| {
                Some(text.replace(&format!("{{{index}}}"), value)).filter(|text| text.len() <= MAX_BYTES)
            };
            return values.iter().enumerate().try_fold(template.clone(), fill);
        }
        _ => return None,
    };
    Some(holds.to_string())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn context() -> Context {
        let mut context = Context::of_pull_request();
        context.set("matrix", "Node", "18".into());
        context.set("matrix", "os", "ubuntu-latest".into());
        context
    }

    #[test]
    fn a_condition_is_true_false_or_unknown() {
        for (condition, expected) in [
            ("matrix.node >= 9 && startsWith(matrix.os, 'Ubuntu')", Some(true)),
            ("${{ !(runner.os == 'Linux') }}", Some(false)),
            ("startsWith(github.ref, 'refs/tags/')", Some(false)),
            ("github.actor == 'bot' && github.event_name != 'pull_request'", Some(false)),
            ("matrix.coverage", Some(false)),
            ("!contains(github.event.head_commit.message, 'skip')", None),
        ] {
            assert_eq!(context().holds(condition), expected, "{condition}");
        }
    }

    #[test]
    fn only_known_values_are_filled_in() {
        let filled = context().fill("tox -e ${{ matrix.tox || format('n{0}', matrix.node) }} -q");
        assert_eq!(filled.as_deref(), Some("tox -e n18 -q"));
        for name in ["secrets.TOKEN", "github.event.pull_request.title", "github.head_ref", "steps.a.outputs.b"] {
            assert_eq!(context().fill(&format!("npm test -- ${{{{ {name} }}}}")), None, "{name}");
        }
    }

    proptest! {
        #[test]
        fn no_expression_gives_away_a_secret_or_fails(before in r"[(!'a,)|&= é]{0,8}", after in r"[(!'a,)|&= é]{0,8}") {
            let filled = context().fill(&format!("${{{{ secrets.KEY == {before}{after} }}}}"));
            prop_assert!(filled.is_none_or(|text| !text.contains("KEY")));
        }
    }
}
