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
    /// The model makes a classic mistake, and fails.
    Mistake(Model, Lesson),
    /// Each model suspends a thread, and shows what becomes of the others.
    Progress(&'static [Model], Lesson),
}

/// What the explorer asks and shows in a case with no ordering to choose.
pub struct Lesson {
    pub listings: &'static [Listing],
    pub question: &'static str,
    pub guesses: [Guess; 3],
    /// What to call each model, if there are several.
    pub titles: &'static [&'static str],
    pub cure: Option<Listing>,
}

pub struct Listing {
    pub caption: &'static str,
    pub file: &'static str,
    pub function: &'static str,
    /// A part of each line that is to be marked.
    pub marked: &'static [&'static str],
}

pub struct Guess {
    pub is_right: bool,
    pub text: &'static str,
    pub why: &'static str,
}

/// The explorer's course, in order.
pub const COURSE: [(&str, &[&str]); 3] = [
    (
        "Races that no memory ordering can fix",
        &[
            "mistake/lock-order",
            "mistake/check-then-pay",
            "mistake/count-then-join",
            "mistake/no-last-look",
            "progress/half-written-slot",
        ],
    ),
    (
        "One thread hands data to another",
        &["fast-ring/fill-release", "fast-ring/stamp-acquire", "cow-cell/publish-release"],
    ),
    (
        "Each thread writes one word, and reads the other's",
        &["event-count/register-fence", "claims/fast-lock"],
    ),
];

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
            Kind::Weakening(key, _) => Some(key),
            Kind::Mistake(..) | Kind::Progress(..) => None,
        }
    }

    pub fn lesson(&self) -> Option<&Lesson> {
        match &self.kind {
            Kind::Weakening(..) => None,
            Kind::Mistake(_, lesson) | Kind::Progress(_, lesson) => Some(lesson),
        }
    }

    pub fn models(&self) -> &[Model] {
        match &self.kind {
            Kind::Weakening(_, model) | Kind::Mistake(model, _) => std::slice::from_ref(model),
            Kind::Progress(models, _) => models,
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
