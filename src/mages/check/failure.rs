//! Why a case did not pass, and why the checker could not go on.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::{fmt, io};

use crate::terminal::console::Escaped;

/// The checker could not do its work. These give the exit status 2.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the case {case} is not part of this stage; it begins at stage {first}")]
    WrongStage { case: &'static str, first: u8, stage: u8 },
    #[error("this needs Linux's /proc: {0}")]
    NoProcfs(procfs::ProcError),
    #[error("cannot run {}: {}", printable(.0), .1)]
    Run(OsString, io::Error),
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
    #[error("cannot catch signals: {0}")]
    Signals(io::Error),
    #[error("cannot write to stdout: {0}")]
    Stdout(io::Error),
    #[error("cannot write {}: {}", printable(.0), .1)]
    Csv(PathBuf, io::Error),
}

/// A file's name as text that is safe to print.
pub fn printable(name: impl AsRef<OsStr>) -> String {
    Escaped(name.as_ref().as_encoded_bytes()).to_string()
}

/// The result of one step of a case.
pub type Outcome<T = ()> = Result<T, Failure>;

/// Why an attempt stopped early.
#[derive(Debug)]
pub enum Failure {
    /// The server could not be started, or the checker's own socket failed.
    CannotRun(io::Error),
    /// The checker has just learnt how to tolerate a fault, so the case starts again.
    Restart,
    /// A fair choice of the server's leaves no way to try the case, or to read the result.
    Untried,
    Server(Box<Finding>),
}

impl Failure {
    /// Whether the server is at fault, and nothing has proved why.
    pub fn is_unexplained(&self) -> bool {
        matches!(self, Self::Server(finding) if !finding.certain)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::CannotRun(error)
    }
}

impl From<Finding> for Failure {
    fn from(finding: Finding) -> Self {
        Self::Server(Box::new(finding))
    }
}

/// One thing that the server did wrong.
#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub sent: Vec<String>,
    pub expected: String,
    pub came: Vec<String>,
    /// What the server's threads were doing when the checker gave up waiting.
    pub threads: Option<String>,
    /// What the evidence shows to be wrong.
    pub cause: Option<String>,
    /// Where such a fault usually lies.
    pub hint: Option<&'static str>,
    /// Names the fault, where one fault can show as several causes.
    pub group: Option<String>,
    /// The case that should report this fault, if that case finds it too.
    pub home: Option<&'static str>,
    /// The checker worked around it, so later cases that meet it can pass.
    pub tolerated: bool,
    /// A sanitizer has reported it.
    pub is_report: bool,
    /// The game itself was right, so the cases that rely on this one are not blocked.
    pub is_after_the_game: bool,
    /// A busy machine can't explain it, so the case is not tried again.
    pub certain: bool,
}

impl Finding {
    /// Findings with equal keys are one fault, which only one case reports.
    pub fn key(&self) -> Option<&str> {
        self.group.as_deref().or(self.cause.as_deref())
    }

    /// The cause in one line, or else what was expected and what came last.
    pub fn summary(&self) -> String {
        let came = self.came.last().map_or("nothing", String::as_str);
        self.cause.clone().unwrap_or_else(|| format!("expected {}; came {came}", self.expected))
    }
}

/// Adds an explanation to a finding, or to an outcome if that is a finding.
pub trait Explain: Sized {
    fn edit(self, change: impl FnOnce(&mut Finding)) -> Self;

    fn certain(self) -> Self {
        self.edit(|finding| finding.certain = true)
    }

    /// Names a cause that holds if the failure repeats. A cause named earlier stays.
    fn probably(self, cause: impl Into<String>) -> Self {
        self.edit(|finding| _ = finding.cause.get_or_insert(cause.into()))
    }

    /// Names a cause that the evidence proves. A cause named earlier stays.
    fn because(self, cause: impl Into<String>) -> Self {
        self.probably(cause).certain()
    }

    fn hint(self, hint: &'static str) -> Self {
        self.edit(|finding| finding.hint = finding.hint.or(finding.cause.is_none().then_some(hint)))
    }

    fn belongs_to(self, case: &'static str) -> Self {
        self.edit(|finding| finding.home = Some(case))
    }
}

impl Explain for Finding {
    fn edit(mut self, change: impl FnOnce(&mut Finding)) -> Self {
        change(&mut self);
        self
    }
}

impl<T> Explain for Outcome<T> {
    fn edit(mut self, change: impl FnOnce(&mut Finding)) -> Self {
        if let Err(Failure::Server(finding)) = &mut self {
            change(finding);
        }
        self
    }
}

/// One labelled line under a case's heading.
pub fn detail(label: &str, text: impl fmt::Display) -> String {
    format!("      {label:<10}{text}\n")
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        let list = |lines: &[String]| {
            let hidden = lines.len().saturating_sub(SHOWN);
            let mut shown = lines[hidden..].to_vec();
            if hidden > 0 {
                shown.insert(0, format!("({hidden} earlier)"));
            }
            if shown.is_empty() { "nothing".into() } else { shown.join("\n                ") }
        };
        let details = [
            ("sent", Some(list(&self.sent))),
            ("expected", Some(self.expected.clone())),
            ("came", Some(list(&self.came))),
            ("threads", self.threads.clone()),
            ("cause", self.cause.clone()),
            ("hint", self.hint.map(String::from)),
        ];
        details.into_iter().try_for_each(|(label, text)| {
            text.map_or(Ok(()), |text| f.write_str(&detail(label, text)))
        })
    }
}
