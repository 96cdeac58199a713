//! What agents and gates can and cannot reach, and what real repositories need.

mod downloads;
mod gates;
mod internet;
mod limits;
mod machine;
mod network;
mod probe;
mod registries;
mod rules;
mod secrets;
pub mod server;
mod services;
mod shell;
mod toolchains;
mod uploads;
mod walls;
