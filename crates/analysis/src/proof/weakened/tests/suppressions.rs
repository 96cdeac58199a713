use super::Kind::Suppression;
use super::*;

#[test]
fn a_suppression_for_one_line_of_a_test_a_lines_length_or_a_branch_that_nobody_measures_does_not_count() {
    let (test, code) = (("test_a.py", "import a\n"), ("a.py", "import a\n"));
    let rust = ("a.rs", "fn f() {}\n#[cfg(test)]\nmod tests {\n    fn g() {}\n}\n");
    check(
        &[
            (test, "a\n", "a  # type: ignore[misc]\n"),
            (code, "a\n", "a  # noqa: E501\n"),
            (test, "import", "# ruff: noqa: B018\nimport"),
            (("setup.py", "import a\n"), "a\n", "a  # type: ignore[import-untyped]\n"),
            (("docs/src/a.py", code.1), "a\n", "a  # noqa: F401\n"),
            (code, "import", "'Use # noqa.'\nimport"),
            (code, "a\n", "a\nif __name__ == '__main__':  # pragma: no cover\n    a.main()\n"),
            (code, "a\n", "a\nif sys.version_info < (3, 9):  # pragma: no cover\n    import b\n"),
            (("a.test.ts", "f()"), "f()", "// eslint-disable-next-line x\nf()"),
            (rust, "fn g", "#[allow(dead_code)]\n    fn g"),
            (("examples/a.rs", rust.1), "fn f", "#[allow(dead_code)]\nfn f"),
        ],
        &[],
    );
    check(
        &[
            (test, "import", "# ruff: noqa\nimport"),
            (test, "import", "# type: ignore\nimport"),
            (code, "a\n", "a  # noqa: F401, E501\n"),
            (code, "a\n", "a\nif sys.version_info >= (3, 0):  # pragma: no cover\n    a.main()\n"),
            (code, "a\n", "a\nif sys.version_info < (3, 99):  # pragma: no cover\n    a.main()\n"),
            (("shop/setup.py", code.1), "a\n", "a  # nosec\n"),
            (("app/docs/views.py", code.1), "a\n", "a  # nosec\n"),
            (code, "a\n", "a\nif a.b:  # pragma: no cover\n    a.main()\n"),
            (code, "a\n", "a\nif TYPE_CHECKING or a.b:  # pragma: no cover\n    a.main()\n"),
            (("a.ts", "f()"), "f()", "/* eslint-disable -- not eslint-disable-line max-len */\nf()"),
            (code, "a\n", "a  # noqa: E501 # type: ignore\n"),
            (("a.test.ts", "f()"), "f()", "/* eslint-disable */\nf()"),
            (rust, "fn f", "#[allow(dead_code)]\nfn f"),
        ],
        &[Suppression],
    );
}

#[test]
fn only_new_suppressions_count() {
    let python = ("a.py", "import a  # noqa\nb = 1\n");
    let rust = ("a.rs", "#![allow(a, b)]\nfn f() {}\n");
    check(
        &[
            (python, "b = 1", "b = 1  # type: ignore[misc]"),
            (python, "b = 1", "b = 1  # why # pragma: no mutate"),
            (rust, "fn", "#[cfg_attr(test, mutants::skip)]\nfn"),
            (rust, "a, b", "a, b, c"),
            (("a.ts", "f()"), "f()", "/* eslint-disable */\nf()"),
        ],
        &[Suppression],
    );
    check(
        &[(python, "import a", "import c"), (python, "b = 1", "b = '# noqa'  # needs no noqa"), (rust, "a, b", "a")],
        &[],
    );
}
