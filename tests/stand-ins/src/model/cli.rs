//! Finds the pinned agent programs.

use std::path::PathBuf;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cli {
    Claude,
    /// It needs the rest of its `vendor` tree, two folders above the program.
    Codex,
    Opencode,
}

/// The native program for this machine. Panics with the remedy when it is not installed.
pub fn cli_path(cli: Cli) -> PathBuf {
    let arch = std::env::consts::ARCH;
    let npm_arch = match arch {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => panic!("the agent programs are not published for {other}; use an x86_64 or aarch64 machine"),
    };
    let program = match cli {
        Cli::Claude => format!("@anthropic-ai/claude-code-linux-{npm_arch}/claude"),
        Cli::Codex => format!("@openai/codex-linux-{npm_arch}/vendor/{arch}-unknown-linux-musl/bin/codex"),
        Cli::Opencode => format!("opencode-linux-{npm_arch}/bin/opencode"),
    };
    let path = crate::tools_dir().join(program);
    path.canonicalize().unwrap_or_else(|error| {
        panic!("{}: {error}; run `npm ci --ignore-scripts` in tests/tools, or use tests/run", path.display())
    })
}
