//! What the sweep needs to know to find missed events.
