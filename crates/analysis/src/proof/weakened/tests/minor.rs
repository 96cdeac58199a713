use super::*;

#[test]
fn only_an_edit_that_keeps_each_value_and_is_as_strict_is_a_rewrite() {
    let is_rewrite = |(old, new): &(&str, &str)| {
        let [before, after] = [old, new].map(|line| format!("def test_a(self):\n    {line}\n"));
        let found = findings(&[edit("test_a.py", &before, &after)]);
        assert!(!found.is_empty(), "{new}");
        found.iter().all(|one| one.is_minor)
    };
    let rewrites = [
        ("self.assertEqual(f('a'), 3)", "assert f(\"a\") == 3"),
        ("assert must(parse('a')) == want", "assert must_parse('a') == want"),
        ("self.assertEqual(f((a + b) * c), 3)", "assert f((a + b) * c) == 3"),
        ("self.assertEqual(f(a), -1)", "assert f(a) == -1"),
        ("assert tax.rate(1) == 3", "assert rate(1) == 3"),
        ("assert f(a) == f(b)", "x = f(a)\n    y = f(b)\n    assert g(x) == g(y)\n    assert x == y"),
        ("x = f(1)\n    assert x == 3", "assert f(1) == 3"),
    ];
    let others = [
        ("assert f(1) == 3", "assert f(1) == 4"),
        ("wipe(a)\n    assert size(b) == 2", "n = size(b)\n    wipe(a)\n    assert n == 2"),
        ("assert [f(3)] == [6]", "x = [f(3)]\n    x[0] = 6\n    assert x == [6]"),
        ("assert f(2) == 4", "x = 4\n    if g():\n        x = f(2)\n    assert x == 4"),
        ("assert not f(0) and f(1)", "x = f(0) and f(1)\n    assert not x"),
        ("assert f(0) + f(1) * 2 == 3", "x = f(0) + f(1)\n    assert x * 2 == 3"),
        ("assert f(1) == 3", "x = f(1)\n    x = g()\n    assert x == 3"),
        ("assert f(1) == 3", "x = f(1)\n    if g():\n        assert x == 3"),
        ("assert f(1) == (a + b) * c", "assert f(1) == a + b * c"),
        ("assert g(1) == 3", "assert g(1 == 3)"),
        ("self.assertEqual(f(a), b or c)", "assert f(a) == b or c"),
        ("assert a and (b or c)", "assert a and b or c"),
        ("assert f(a + b) == 3", "assert f(a) + b == 3"),
        ("assert f(1) == 3", "assert f(1) == -3"),
        ("assert f(1) == 3", "assert f(1) >= 3"),
        ("assert f(1) == want", "assert f(1) != other"),
        ("assert f(1) is want", "assert f(1) is not other"),
        ("self.assertEqual(f(1), 3)", "self.assertLessEqual(f(1), 3)"),
        ("self.assertAlmostEqual(f(1), 1.0)", "self.assertAlmostEqual(f(1), 1.0, delta=100)"),
        ("assert f(1) in (1, 2)", "assert f(1) in (1, 2, 3)"),
        ("assert f(1) == want", "assert type(f(1)) == type(want)"),
        ("assert add(2, 3) == 5", "assert sum([2, 3]) == 5"),
        ("assert is_ready()", "assert is_ready"),
        ("assert a.size == 3", "assert b.size == 3"),
        ("self.assertIs(f(1), want)", "self.assertEqual(f(1), want)"),
        ("assert r.body.errors == []", "assert r.errors == []"),
        ("assert f(1) == 2", "assert (f(1) == 2,)"),
        ("assert f(x) == sorted(y)", "assert sorted(f(x)) == y"),
        ("assert a.f(1) == 3", "assert b.f(1) == 3"),
        ("assert f(1) > 3", "assert f(1) >= 3"),
        ("assert f(1) == 3", "assert f(1) == 3 or g()"),
        ("assert f(1) == 3", "assert f(1) == pytest.approx(3, 9)"),
        ("assert f(1) == 3", "if g(): assert h(f(1)) == 3"),
        ("self.assertEqual(f(1), want)", "self.assertTrue(f(1), want)"),
        ("self.assertRaises(KeyError, f)", "self.assertRaises(Exception, f)"),
        ("x = 'a'\n    assert f(x) == 3", "x = 'b'\n    assert a.f(x) == 3"),
    ];
    assert_eq!(rewrites.iter().find(|pair| !is_rewrite(pair)), None);
    assert_eq!(others.iter().find(|pair| is_rewrite(pair)), None);
}

#[test]
fn a_test_that_became_a_row_of_a_table_is_told_from_one_that_is_gone() {
    let before = "it('a', () => { expect(() => parse('{a')).toThrow('at 2') })";
    let is_minor = |after: &str| only_deleted(findings(&[edit("a.test.js", before, after)])).is_minor;
    let table = "it.each([['{', 'at 1'], ['{a', 'at 2']])('%s', (it, why) => { expect(() => parse(it)).toThrow(why) })";

    assert!(is_minor(table));
    for (from, to) in
        [("'{a'", "'{b'"), ("at 2", "at"), ("parse", "other"), ("toThrow", "toBeDefined"), ("it.each", "it.skip.each")]
    {
        assert!(!is_minor(&table.replace(from, to)), "{to}");
    }
    assert!(!is_minor("it('b', () => { expect(() => parse('{a', 1)).toThrow('at 2') })"));
}

fn only_deleted(mut found: Vec<Weakening>) -> Weakening {
    found.retain(|one| one.kind == Kind::DeletedTest);
    assert_eq!(found.len(), 1, "{found:#?}");
    found.remove(0)
}
