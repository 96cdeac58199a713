//! GitHub as it really behaves.
