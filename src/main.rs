mod agent;
mod cli;
mod config;
mod doctor;
mod git;
mod github;
mod intake;
mod lock;
mod proxy;
mod sandbox;
mod server;
mod store;
mod worker;

fn main() -> std::process::ExitCode {
    cli::main()
}
