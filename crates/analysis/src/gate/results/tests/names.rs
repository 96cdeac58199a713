use super::*;

#[test]
fn a_test_is_known_by_its_source_file_and_bare_name() {
    for (recording, path, name, expected) in [
        ("cargo-all.txt", "crates/shop/src/lib.rs", "adds", 1),
        ("cargo-all.txt", "tests/cart.rs", "adds", 1),
        ("cargo-all.txt", "src/tests.rs", "compares", 1),
        ("cargo-all.txt", "src/stock.rs", "compares", 0),
        ("cargo-quiet.txt", "tests/cart.rs", "returns", 1),
        ("nextest.txt", "tests/cart.rs", "adds", 1),
        ("nextest.txt", "src/lib.rs", "adds", 1),
        ("pytest-named.txt", "api/tests/test_cart.py", "test_each", 2),
        ("pytest-named.txt", "other_tests/test_cart.py", "test_each", 0),
        ("pytest-named.txt", "tests/test_cart.py", "test_add", 0),
        ("unittest-verbose.txt", "tests/test_cart.py", "test_adds", 1),
        ("unittest-verbose.txt", "tests/test_stock.py", "test_adds", 0),
        ("node-tap.txt", "test/cart.test.js", "sums (a + b) #1", 1),
        ("node-tap.txt", "test/cart.test.js", "parent", 1),
        ("jest-verbose.txt", "web/test/cart.test.js", "sums (%s + ${right}) #1", 1),
        ("jest-verbose.txt", "test/cart.test.js", "sums", 0),
        ("vitest.txt", "test/fine.test.ts", "compares", 0),
        ("go-verbose.txt", "cart/cart_test.go", "TestEach", 2),
        ("go-verbose.txt", "stock/stock_test.go", "TestEach", 0),
    ] {
        let found = recorded(recording).cases.iter().filter(|case| case.is(path, name)).count();
        assert_eq!(found, expected, "{recording}: {name} in {path}");
    }
}

#[test]
fn a_known_failure_is_a_whole_name_or_a_glob() {
    for (recording, pattern, expected) in [
        ("cargo.txt", "tests::compares", 1),
        ("cargo.txt", "compares", 1),
        ("cargo.txt", "compare", 0),
        ("cargo.txt", "tests", 0),
        ("cargo.txt", "", 0),
        ("cargo.txt", "tests::c*", 2),
        ("pytest.txt", "tests/test_cart.py::TestTotal::test_each[a - b]", 1),
        ("pytest.txt", "tests/test_cart.py::TestTotal::test_each[c.d]", 0),
        ("pytest.txt", "test_each", 1),
        ("pytest.txt", "tests/test_cart.py::*", 7),
        ("pytest.txt", "tests/test_stock.py::test_crashes", 0),
        ("unittest.txt", "test_crashes (tests.test_cart.Cart.test_crashes)", 1),
        ("unittest.txt", "Cart.test_crashes", 1),
        ("jest.txt", "cart › total › compares", 1),
        ("jest.txt", "cart total compares", 1),
        ("jest.txt", "compares", 1),
        ("jest.txt", "total", 0),
        ("go.txt", "TestEach", 1),
        ("go.txt", "TestEach/two_items", 1),
    ] {
        let found = recorded(recording).failures().filter(|case| case.answers_to(pattern)).count();
        assert_eq!(found, expected, "{recording}: {pattern}");
    }
}

#[test]
fn every_test_answers_to_the_name_that_is_shown() {
    for case in recording_names().iter().flat_map(|name| recorded(name).cases) {
        assert!(case.answers_to(&case.to_string()), "{case}");
    }
}
