//! What stands before a program in a simple command: variables, and launchers such as `uv run` and `python -m`.

use agent_build_core::text::{among, file_name};

/// The options of launchers that take a value.
const VALUED: &str = "--with --with-requirements --extra --group --only-group --python --package --project --from --source \
                      --include --exclude --reporter --rcfile -W -X";

/// The command, and then what is left of it behind each variable and launcher in turn.
pub fn layers<'a, 'b>(words: &'a [&'b str]) -> impl Iterator<Item = &'a [&'b str]> {
    std::iter::successors(Some(words), |words| launched(words))
}

/// The command behind all of them.
pub fn unwrapped<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    layers(words).last().unwrap_or(words)
}

fn launched<'a, 'b>(words: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let (first, rest) = words.split_first()?;
    match (file_name(first), rest) {
        _ if first.contains('=') && !first.starts_with('-') => Some(rest),
        ("npx" | "uvx", rest) | ("uv", ["run", rest @ ..]) => Some(after_options_with(rest, "-p")),
        ("poetry" | "pdm" | "pipenv" | "pipx" | "coverage", ["run", rest @ ..])
        | ("npm" | "pnpm" | "yarn" | "bundle", ["exec", rest @ ..])
        | ("env" | "cross-env" | "bunx" | "c8" | "nyc", rest) => Some(after_options(rest)),
        (python, rest) if python.starts_with("python") && rest.contains(&"-m") => Some(after_options(rest)),
        _ => None,
    }
}

pub fn after_options<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    after_options_with(words, "")
}

/// `also_valued` are options that take no value in other launchers.
fn after_options_with<'a, 'b>(mut words: &'a [&'b str], also_valued: &str) -> &'a [&'b str] {
    loop {
        words = match words {
            // What follows is a script, and no program.
            ["-c" | "--call", ..] => return words,
            [option, _, rest @ ..] if among(option, VALUED) || among(option, also_valued) => rest,
            [option, rest @ ..] if option.starts_with('-') => rest,
            _ => return words,
        };
    }
}
