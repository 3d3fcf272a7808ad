//! Risky Strategies.
