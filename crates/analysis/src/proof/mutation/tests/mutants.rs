use proptest::prelude::*;

use super::*;
use crate::proof::grammars::{GRAMMARS, Grammar, Parsed};
use crate::proof::mutation::mutants::Rank;

const SAMPLES: [(&str, &str); 10] = [
    (
        "a.py",
        "import os\ndef f(n: Literal[1], s):\n    \"\"\"Doc.\"\"\"\n    if n >= 50 and not s:\n        raise E('why')\n    \
         g(n, key=True)\n    s = re.compile(r'^a+')\n    return s.strip()\n",
    ),
    (
        "a.js",
        "import a from 'a';\nfunction f(n, s) {\n  if (n >= 50 && !s) {\n    throw new Error('why');\n  }\n  g(n, [1, 'a']);\n  \
         return /^a+/.test(s?.trim());\n}\n",
    ),
    ("a.ts", "type A = 'a' | 1;\nfunction f(n: A): 1 {\n  return n >= 50 ? n : m;\n}\n"),
    ("a.tsx", "const A = ({ n }) => <p>src/*.js {n >= 50}</p>;\n"),
    (
        "a.rs",
        "fn f(n: u8, s: &str) -> u8 {\n    if n >= 50 && !s.is_empty() {\n        g(\"a\");\n    }\n    if let Some(m) = h() {\n        \
         return m;\n    }\n    n.min(k)\n}\n",
    ),
    ("a.go", "package a\nfunc f(n int) int {\n\tif n >= 50 && !s {\n\t\tg(\"a\")\n\t}\n\treturn n\n}\n"),
    (
        "A.java",
        "class A {\n  int f(int n) {\n    if (n >= 50 && !s) {\n      g(n, \"a\");\n    }\n    return n;\n  }\n}\n",
    ),
    ("a.rb", "def f(n, s)\n  raise E, 'why' if n >= 50 && !s\n  g(n, 'a')\n  s.strip\nend\n"),
    ("a.c", "#include <a.h>\nint f(int n) {\n  if (n >= 50 && !s) {\n    g(\"a\");\n  }\n  return n;\n}\n"),
    ("a.cpp", "int A::f(int n) {\n  if (n >= 50) {\n    throw E(\"why\");\n  }\n  return n;\n}\n"),
];

fn versions(changed: &Changed) -> Vec<String> {
    let all = changed.sources.iter().flat_map(|source| &source.mutants);
    let rank = |rank| match rank {
        Rank::Usual => "",
        Rank::Further => " (further)",
        Rank::Spare => " (spare)",
    };
    all.map(|it| format!("{}: {}{}", it.line, it.edit.after, rank(it.rank))).collect()
}

#[test]
fn every_languages_rules_are_a_query_of_its_grammar() {
    for grammar in &GRAMMARS {
        tree_sitter::Query::new(&grammar.language(), &grammar.rules()).unwrap();
    }
}

#[test]
fn each_language_has_its_mistakes_and_all_of_them_parse() {
    let mut all = String::new();
    for (path, text) in SAMPLES {
        let changed = new_files(&[(path, text)]);
        for mutant in &changed.sources[0].mutants {
            let text = mutant.applied_to(text);
            assert_eq!(Parsed::new(Grammar::of(path).unwrap(), &text).first_error(), None, "{text}");
        }
        all += &format!("{path}\n{}\n\n", versions(&changed).join("\n"));
    }
    insta::assert_snapshot!(all);
}

#[test]
fn tests_documents_declarations_and_build_settings_are_not_mutated() {
    for path in ["src/lib.rs", "app/conf.py", "src/config.ts", "web/App.vue", "main.go"] {
        assert!(is_mutable(path), "{path}");
    }
    for path in
        ["tests/a.rs", "a.test.ts", "README.md", "types.d.ts", "vite.config.ts", ".eslintrc.js", "setup.py", "conf.py"]
    {
        assert!(!is_mutable(path), "{path}");
    }
}

#[test]
fn only_changed_lines_of_code_have_mutants() {
    let text = "def f(n):\n    # Why.\n\n    if (n > a\n        or n < b):\n        return\n";

    assert!(edit("a.py", text, [2..=3]).sources.is_empty());
    assert_eq!(versions(&edit("a.py", text, [5..=5])), ["5: or n <= b):", "5: and n < b):", "5: if (n > a):"]);
}

