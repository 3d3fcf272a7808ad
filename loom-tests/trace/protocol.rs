//! How `cargo explain` talks to the process that runs a model.

/// Set to `FILE:LINE:COLUMN N ORDERING`, it gives the call there ORDERING as its N-th ordering.
pub const WEAKEN: &str = "LOOM_WEAKEN";
/// Asks for a trace. It holds the threads' names, separated by commas, and may be empty.
pub const TRACE: &str = "LOOM_TRACE";
/// Lowers the model's bound on preemptions while it is traced.
pub const PREEMPTIONS: &str = "LOOM_MAX_PREEMPTIONS";
/// Asks for the trace as one line of JSON, which cites functions and has no line numbers.
pub const JSON: &str = "LOOM_TRACE_JSON";

/// Starts that line.
pub const JSON_HEADING: &str = "Recording: ";
/// No line of a trace is longer.
pub const WIDTH: usize = 100;

/// The exit status after the trace of an execution in which the model failed.
pub const FAILED: i32 = 3;
/// The exit status after the trace of an execution that the model chose to show.
pub const SHOWN: i32 = 4;
