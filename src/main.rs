mod agent;
mod checks;
mod cli;
mod config;
mod doctor;
mod environment;
mod git;
mod github;
mod http_client;
mod intake;
mod lock;
mod proxy;
mod sandbox;
mod server;
mod services;
mod step_error;
mod store;
mod worker;

fn main() -> std::process::ExitCode {
    cli::main()
}
