//! A test file in each language, for the rules to be tried on.

pub type Sample = (&'static str, &'static str);

pub const PYTHON: Sample = (
    "tests/test_tax.py",
    r#"import pytest
from shop import tax

RATES = [5, 20]

def close(a, b):
    assert abs(a - b) < 0.01

def test_flat():
    expected = 20
    assert tax(100) == expected, "flat"

@pytest.mark.parametrize("net,due", [(10, 2), (50, 10)])
def test_rows(net, due):
    close(tax(net), due)

class TestErrors:
    def test_negative(self):
        with pytest.raises(ValueError):
            tax(-1)
"#,
);
pub const RUST: Sample = (
    "src/lib.rs",
    r#"pub fn tax(net: u32) -> u32 {
    net / 5
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flat() {
        let due = tax(100);
        assert_eq!(due, 20, "flat");
    }

    #[test]
    fn rows() {
        for (net, due) in [(10, 2), (50, 10)] {
            assert!(tax(net) == due);
        }
    }
}
"#,
);
pub const SCRIPT: Sample = (
    "src/tax.test.ts",
    r#"import { tax } from './tax'

describe('tax', () => {
  it('is flat', () => {
    expect(tax(100)).toEqual(20)
  })
  it.each([[10, 2], [50, 10]])('of %i', (net, due) => {
    assert.equal(tax(net), due)
  })
})
"#,
);
pub const GO: Sample = (
    "tax_test.go",
    r#"package shop

func TestTax(t *testing.T) {
	rows := []struct{ net, due int }{
		{10, 2},
		{50, 10},
	}
	for _, row := range rows {
		if got := Tax(row.net); got != row.due {
			t.Errorf("got %d", got)
		}
	}
}
"#,
);
pub const JAVA: Sample =
    ("src/test/TaxTest.java", "class TaxTest {\n  @Test\n  void flat() {\n    assertEquals(20, tax(100));\n  }\n}\n");
pub const RUBY: Sample =
    ("spec/tax_spec.rb", "describe Tax do\n  it 'is flat' do\n    expect(tax(100)).to eq 20\n  end\nend\n");
pub const BATS: Sample = ("tax.bats", "@test \"flat\" {\n  run tax 100\n  [ \"$output\" = 20 ]\n}\n");
pub const C: Sample = (
    "tests/tax.c",
    r#"#include "unity.h"
#define OPEN "{" /* ( */
#define CLOSE(a, b) do { TEST_ASSERT((a) - (b) < 1); } while (0)

static void
tax_is_flat(void)
{
    int due = 20;
    TEST_ASSERT_EQUAL(due, tax(100));
    TEST_ASSERT_EQUAL(2, tax(10));
}

int main(int argc, char **argv) {
    RUN_TEST(tax_is_flat);
    RUN_TEST(tax_rounds);
    return UNITY_END();
}
"#,
);
pub const CPP: Sample = (
    "tax_test.cc",
    "namespace {\nTEST(Tax, IsFlat) {\n  EXPECT_EQ(tax(100), 20);\n}\nTEST_CASE(\"rounds\", \"[tax]\") {\n  REQUIRE(tax(9) == 2);\n}\n}\n",
);
