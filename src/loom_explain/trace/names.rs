//! Gives threads, words and values the names that a reader knows from the source.

use std::collections::BTreeMap;
use std::fs;

use super::Style;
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
    /// The addresses in the trace, in the order in which they were first read or written.
    addresses: Vec<u64>,
}

impl Names {
    pub fn new(trace: &Trace, style: Style<'_>) -> Self {
        let mut objects = layouts(trace, style);
        let names: Vec<_> = objects.values().map(|layout| layout.name.clone()).collect();
        for (index, layout) in objects.values_mut().enumerate() {
            let namesakes = |names: &[String]| names.iter().filter(|n| **n == layout.name).count();
            if namesakes(&names) > 1 {
                layout.name = format!("{}[{}]", layout.name, namesakes(&names[..index]));
            }
        }
        let mut addresses = Vec::new();
        for step in &trace.steps {
            let layout = step.object.and_then(|object| objects.get(&object));
            if let (Some(Layout { decode: None, .. }), Some(value @ PAGE..)) = (layout, value(step))
                && !addresses.contains(&(value & !TAG))
            {
                addresses.push(value & !TAG);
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
                let earlier = self.addresses.iter().take_while(|&&address| address != value & !TAG);
                let tag =
                    if value & TAG == 0 { String::new() } else { format!(" + {}", value & TAG) };
                format!("address {}{tag}", earlier.count() + 1)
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
        if let (Action::Call(Verb::Spawn(thread)), Some(name)) = (step.action, assignee(step.place))
            && trace.steps.iter().filter(|other| other.place == step.place).count() == 1
            && !names.values().any(|other| *other == name)
        {
            names.insert(thread, name);
        }
    }
    names.extend(trace.names.iter().cloned());
    let quoted = |(thread, name): (_, String)| (thread, [name.clone(), format!("`{name}`")]);
    let roles = roles.split_terminator(',').map(|role| [role.into(), format!("the {role}")]);
    names.into_iter().map(quoted).chain(roles.enumerate()).collect()
}

fn layouts(trace: &Trace, style: Style<'_>) -> BTreeMap<Object, Layout> {
    let steps = &trace.steps;
    let mut accesses = BTreeMap::<Object, Vec<Place>>::new();
    for step in steps.iter().chain(&trace.begun) {
        let Some(object) = step.object else { continue };
        let places = accesses.entry(object).or_default();
        places.extend((!places.contains(&step.place)).then_some(step.place));
    }
    let created = accesses.keys().map(|object| steps[object.0].place);
    let given: BTreeMap<_, _> = created.filter_map(|at| Some((at, assignee(at)?))).collect();
    let layout = |(object, mut places): (Object, Vec<Place>)| {
        // `note.load(..)` names a word better than `shared.1.load(..)` does.
        places.sort_by_cached_key(|&place| is_on_a_tuple_field(place));
        let access = places.iter().find_map(|&place| Some((place.file, receiver(place)?)));
        let (file, name) = access.unwrap_or(("", "self".into()));
        let layout =
            (style.layout)(Word { object, file, name: &name, steps }).unwrap_or_else(|| {
                // A clone of an `Arc` has another name in each thread, so the first name is the best.
                let is_unique = |name: &&String| given.values().filter(|n| n == name).count() == 1;
                let name = given.get(&steps[object.0].place).filter(is_unique).unwrap_or(&name);
                plain(if name == "self" { "value" } else { name }, object, steps)
            });
        (object, layout)
    };
    accesses.into_iter().map(layout).collect()
}

fn plain(name: &str, object: Object, steps: &[Step]) -> Layout {
    let Action::Create(shape) = steps[object.0].action else { unreachable!("it names a creation") };
    // Linux and macOS put the heap here. Only how a value is shown depends on this guess.
    let is_an_address = |value: u64| (1 << 46..1 << 48).contains(&value) && value.count_ones() > 8;
    let mut values = steps.iter().filter(|step| step.object == Some(object)).filter_map(value);
    let decode: Option<fn(u64) -> String> = match shape.holds {
        Holds::Pointer => None,
        Holds::Bool => Some(|value| (value != 0).to_string()),
        Holds::Signed => Some(|value| (value as i64).to_string()),
        _ if values.any(is_an_address) => None,
        _ => Some(|value| value.to_string()),
    };
    Layout { name: name.into(), decode: decode.map(|decode| Box::new(decode) as _) }
}

/// The name before the method that is called at `place`.
fn receiver(place: Place) -> Option<String> {
    last_name(source_before(place)?.trim_end().strip_suffix('.')?)
}

/// The variable or the field whose value is made at `place`, if it is named on that line.
fn assignee(place: Place) -> Option<String> {
    last_assignee(source_before(place)?.rsplit('\n').next()?)
}

fn last_assignee(line: &str) -> Option<String> {
    let line = line.rsplit([';', '{', ',', '|']).next()?.replace("::", "").replace("mut ", "");
    let (name, _) = line.split_once([':', '='])?;
    let name = name.trim().trim_start_matches("let ").trim_start_matches("static ref ");
    (name.chars().all(is_in_a_name) && name.contains(char::is_alphabetic)).then(|| name.into())
}

fn is_on_a_tuple_field(place: Place) -> bool {
    let before = source_before(place).unwrap_or_default();
    before.trim_end_matches('.').ends_with(|c: char| c.is_ascii_digit())
}

fn is_in_a_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn source_before(place: Place) -> Option<String> {
    let source = fs::read_to_string(place.file).ok()?;
    let mut lines = source.split_inclusive('\n');
    let mut before: String = lines.by_ref().take(place.line as usize - 1).collect();
    before.extend(lines.next()?.chars().take(place.column as usize - 1));
    Some(before)
}

/// Skips indexes, arguments and tuple fields.
fn last_name(expression: &str) -> Option<String> {
    let mut depth = 0;
    let outside_brackets = expression.chars().rev().filter(|c| {
        depth += i32::from(matches!(c, ')' | ']')) - i32::from(matches!(c, '(' | '['));
        depth == 0
    });
    let reversed: String = outside_brackets.collect();
    let mut words = reversed.split(|c| !is_in_a_name(c));
    Some(words.find(|word| word.contains(char::is_alphabetic))?.chars().rev().collect())
}

#[test]
fn a_word_is_named_after_its_field() {
    for expression in ["x = self.saved[field.index()]", "(saved.0", "self   .saved(a[1])  "] {
        assert_eq!(last_name(expression).as_deref(), Some("saved"));
    }
}

#[test]
fn a_new_value_is_named_after_its_variable_or_field() {
    for line in ["  let mut tail: Arc<T> = Arc::new(", "Self { head: a(), tail: sync::Arc::new("] {
        assert_eq!(last_assignee(line).as_deref(), Some("tail"));
    }
    assert_eq!(
        ["let (a, b) = (", "let _ = ", "Self(loom::cell::"].map(last_assignee),
        [None, None, None]
    );
}
