//! A file that still loads, and whose every function fails. A test that only imports it, or mocks it, passes on that.

use std::ops::RangeInclusive;

use agent_build_core::text::among;

use super::{Grammar, Parsed};

/// In place of a statement, before the one expression that is an arrow function's body.
const BEFORE_EXPRESSION: &str = "Date.now() ? (() => { throw new Error(); })() : ";

/// `spared` are the lines of its own tests. `None` when no function is found.
pub fn gutted(path: &str, text: &str, spared: &[RangeInclusive<u32>]) -> Option<String> {
    let grammar = Grammar::of(path)?;
    let (parsed, failure) = (Parsed::new(grammar, text), grammar.failure);
    let (mut gutted, mut copied) = (String::new(), 0);
    parsed.walk(|node| {
        let is_function = node.is_named() && among(node.kind(), grammar.functions);
        let Some(body) = is_function.then(|| node.child_by_field_name("body")).flatten() else { return true };
        let (start, line) = (parsed.bytes(body).start, body.start_position().row as u32 + 1);
        let (Some(before), Some(rest)) = (text.get(copied..start), text.get(start..)) else { return false };
        if spared.iter().any(|lines| lines.contains(&line)) {
            return false;
        }
        let indent = before.rsplit('\n').next().unwrap_or_default();
        let (opening, added) = match body.child(0).map(|first| first.kind()) {
            Some("{") if rest.starts_with('{') => ("{", format!(" {failure} ")),
            _ if node.kind() == "arrow_function" => ("", BEFORE_EXPRESSION.into()),
            _ if indent.trim().is_empty() => ("", format!("{failure}\n{indent}")),
            _ => ("", format!("{failure}; ")),
        };
        gutted.extend([before, opening, &added]);
        copied = start + opening.len();
        false
    });
    (copied > 0).then(|| gutted + &text[copied..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_function_fails_first_and_the_file_still_parses() {
        for (path, text, functions) in [
            ("a.py", "class A:\r\n    def f(self):\r\n        if x: pass\r\n\r\ndef g(): return 1\r\n", 2),
            ("a.js", "const f = (a) => a ?? 1;\nfunction g() {}\nclass A { h() { return 1; } }\n", 3),
            ("a.ts", "export const f = (a: number): number => { return a; };\n", 1),
            ("a.rs", "fn f() -> u8 { 1 }\n#[test]\nfn spared() {}\n", 1),
            ("a.go", "package a\nfunc f() int { return 1 }\n", 1),
            ("A.java", "class A { int f() { return 1; } }\n", 1),
            ("a.rb", "def f\n  1\nend\n", 1),
            ("a.c", "int f(void)\n{\n  return 1;\n}\n", 1),
        ] {
            let grammar = Grammar::of(path).unwrap();
            let gutted = gutted(path, text, if path == "a.rs" { &[2..=3] } else { &[] }).unwrap();

            let count = gutted.matches(grammar.failure).count() + gutted.matches(BEFORE_EXPRESSION).count();
            assert_eq!((count, Parsed::new(grammar, &gutted).first_error()), (functions, None), "{gutted}");
        }
        assert_eq!(gutted("a.py", "LIMIT = 1\n", &[]), None);
    }
}
