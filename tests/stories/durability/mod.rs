//! Crashes, restarts, several machines and stored formats.