/// Each row is a file, and some wrong versions of its last line.
#[test]
fn the_slips_that_people_make_are_among_the_mutants() {
    let table: [(&str, &str, &[&str]); 20] = [
        ("a.py", "def f(low, high):\n    return g(low, high)", &["return g(high, low)", "return g(high, high)"]),
        ("a.py", "def f(s):\n    s = s.lstrip('ab')", &["pass", "s = s.strip('ab')", "s = s.lstrip('a')"]),
        ("a.py", "def f(a):\n    a.start = 0\n    return a.end", &["return a.start"]),
        ("a.py", "MIN_SIZE = g(MIN_SIZE)\nA = MAX_SIZE", &["A = MIN_SIZE"]),
        (
            "a.py",
            "A = 0.50 if end is None else 0xff",
            &["A = 0.49 if end is None else 0xff", "A = 0.50 if not end else 0xff"],
        ),
        ("a.py", "A = r'[0-5]{2}|ab|cd'", &["A = r'[0-6]{2}|ab|cd'", "A = r'[0-5]{3}|ab|cd'", "A = r'[0-5]{2}|ab'"]),
        (
            "a.js",
            "f = (a, b) => (a - b) * (c ?? 1)",
            &["f = (a, b) => (a - b) * (c || 1)", "f = (a, b) => a - b * (c ?? 1)", "f = (a, b) => (b - a) * (c ?? 1)"],
        ),
        ("a.js", "a = /[a-z_]+/gi", &["a = /[a-z]+/gi", "a = /[a-z_]*/gi", "a = /[a-z_]+/i"]),
        (
            "a.ts",
            "function f(a: A, b: A) {\nreturn { ...a, ...b } }",
            &["return { ...b, ...a } }", "return { ...a, ...a } }"],
        ),
        ("a.py", "try: f()\nexcept KeyError: g", &["except (): g"]),
        ("a.py", "try: f()\nexcept a.Error as e: g", &["except () as e: g"]),
        ("a.c", "#define LIMIT 10\n", &["#define LIMIT 11", "#define LIMIT 9"]),
        ("a.rs", "fn f() {\ng(a.chars().count()) }", &["g(a.len()) }"]),
        ("a.mjs", "export { a, b }", &["export { a }"]),
        (
            "a.rs",
            "fn f(a: u8, b: u8) {\ng!(a + b, '-') }",
            &["g!(a - b, '-') }", "g!(b + b, '-') }", "g!(a + b, 'X') }"],
        ),
        (
            "a.rs",
            "fn f() {\nmatch a.min(b) { 5 => c } }",
            &["match a.max(b) { 5 => c } }", "match a.min(b) { 5.. => c } }"],
        ),
        ("a.go", "package a\nfunc f(a, b T) T {\nreturn a }", &["return b }", "return *new(T) }"]),
        (
            "A.java",
            "class A { void f(int a, int b) {\nwhile (a == 2) a += b; } }",
            &["if (a == 2) a += b; } }", "while (a >= 2) a += b; } }", "while (a == 2) a = b; } }"],
        ),
        ("a.rb", "def f(a, b) b.x\n  a.first end", &["a.last end", "b.first end"]),
        (
            "a.c",
            "int f(char *a, char *b) {\nreturn strlen(a); }",
            &["return strlen(b); }", "return (strlen(a) - 1); }"],
        ),
    ];
    for (path, text, wanted) in table {
        let last = text.lines().count() as u32;
        let changed = edit(path, text, [last..=last]);
        let all: Vec<&str> = changed.sources[0].mutants.iter().map(|it| it.edit.after.as_str()).collect();
        assert!(wanted.iter().all(|it| all.contains(it)), "{wanted:?} are not all in {all:#?}");
    }
}

#[test]
fn a_default_value_and_an_assertion_have_no_mutant_that_is_the_same_program() {
    let rust = "fn f() {\n    let a = Map::default();\n    let b = 0_usize;\n}\n";

    assert_eq!(versions(&edit("a.rs", rust, [2..=3])), ["3: let b = 1_usize;"]);
    assert_eq!(versions(&edit("a.rs", "fn f() {\n    let a = Duration::ZERO;\n}\n", [2..=2])), [""; 0]);
    let counts = versions(&edit("a.js", "a = Object.keys(b).length;\n", [1..=1]));
    assert!(!counts.iter().any(|it| it.contains("values")), "{counts:?}");
    assert_eq!(versions(&edit("a.c", "void f(int a) {\n  assert(a > 0);\n}\n", [2..=2])), [""; 0]);
}

