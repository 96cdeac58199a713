//! Stories through the real binary. Only GitHub and the model APIs are stand-ins.

mod action;
mod agents;
mod build;
mod durability;
mod environment;
mod features;
mod github;
mod manual;
mod memory;
mod operator;
mod people;
mod plans;
mod proof;
mod replay;
mod sandbox;
mod verdict;
mod world;
