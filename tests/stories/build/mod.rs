//! The main job: from a label or a spec to a pull request or a stop.

mod delivery;
