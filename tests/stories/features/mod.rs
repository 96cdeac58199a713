//! Sides, the steward, the journey, and a base that is red.

mod journey;
mod red_base;
mod sides;
mod steward;
mod support;
mod web_app;
