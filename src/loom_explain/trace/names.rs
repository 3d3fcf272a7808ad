//! Gives threads, words and values the names that a reader knows from the source.

use std::collections::{BTreeMap, HashSet};

use super::Style;
use super::words::{self, Use};
use crate::loom_explain::code::expressions;
use crate::loom_explain::steps::{Action, Holds, Object, Place, Step, Trace, Verb};

/// The low bits of a pointer, which may hold a tag.
const TAG: u64 = 7;
/// No address is in the first page.
const PAGE: u64 = 4096;

/// What a project is asked to lay out.
pub struct Word<'a> {
    pub object: Object,
    /// Where it is first accessed, and what the code there calls it.
    pub file: &'a str,
    pub name: &'a str,
    pub steps: &'a [Step],
}

pub struct Layout {
    pub name: String,
    /// `None` for an address, which differs from run to run.
    pub decode: Option<Box<dyn Fn(u64) -> String>>,
}

pub struct Names {
    /// Each thread's name alone, and in a sentence.
    threads: BTreeMap<usize, [String; 2]>,
    objects: BTreeMap<Object, Layout>,
    /// Numbers the addresses in the trace, in the order in which they were first read or written.
    addresses: BTreeMap<u64, usize>,
}

impl Names {
    /// `frames` has the callers of each step, as far as they are known.
    pub fn new(trace: &Trace, frames: &[Vec<Place>], style: Style<'_>) -> Self {
        let mut objects = layouts(trace, frames, style);
        let mut namesakes = BTreeMap::<String, Vec<&mut Layout>>::new();
        for layout in objects.values_mut() {
            namesakes.entry(layout.name.clone()).or_default().push(layout);
        }
        for all in namesakes.into_values().filter(|all| all.len() > 1) {
            all.into_iter().enumerate().for_each(|(n, layout)| layout.name += &format!("[{n}]"));
        }
        let mut addresses = BTreeMap::new();
        for step in &trace.steps {
            let layout = step.object.and_then(|object| objects.get(&object));
            if let (Some(Layout { decode: None, .. }), Some(value @ PAGE..)) = (layout, value(step))
            {
                let number = addresses.len() + 1;
                addresses.entry(value & !TAG).or_insert(number);
            }
        }
        Self { threads: threads(trace, style.roles), objects, addresses }
    }

    pub fn thread(&self, thread: usize) -> String {
        self.threads.get(&thread).map_or(format!("thread {thread}"), |names| names[0].clone())
    }

    pub fn subject(&self, thread: usize) -> String {
        self.threads.get(&thread).map_or(format!("thread {thread}"), |names| names[1].clone())
    }

    pub fn object(&self, object: Object) -> &str {
        self.objects.get(&object).map_or("word", |layout| &layout.name)
    }

    pub fn value(&self, object: Object, value: u64) -> String {
        match self.objects.get(&object).map(|layout| &layout.decode) {
            Some(Some(decode)) => decode(value),
            Some(None) if value == 0 => "null".into(),
            Some(None) if value >= PAGE => {
                let number = self.addresses.get(&(value & !TAG)).copied();
                let tag =
                    if value & TAG == 0 { String::new() } else { format!(" + {}", value & TAG) };
                format!("address {}{tag}", number.unwrap_or(self.addresses.len() + 1))
            }
            _ => value.to_string(),
        }
    }
}

fn value(step: &Step) -> Option<u64> {
    if let Action::Create(shape) = step.action { Some(shape.initial) } else { step.action.value() }
}

/// A thread has its role, or else its own name, or that of the variable that holds its handle.
fn threads(trace: &Trace, roles: &str) -> BTreeMap<usize, [String; 2]> {
    let mut names = BTreeMap::from([(0, "main".to_owned())]);
    for step in &trace.steps {
        if let Action::Call(Verb::Spawn(thread)) = step.action
            && let Some(name) = expressions::assignee(step.place)
            && trace.steps.iter().filter(|other| other.place == step.place).count() == 1
            && !names.values().any(|other| other == name)
        {
            names.insert(thread, name.into());
        }
    }
    names.extend(trace.names.iter().cloned());
    let quoted = |(thread, name): (_, String)| (thread, [name.clone(), format!("`{name}`")]);
    let roles = roles.split_terminator(',').map(|role| [role.into(), format!("the {role}")]);
    names.into_iter().map(quoted).chain(roles.enumerate()).collect()
}

fn layouts(trace: &Trace, frames: &[Vec<Place>], style: Style<'_>) -> BTreeMap<Object, Layout> {
    let (mut uses, mut seen) = (BTreeMap::<Object, Vec<Use<'_>>>::new(), HashSet::new());
    let mut holds_addresses = HashSet::new();
    for (index, step) in trace.steps.iter().chain(&trace.begun).enumerate() {
        let Some(object) = step.object else { continue };
        let (frames, all) =
            (frames.get(index).map_or(&[][..], Vec::as_slice), uses.entry(object).or_default());
        // The callers of a drop lead to whatever held the word.
        if step.action != Action::Free && seen.insert((object, step.thread, step.place, frames)) {
            all.push(Use { step, frames });
        }
        holds_addresses.extend(value(step).filter(|&value| is_an_address(value)).map(|_| object));
    }
    let layout = |(object, name): (Object, String)| {
        let given = style.layout.map(|layout| {
            let receivers = uses[&object].iter().map(|one| one.step.place);
            let receivers = receivers.filter_map(|at| Some((at.file, expressions::receiver(at)?)));
            let first = receivers.min_by_key(|(_, name)| name.is_a_tuple);
            let (file, name) = first.map_or(("", "self"), |(file, name)| (file, name.text()));
            layout(Word { object, file, name, steps: &trace.steps })
        });
        let plain = || plain(name, &trace.steps[object.0], holds_addresses.contains(&object));
        (object, given.unwrap_or_else(plain))
    };
    words::names(&trace.steps, &uses).into_iter().map(layout).collect()
}

/// Linux and macOS put the heap here. Only how a value is shown depends on this guess.
fn is_an_address(value: u64) -> bool {
    (1 << 46..1 << 48).contains(&value) && value.count_ones() > 8
}

fn plain(name: String, creation: &Step, holds_addresses: bool) -> Layout {
    let Action::Create(shape) = creation.action else { unreachable!("it names a creation") };
    let decode: Option<fn(u64) -> String> = match shape.holds {
        Holds::Pointer => None,
        Holds::Bool => Some(|value| (value != 0).to_string()),
        Holds::Signed => Some(|value| (value as i64).to_string()),
        _ if holds_addresses => None,
        _ => Some(|value| value.to_string()),
    };
    Layout { name, decode: decode.map(|decode| Box::new(decode) as _) }
}