#[test]
fn a_variable_stands_only_for_another_that_is_in_reach() {
    let text = "def f(gone): pass\ndef g(a, b):\n    own = a\n    late = b\n";

    assert_eq!(versions(&edit("a.py", text, [3..=3])), ["3: own = None (spare)", "3: own = b (further)"]);
}

#[test]
fn a_private_field_is_not_exchanged_for_its_getter() {
    let text = "def f(a):\n    g(a.size, a.end)\n    return a._size\n";

    assert_eq!(versions(&edit("a.py", text, [3..=3])), ["3: return None (spare)", "3: return a.end (further)"]);
}

#[test]
fn a_module_in_a_path_is_not_exchanged_for_another() {
    let text = "use core::slice::Iter;\nimpl core::fmt::Debug for A {}\n";

    assert_eq!(versions(&edit("a.rs", text, [2..=2])), [""; 0]);
}

#[test]
fn a_line_whose_comment_alone_changed_is_not_a_changed_line() {
    let before = "A = 1  # old\nB = 2\nC = 33  # same\nD = '# old'\nE = 5  # gone\nF = '''a  # text\n".into();
    let hunks = vec![Hunk { lines: 1..=6, before }];
    let text = "A = 1  # new\nB = 2  # new\nC = 3  # same\nD = '# new'\nE = 5\nF = '''a\n'''\n";

    let changed = Changed::new(vec![Written { path: "a.py".into(), content: Some((text.into(), hunks)) }]);

    assert_eq!(changed.sources[0].code, [3, 4, 6]);
}

#[test]
fn a_long_block_that_is_only_indented_anew_is_not_changed_where_that_has_no_meaning() {
    let changed_lines = |path: &str, count: u32| {
        let block = |indent: &str| (0..count).map(|n| format!("{indent}f({n})\n")).collect::<String>();
        let hunks = vec![Hunk { lines: 1..=count + 1, before: block("") }];
        let text = format!("if (a) {{\n{}}}\n", block("  "));
        Changed::new(vec![Written { path: path.into(), content: Some((text, hunks)) }]).sources[0].code.len()
    };

    assert_eq!([changed_lines("a.js", 10), changed_lines("a.js", 9), changed_lines("a.py", 10)], [1, 10, 11]);
}

#[test]
fn in_any_other_language_each_hunk_is_undone() {
    let hunks = vec![Hunk { lines: 1..=1, before: "old\n".into() }, Hunk { lines: 3..=4, before: String::new() }];
    let text = "new\nsame\nmore\nmost";

    let changed = Changed::new(vec![Written { path: "a.lua".into(), content: Some((text.into(), hunks)) }]);

    let texts: Vec<_> = changed.sources[0].mutants.iter().map(|it| (it.line, it.applied_to(text))).collect();
    assert_eq!(texts, [(1, "old\nsame\nmore\nmost".into()), (3, "new\nsame\n".into())]);
}

#[test]
fn imports_are_undone_in_a_change_with_nothing_to_mutate_and_types_are_not() {
    let change = |files: &[(&str, &str, &str)]| {
        let file = |(path, before, text): &(&str, &str, &str)| {
            let hunks = vec![Hunk { lines: 1..=1, before: format!("{before}\n") }];
            Written { path: (*path).into(), content: Some((format!("{text}\n"), hunks)) }
        };
        versions(&Changed::new(files.iter().map(file).collect()))
    };
    let import = ("a.py", "import a", "import b");

    assert_eq!(change(&[import]), ["1: import a"]);
    assert_eq!(change(&[import, ("b.py", "A = False", "A = True")]), ["1: A = False", "1: A = None (spare)"]);
    assert_eq!(change(&[("b.py", "def f(a): pass", "def f(a: int): pass")]), [""; 0]);
    assert_eq!(change(&[("a.ts", "import a from 'a'", "import type a from 'a'")]), [""; 0]);
    assert_eq!(
        change(&[("a.rs", "#[derive(A)] struct S;", "#[derive(A, B)] struct S;")]),
        ["1: #[derive(A)] struct S;"]
    );
    assert_eq!(change(&[("a.rs", "impl A for B {}", "impl A for B<'_> {}")]), [""; 0]);
}

