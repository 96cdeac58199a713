//! How the audit of the tests grows with their number. The gate only prints their names, so the time is ours.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::figures::{Target, report};
use crate::rig::{Rig, output_of, shell};

const FEW: usize = 2_500;

/// Every test passes once `calc.js` is mended. One test is there from the start.
const BASE: &str = r#"echo '{mutation: off, setup: [], gate: sh suite.sh}' > .github/agent-build.yml
    echo 'exports.two = 1;' > calc.js; echo "test('old', () => assert(calc));" > calc.test.js
    cat > suite.sh <<'END'
grep -q 'two = 2' calc.js || not='not '
echo TAP version 13
awk -F "'" -v not="$not" '{ print (NR > 1 ? not : "") "ok " NR " - " $2 } END { print "1.." NR; exit NR > 1 && not != "" }' calc.test.js
END"#;

pub async fn measure(program: &Path) -> Result<()> {
    let (few, many) = (audit_millis(program, FEW).await?, audit_millis(program, 4 * FEW).await?);
    report(&format!("{} new tests against {FEW}, ms", 4 * FEW), many, Some(few), Target::RatioAtMost(4.0));
    Ok(())
}

async fn audit_millis(program: &Path, tests: usize) -> Result<f64> {
    let rig = Rig::new(program).await?;
    let checkout = rig.checkout("fixtures/repositories/shop", BASE).await?;
    let change = format!(
        r#"seq {tests} | sed "s/.*/test('case &', () => assert.equal(calc.two + &, 2 + &));/" >> calc.test.js
           sed -i s/1/2/ calc.js; git -c user.name=a -c user.email=a@example.com commit --quiet --all --message=Mend"#
    );
    shell(&checkout, &change).await?;
    let receipt = output_of(&mut rig.command(&["prove", "--repo", "checkout"])?).await?;
    ensure!(receipt.contains(" red"), "no test was seen to be red:\n{receipt}");
    rig.step_millis(1, "proof").await
}
