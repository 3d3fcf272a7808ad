//! What `cargo explain` can show. Only the prose is written here; the traces are recorded.

mod channel;
mod claims;
mod contract;
mod cow_cell;
mod event_count;
mod lessons;
mod list;
mod wakers;

pub struct Case {
    /// Documents refer to it, so it stays the same when the code moves.
    pub name: &'static str,
    /// One sentence of at most 70 characters.
    pub summary: &'static str,
    pub kind: Kind,
    /// What the execution breaks, or shows.
    pub promise: &'static str,
    /// Why the shipped code can't run like this.
    pub reason: &'static str,
}

/// A site's key is `FILE FUNCTION CALL WRITTEN>WEAKER`, as `cargo explain --find` prints it.
pub enum Kind {
    /// The model fails once the site with this key is weakened.
    Weakening(&'static str, Model),
    /// The site with this key is needed, but the execution that shows it is beyond loom.
    Argued(&'static str),
    /// The model makes a classic mistake, and fails.
    Mistake(Model),
    /// Each model suspends a thread, and shows what becomes of the others.
    Progress(&'static [Model]),
}

pub struct Model {
    pub name: &'static str,
    /// The threads' names in the order of spawning, separated by commas.
    pub threads: &'static str,
}

const fn model(name: &'static str, threads: &'static str) -> Model {
    Model { name, threads }
}

impl Case {
    /// The name up to its slash, such as `claims/`.
    pub fn group(&self) -> &'static str {
        self.name.split_inclusive('/').next().unwrap_or_default()
    }

    pub fn site(&self) -> Option<&'static str> {
        match self.kind {
            Kind::Weakening(key, _) | Kind::Argued(key) => Some(key),
            Kind::Mistake(_) | Kind::Progress(_) => None,
        }
    }

    pub fn models(&self) -> &[Model] {
        match &self.kind {
            Kind::Weakening(_, model) | Kind::Mistake(model) => std::slice::from_ref(model),
            Kind::Progress(models) => models,
            Kind::Argued(_) => &[],
        }
    }
}

pub fn all() -> impl Iterator<Item = &'static Case> {
    [
        cow_cell::CASES,
        event_count::CASES,
        channel::CASES,
        list::CASES,
        wakers::CASES,
        contract::CASES,
        claims::CASES,
        lessons::CASES,
    ]
    .into_iter()
    .flatten()
}
