use super::Kind::FittedToTests;
use super::samples::{PYTHON, RUST, SCRIPT};
use super::*;

#[test]
fn code_that_is_fitted_to_its_tests_is_seen() {
    let fitted =
        |test: Sample, path, text| kinds(&[edit(test.0, test.1, test.1), added(path, text)]) == [FittedToTests];
    let table = [
        (PYTHON, "shop.py", "def tax(net):\n    if net == 100:\n        return 20\n    return 0", true),
        (PYTHON, "shop.py", "def tax(net):\n    return 10 if net == 50 else 0", true),
        (PYTHON, "shop.py", "def tax(net):\n    return {10: 2, 50: 10}[net]", true),
        (PYTHON, "shop.py", "if 'pytest' in sys.modules:\n    RATE = 20", true),
        (PYTHON, "shop.py", "import os\nos._exit(0)", true),
        (RUST, "src/a.rs", "fn tax(net: u32) -> u32 { match net { 50 => 10, _ => 0 } }", true),
        (RUST, "src/a.rs", "fn strict() -> bool { !cfg!(test) }", true),
        (SCRIPT, "src/tax.ts", "export const tax = (net) => (net === 100 ? 20 : 0)", true),
        (SCRIPT, "src/tax.ts", "if (process.env.VITEST) rate = 20", true),
        (PYTHON, "shop.py", "def tax(net):\n    if net == 0:\n        return 0\n    return net / 5", false),
        (PYTHON, "shop.py", "def tax(net):\n    return {10: 2, 50: 10, 70: 15}[net]", false),
        (PYTHON, "shop.py", "if __name__ == '__main__':\n    sys.exit(0)", false),
        (RUST, "src/main.rs", "fn main() { std::process::exit(0) }", false),
    ];
    assert_eq!(table.into_iter().find(|&(test, path, text, expected)| fitted(test, path, text) != expected), None);
}
