//! Gives threads, words and values the names that a reader knows from the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use lockfree_games::sync::shim::layouts::{Contents, Layout};
use lockfree_games::sync::shim::trace::{Object, Place, Trace};

pub struct Names {
    threads: Vec<String>,
    objects: BTreeMap<Object, Layout>,
    /// The addresses in the trace, in the order in which they were first read or written.
    addresses: Vec<u64>,
}

impl Names {
    /// `threads` is a list with commas, which may be too short.
    pub fn new(trace: &Trace, threads: &str) -> Self {
        let accesses = trace.steps.iter().map(|step| (step.place, step.object));
        let mut objects = BTreeMap::<_, Layout>::new();
        let mut accesses: Vec<_> = accesses.chain(trace.begun.into_iter().flatten()).collect();
        // `note.load(..)` names a word better than `shared.1.load(..)` does.
        accesses.sort_by_cached_key(|&(place, _)| is_on_a_tuple_field(place));
        for (place, object) in accesses {
            if let Some(object) = object.filter(|object| !objects.contains_key(object)) {
                let file = file_name(place.file());
                let layout =
                    |name: String| (object, Layout::of(object, &file, &name, &trace.steps));
                objects.extend(receiver(place).map(layout));
            }
        }
        let names: Vec<_> = objects.values().map(|layout| layout.name.clone()).collect();
        for (index, layout) in objects.values_mut().enumerate() {
            let namesakes = |names: &[String]| names.iter().filter(|n| **n == layout.name).count();
            if namesakes(&names) > 1 {
                layout.name = format!("{}[{}]", layout.name, namesakes(&names[..index]));
            }
        }

        let mut addresses = Vec::new();
        for step in &trace.steps {
            let contents =
                step.object.and_then(|object| objects.get(&object)).map(|layout| &layout.contents);
            if let (Some(Contents::Address), Some(value)) = (contents, step.action.value())
                && value != 0
                && !addresses.contains(&value)
            {
                addresses.push(value);
            }
        }
        let threads = threads.split_terminator(',').map(String::from).collect();
        Self { threads, objects, addresses }
    }

    pub fn thread(&self, thread: usize) -> String {
        self.threads.get(thread).cloned().unwrap_or_else(|| format!("thread {thread}"))
    }

    pub fn object(&self, object: Object) -> &str {
        self.objects.get(&object).map_or("word", |layout| &layout.name)
    }

    /// The entries of `layouts::KNOWN` that matched a word.
    pub fn known_layouts(&self) -> BTreeSet<usize> {
        self.objects.values().filter_map(|layout| layout.entry).collect()
    }

    pub fn value(&self, object: Object, value: u64) -> String {
        match self.objects.get(&object).map(|layout| &layout.contents) {
            None => value.to_string(),
            Some(Contents::Decoded(decode)) => decode(value),
            Some(Contents::Address) if value == 0 => "null".into(),
            Some(Contents::Address) => {
                let earlier = self.addresses.iter().take_while(|&&address| address != value);
                format!("address {}", earlier.count() + 1)
            }
        }
    }
}

pub fn file_name(path: &str) -> String {
    Path::new(path).file_name().unwrap_or_default().to_string_lossy().into()
}

/// The name before the method that is called at `place`.
fn receiver(place: Place) -> Option<String> {
    last_name(source_before(place)?.trim_end().strip_suffix('.')?)
}

fn is_on_a_tuple_field(place: Place) -> bool {
    let before = source_before(place).unwrap_or_default();
    before.trim_end_matches('.').ends_with(|c: char| c.is_ascii_digit())
}

fn is_in_a_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn source_before(place: Place) -> Option<String> {
    let source = fs::read_to_string(place.file()).ok()?;
    let mut lines = source.lines();
    let mut before: String = lines.by_ref().take(place.line() as usize - 1).collect();
    before.extend(lines.next()?.chars().take(place.column() as usize - 1));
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
