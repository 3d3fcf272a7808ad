//! Why a case did not pass.

use std::{fmt, io};

#[derive(Debug)]
pub enum Failure {
    /// The checker itself could not go on.
    CannotRun(io::Error),
    Server(Box<Finding>),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::CannotRun(error)
    }
}

#[derive(Debug)]
pub struct Finding {
    pub sent: Vec<String>,
    pub expected: String,
    pub came: Vec<String>,
    /// One of the usual causes, which the report names only once.
    pub cause: Option<String>,
    /// A busy machine can't explain it, so the case is not tried again.
    pub certain: bool,
}

impl Failure {
    pub fn certain(mut self) -> Self {
        if let Self::Server(finding) = &mut self {
            finding.certain = true;
        }
        self
    }

    /// Names the cause, unless a crash or a flood has been named already.
    pub fn because(mut self, cause: impl Into<String>) -> Self {
        if let Self::Server(finding) = &mut self {
            finding.cause.get_or_insert(cause.into());
        }
        self.certain()
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        let mut list = |label: &str, lines: &[String]| {
            let hidden = lines.len().saturating_sub(SHOWN);
            let mut shown = lines[hidden..].to_vec();
            if hidden > 0 {
                shown.insert(0, format!("({hidden} earlier)"));
            }
            let text =
                if shown.is_empty() { "nothing".into() } else { shown.join("\n                ") };
            writeln!(f, "      {label:<10}{text}")
        };
        list("sent", &self.sent)?;
        list("expected", std::slice::from_ref(&self.expected))?;
        list("came", &self.came)?;
        self.cause.iter().try_for_each(|cause| list("cause", std::slice::from_ref(cause)))
    }
}
