//! Memory while an agent or a gate prints 2 GB, beside 2 MB.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use crate::figures::{Target, report};
use crate::rig::{DELIVERS, EDIT, Rig, SPEC, agent, mebibytes};

const SMALL: u64 = 2_000_000;
const LARGE: u64 = 2_000_000_000;
const LINE: &str = "test orders::a_long_name_of_a_test_that_passes_and_says_so_on_a_line_of_its_own ... ok";

/// The peaks of two runs differ by a few percent even when they do the same.
const THE_SAME: Target = Target::RatioAtMost(1.1);

#[derive(Clone, Copy)]
enum Talker {
    Gate,
    Command,
    /// A script in Claude Code's place, each of whose lines goes into the live log.
    Claude,
}

pub async fn measure(program: &Path) -> Result<()> {
    for (talker, name) in
        [(Talker::Gate, "a gate"), (Talker::Command, "a `command` agent"), (Talker::Claude, "an agent's events")]
    {
        let (small, large) = (peaks(program, talker, SMALL).await?, peaks(program, talker, LARGE).await?);
        report(&format!("{name}: the controller, MiB"), large[0], Some(small[0]), THE_SAME);
        report(&format!("{name}: our process in the sandbox, MiB"), large[1], Some(small[1]), THE_SAME);
    }
    Ok(())
}

async fn peaks(program: &Path, talker: Talker, bytes: u64) -> Result<[f64; 2]> {
    let mut rig = Rig::new(program).await?;
    // The pause lets the last peak be seen.
    let print = |line: &str| format!("head -c {bytes} < <(yes '{line}'); echo; sleep 0.3");
    let gate = match talker {
        Talker::Gate => format!("if grep -q 1: greet.sh; then echo running 1 test; {}; fi", print(LINE)),
        _ => "sh test.sh".into(),
    };
    let checkout = rig.checkout("fixtures/repositories/shop", "").await?;
    rig.settings["repositories"][checkout.canonicalize()?.to_string_lossy().as_ref()] = json!({"gate": gate});
    match talker {
        Talker::Gate => {}
        Talker::Command => rig.settings["agents"]["default"] = agent(&format!("{EDIT}; {}; {DELIVERS}", print(LINE))),
        Talker::Claude => {
            let call = json!({"type": "tool_use", "name": "Bash", "input": {"command": LINE.repeat(10)}});
            let event = json!({"type": "assistant", "message": {"content": [call]}});
            let end = json!({"type": "result", "is_error": false, "structured_output": {"status": "delivered", "summary": "Done."}});
            let file = rig.path("talker");
            std::fs::write(&file, format!("#!/bin/bash\n{EDIT}\n{}\necho '{end}'\n", print(&event.to_string())))?;
            std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o755))?;
            rig.settings["agents"]["default"] = json!({"kind": "claude", "program": file});
        }
    }
    let mut run = rig.command(&["run", "--text", SPEC, "--repo", "checkout", "--silent"])?;
    let mut run = run.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let (controller, mut peaks) = (run.id().context("it did not start")?, [0.0_f64; 2]);
    loop {
        let inside = descendants(controller).into_iter().filter(|process| is_our_init(*process));
        peaks[0] = mebibytes(controller, "VmHWM").into_iter().fold(peaks[0], f64::max);
        peaks[1] = inside.filter_map(|process| mebibytes(process, "VmHWM")).fold(peaks[1], f64::max);
        if let Some(status) = run.try_wait()? {
            ensure!(status.success(), "the build ended with {status}");
            return Ok(peaks);
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

fn descendants(process: u32) -> Vec<u32> {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    let children = children.split_whitespace().filter_map(|child| child.parse().ok());
    children.flat_map(|child| [child].into_iter().chain(descendants(child))).collect()
}

fn is_our_init(process: u32) -> bool {
    let words = std::fs::read_to_string(format!("/proc/{process}/cmdline")).unwrap_or_default();
    words.split('\0').nth(1) == Some("sandbox-init")
}
