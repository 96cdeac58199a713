//! The paths that tell set-up what to install: manifests, lockfiles, and what its commands name.

use agent_build_core::pattern;
use agent_build_core::text::{Pattern, among, file_name};

use super::ecosystem::Ecosystem;
use crate::shell::{SimpleCommand, simple_commands};
use crate::{makefile, shell};

const NAMES: &str = "Cargo.toml rust-toolchain rust-toolchain.toml \
    package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml pnpm-workspace.yaml .pnpmfile.cjs bun.lockb \
    bunfig.toml deno.json deno.jsonc .npmrc .yarnrc .yarnrc.yml .nvmrc .node-version \
    pyproject.toml setup.py setup.cfg Pipfile uv.toml poetry.toml pip.conf .python-version tox.ini environment.yml \
    go.mod go.sum go.work go.work.sum Gemfile .ruby-version composer.json mix.exs pubspec.yaml \
    pom.xml gradle.properties gradle-wrapper.properties libs.versions.toml build.sbt Package.swift Package.resolved \
    global.json nuget.config NuGet.Config packages.lock.json Directory.Packages.props \
    CMakeLists.txt conanfile.txt conanfile.py vcpkg.json MODULE.bazel .tool-versions mise.toml .mise.toml .gitmodules";

static SHAPES: Pattern = pattern!(
    r"(?x) \.(?:lock|gemspec|gradle|gradle\.kts|csproj|fsproj|cabal)$
         | (?:requirements|constraints)[^/]*(?:/[^/]+)?\.(?:txt|in)$
         | (?:^|/)(?:\.cargo/config(?:\.toml)?$ | \.yarn/(?:releases|plugins|patches)/ | patches/[^/]+\.patch$)",
);

pub fn affects_setup(path: &str, setup: &[String]) -> bool {
    among(file_name(path), NAMES)
        || SHAPES.is_match(path)
        || setup.iter().flat_map(|command| simple_commands(command)).any(|step| names(&step, path))
}

fn names(step: &SimpleCommand, path: &str) -> bool {
    let is_makefile = makefile::NAMES.contains(&file_name(path)) || path.ends_with(".mk");
    if step.name() == "make" && is_makefile || step.program.contains('/') && covers(&step.program, path) {
        return true;
    }
    // The `test` of `cargo test` is not the directory of that name.
    let has_subcommand = Ecosystem::of(step).is_some() && step.args.first().is_some_and(|it| !it.contains(['.', '/']));
    let previous_words = [&step.program].into_iter().chain(&step.args);
    step.args.iter().zip(previous_words).skip(has_subcommand.into()).any(|(word, previous)| {
        let word = word.rsplit('=').next().unwrap_or(word);
        // An editable install reads the sources where they are.
        let is_editable_root = among(previous, "-e --editable") && without_extras(word) == ".";
        !is_editable_root && !among(previous, "--extra --group") && covers(word, path)
    })
}

fn without_extras(word: &str) -> &str {
    word.split('[').next().unwrap_or(word).trim_end_matches('/')
}

fn covers(word: &str, path: &str) -> bool {
    match shell::relative(without_extras(word)) {
        "." => true,
        word => match word.split_once('*') {
            Some((start, _)) => path.starts_with(start),
            None => path.strip_prefix(word).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')),
        },
    }
}
