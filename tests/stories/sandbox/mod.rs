//! What agents and gates can and cannot reach, and what real repositories need.