#[test]
fn a_docstring_is_not_code_and_a_decorator_is() {
    let text = "@property\n@cache\ndef f():\n    '''Why,\n    and how.'''\n    pass\n";
    let changed = new_files(&[("a.py", text)]);

    assert_eq!((&changed.sources[0].code[..], versions(&changed)), (&[1, 2, 3, 6][..], vec!["1: ".to_owned()]));
    assert!(edit("a.py", text, [4..=5]).sources.is_empty());
    assert_eq!(edit("a.py", &format!("{text}g(f.__doc__)\n"), [4..=5]).sources[0].code, [4, 5]);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_no_mutant() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (path, text) in SAMPLES {
        let [plain, saved] = [text, &windows(text)].map(|text| new_files(&[(path, text)]).sources.remove(0));
        let texts = |source: &Source| Vec::from_iter(source.mutants.iter().map(|it| it.applied_to(&source.text)));
        assert_eq!(texts(&saved), Vec::from_iter(texts(&plain).iter().map(|text| windows(text))), "{path}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn damaged_code_gives_mutants_that_differ_and_are_on_its_lines(
        (path, text) in prop::sample::select(&SAMPLES[..]),
        at in any::<prop::sample::Index>(),
        piece in "[(){}\"'`,é\r\n/*]{0,4}",
    ) {
        let (start, end) = text.split_at(at.index(text.len()));
        let text = [start, &piece, end].concat();
        for mutant in new_files(&[(path, &text)]).sources.iter().flat_map(|source| &source.mutants) {
            prop_assert!(mutant.applied_to(&text) != text && mutant.line as usize <= text.lines().count());
        }
    }
}

#[test]
fn a_module_in_a_path_is_not_swapped_but_a_name_before_a_slices_colons_is() {
    let rust = "fn g() { core::slice::all(); m!(Mode::A) }\nfn f() {\n    core::fmt::all(); m!(Modes::A)\n}\n";
    let python = "def g(a):\n    return a[STARTS]\ndef f(a):\n    return a[START::2]\n";

    let swapped = versions(&edit("a.rs", rust, [3..=3]));
    assert!(!swapped.iter().any(|it| it.contains("slice") || it.contains("Mode::")), "{swapped:#?}");
    assert!(versions(&edit("a.py", python, [4..=4])).contains(&"4: return a[STARTS::2] (further)".into()));
}

#[test]
fn a_blocks_probe_comes_before_all_that_could_leave_it_or_compile_it_out() {
    for (path, head, body) in [
        ("a.rs", "fn f() {\n    ", "#[cfg(x)]\n    a(1);\n    a(2);\n    a(3);\n}\n"),
        ("a.rb", "def f\n  ", "require 'x'\nrescue LoadError\n  a(1)\n  a(2)\n  a(3)\nend\n"),
        ("a.py", "\u{feff}def f():\r\n\t'é'\r\n\t", "import x\r\n\ta(1)\r\n\ta(2)\r\n\ta(3)"),
    ] {
        let changed = new_files(&[(path, &format!("{head}{body}"))]);
        let (source, grammar) = (&changed.sources[0], Grammar::of(path).unwrap());

        let probed = source.probes[0].texts(&source.text).last().unwrap();

        assert!(probed.starts_with(&format!("{head}{}", grammar.hang)) && probed.ends_with(body), "{probed}");
    }
}

#[test]
fn a_block_is_outside_the_conditional_code_that_fills_it() {
    for (path, text) in [
        ("a.c", "void f(void) {\n#ifdef X\n  a(1);\n  a(2);\n  a(3);\n#endif\n}\n"),
        ("a.rs", "fn f() {\n    #[cfg(x)]\n    a(\n        1,\n        2,\n        3,\n    );\n}\n"),
    ] {
        let changed = new_files(&[(path, text)]);

        let outermost_first = changed.sources[0].probes.iter().map(|probe| probe.shows);

        assert_eq!(Vec::from_iter(outermost_first), [Bypass::Unrun, Bypass::Uncompiled], "{path}");
    }
}
