//! Reads what the source calls a value: the receiver of a method, an argument, or a new value.

use std::ops::Range;

use proc_macro2::{Delimiter, LineColumn, TokenStream, TokenTree};

use super::files::{self, PerFile};
use crate::loom_explain::steps::Place;

/// Their result stands for their receiver.
const TRANSPARENT: [&str; 16] = [
    "add",
    "as_mut",
    "as_ptr",
    "as_ref",
    "assume_init_ref",
    "borrow",
    "cast",
    "clone",
    "deref",
    "expect",
    "get",
    "get_mut",
    "get_ref",
    "get_unchecked",
    "offset",
    "unwrap",
];

/// The tokens of a file. A bracket is a token too.
struct Tokens(Vec<Token>);

struct Token {
    text: String,
    start: LineColumn,
    /// For a bracket, the index of the other one.
    partner: Option<usize>,
    /// The index of the bracket that opens its group.
    parent: Option<usize>,
}

/// A name in an expression: a variable, a field, or a method that returns one.
#[derive(Clone, Copy)]
pub struct Name {
    tokens: &'static Tokens,
    index: usize,
    /// Whether the value is one of its tuple fields, such as `pair.1`.
    pub is_a_tuple: bool,
}

/// The name before the method that is called at `place`.
pub fn receiver(place: Place) -> Option<Name> {
    let (tokens, index) = token_at(place)?;
    tokens.name_before(index.checked_sub(1).filter(|&dot| tokens.text(dot) == ".")?)
}

/// An argument of a call. The receiver of a method is one too.
#[derive(Clone, Copy)]
pub struct Argument {
    tokens: &'static Tokens,
    /// The index after its last token.
    end: usize,
}

/// The name of what is called at `place`, and its arguments.
pub fn call(place: Place) -> Option<(&'static str, Vec<Argument>)> {
    let (tokens, index) = token_at(place)?;
    let open = (index..tokens.0.len()).find(|&i| tokens.0[i].partner.is_some())?;
    let mut path =
        (index..open).take_while(|&i| i == index || !matches!(tokens.text(i), "!" | ";" | "."));
    if tokens.text(open) != "(" || path.clone().count() < open - index {
        return None;
    }
    // A turbofish may follow the name.
    let turbofish = path.find(|&i| tokens.text(i) == "<").filter(|_| tokens.text(open - 1) == ">");
    let name = turbofish.map_or(open.checked_sub(1), |angle| angle.checked_sub(3))?;
    let receiver = index.checked_sub(1).filter(|&dot| tokens.text(dot) == ".");
    let ends = receiver.into_iter().chain(tokens.items(open).into_iter().map(|item| item.end));
    Some((tokens.text(name), ends.map(|end| Argument { tokens, end }).collect()))
}

/// If `function` is called at `place`, the argument for its parameter at `position`.
pub fn argument(place: Place, function: &str, position: usize) -> Option<Argument> {
    call(place).filter(|call| call.0 == function)?.1.get(position).copied()
}

impl Argument {
    /// The last name in it.
    pub fn name(self) -> Option<Name> {
        self.tokens.name_before(self.end)
    }

    /// Where its last token starts.
    pub fn last_word(self) -> LineColumn {
        self.tokens.0[self.end - 1].start
    }

    /// Its name, if it is only that.
    pub fn variable(self) -> Option<Name> {
        let is_alone = matches!(self.tokens.text(self.end.checked_sub(2)?), "(" | ",");
        self.name().filter(|name| is_alone && name.index + 1 == self.end)
    }
}

/// The variable, field or static whose value is made at `place`, or holds what is made there.
pub fn assignee(place: Place) -> Option<&'static str> {
    let (tokens, mut index) = token_at(place)?;
    // The index of the value in a tuple that has been passed.
    let mut element = None::<usize>;
    loop {
        let start = tokens.start_of_item(index);
        // A closure, like a block, may do anything with the value.
        if (start..index).any(|i| tokens.text(i) == "|") {
            return None;
        } else if let Some(pattern) = tokens.pattern_of(start..index) {
            let name = match (tokens.text(pattern), element) {
                ("(", Some(element)) => tokens.items(pattern).get(element)?.end - 1,
                (_, None) => pattern,
                _ => return None,
            };
            return Some(tokens.text(name)).filter(|_| tokens.is_a_name(name));
        }
        let open = tokens.0[index].parent.filter(|&open| tokens.text(open) != "{")?;
        let is_a_call = open > 0 && (tokens.is_a_name(open - 1) || tokens.text(open - 1) == ">");
        let items = tokens.items(open);
        if tokens.text(open) == "(" && items.len() > 1 {
            if is_a_call || element.is_some() {
                return None;
            }
            element = items.iter().position(|item| item.contains(&index));
        }
        index = open;
    }
}

impl Name {
    pub fn text(self) -> &'static str {
        self.tokens.text(self.index)
    }

    /// For a field, the name before its dot.
    pub fn owner(self) -> Option<Self> {
        let dot = self.index.checked_sub(1).filter(|&dot| self.tokens.text(dot) == ".")?;
        self.tokens.name_before(dot)
    }

    pub fn is_a_field(self) -> bool {
        self.index > 0 && self.tokens.text(self.index - 1) == "."
    }

    /// For a parameter, its function and its position. `self` is one too.
    pub fn parameter(self) -> Option<(&'static str, usize)> {
        let tokens = self.tokens;
        let blocks = self.groups().filter(|&open| tokens.text(open) == "{");
        let mut signatures = blocks.map(|open| tokens.start_of_statement(open)..open);
        let keyword = signatures.find_map(|mut all| all.find(|&i| tokens.text(i) == "fn"))?;
        let is_the_list =
            |&open: &usize| tokens.text(open) == "(" && !tokens.text(open - 1).starts_with("Fn");
        let parameters = tokens.items((keyword..self.index).find(is_the_list)?);
        let declares = |parameter: &Range<usize>| {
            let mut pattern = parameter.clone().take_while(|&i| tokens.text(i) != ":");
            pattern.any(|i| tokens.text(i) == self.text())
        };
        Some((tokens.text(keyword + 1), parameters.iter().position(declares)?))
    }

    /// For a variable that is a clone of another value, that value's name.
    pub fn original(self) -> Option<Self> {
        let tokens = self.tokens;
        let is_in_scope = |&i: &usize| self.groups().any(|open| tokens.0[i].parent == Some(open));
        let outermost = self.groups().last()?;
        let statements = (outermost..self.index).rev().filter(|&i| tokens.text(i) == "let");
        let value = statements.filter(is_in_scope).find_map(|start| self.value_in(start))?;
        let is_a_clone = value.clone().any(|i| tokens.text(i) == "clone");
        tokens.name_before(value.end).filter(|_| is_a_clone)
    }

    /// The expression that the `let` at `start` gives this name, if that statement has ended before it.
    fn value_in(self, start: usize) -> Option<Range<usize>> {
        let tokens = self.tokens;
        let is_own =
            |i: usize, text| tokens.0[i].parent == tokens.0[start].parent && tokens.text(i) == text;
        let equals = (start..self.index).find(|&i| is_own(i, "="))?;
        let value = equals + 1..(equals..self.index).find(|&i| is_own(i, ";"))?;
        let pattern = tokens.pattern_of(start..value.start)?;
        if tokens.text(pattern) != "(" {
            return Some(value).filter(|_| tokens.text(pattern) == self.text());
        }
        let element =
            tokens.items(pattern).iter().position(|p| tokens.text(p.end - 1) == self.text())?;
        let elements = (tokens.text(value.start) == "(").then(|| tokens.items(value.start));
        Some(elements.and_then(|elements| elements.get(element).cloned()).unwrap_or_default())
    }

    /// The opening brackets around it, from the innermost outwards.
    fn groups(self) -> impl Iterator<Item = usize> {
        std::iter::successors(self.tokens.0[self.index].parent, |&open| self.tokens.0[open].parent)
    }
}

fn token_at(place: Place) -> Option<(&'static Tokens, usize)> {
    static TOKENS: PerFile<Tokens> = PerFile::new();
    let tokens = TOKENS.get(place.file, || Tokens::new(&files::file(place.file).text));
    let start =
        LineColumn { line: place.line as usize, column: (place.column as usize).checked_sub(1)? };
    Some((tokens, tokens.0.binary_search_by_key(&start, |token| token.start).ok()?))
}

impl Tokens {
    fn new(source: &str) -> Self {
        let mut tokens = Self(Vec::new());
        tokens.add(source.parse().unwrap_or_default(), None);
        // A doc comment becomes several tokens with one position.
        (1..tokens.0.len())
            .for_each(|i| tokens.0[i].start = tokens.0[i].start.max(tokens.0[i - 1].start));
        tokens
    }

    fn add(&mut self, stream: TokenStream, parent: Option<usize>) {
        for tree in stream {
            let (open, start) = (self.0.len(), tree.span().start());
            let TokenTree::Group(group) = tree else {
                self.0.push(Token { text: tree.to_string(), start, partner: None, parent });
                continue;
            };
            let [opening, closing] = match group.delimiter() {
                Delimiter::Parenthesis | Delimiter::None => ["(", ")"],
                Delimiter::Bracket => ["[", "]"],
                Delimiter::Brace => ["{", "}"],
            };
            self.0.push(Token { text: opening.into(), start, partner: None, parent });
            self.add(group.stream(), Some(open));
            self.0[open].partner = Some(self.0.len());
            let start = group.span_close().start();
            self.0.push(Token { text: closing.into(), start, partner: Some(open), parent });
        }
    }

    fn text(&self, index: usize) -> &str {
        self.0.get(index).map_or("", |token| &token.text)
    }

    fn is_a_name(&self, index: usize) -> bool {
        let text = self.text(index);
        let is_a_word = text.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let is_a_keyword =
            ["_", "if", "in", "let", "match", "return", "unsafe", "while"].contains(&text);
        is_a_word && !is_a_keyword && (index == 0 || self.text(index - 1) != "$")
    }

    /// The last name in the expression that ends before `end`. It skips indexes and tuple fields.
    fn name_before(&'static self, mut end: usize) -> Option<Name> {
        let mut is_a_tuple = false;
        loop {
            let last = end.checked_sub(1)?;
            let callee = self.0[last].partner.and_then(|open| open.checked_sub(1));
            end = match (self.text(last), callee.filter(|&callee| self.is_a_name(callee))) {
                ("]", _) => self.0[last].partner?,
                (")", Some(callee)) if TRANSPARENT.contains(&self.text(callee)) => {
                    // `Arc::clone(&x)` has its value inside the brackets.
                    if self.text(callee.checked_sub(1)?) == "." { callee } else { last }
                }
                (")", Some(callee)) => callee + 1,
                (")" | "}" | "." | "?", _) => last,
                (number, _) if number.starts_with(|c: char| c.is_ascii_digit()) => {
                    is_a_tuple = true;
                    last
                }
                _ => {
                    return self.is_a_name(last).then_some(Name {
                        tokens: self,
                        index: last,
                        is_a_tuple,
                    });
                }
            };
        }
    }

    /// What the commas divide the group at `open` into.
    fn items(&self, open: usize) -> Vec<Range<usize>> {
        let (close, mut angles) = (self.0[open].partner.unwrap_or(open), 0_usize);
        let mut is_a_comma = |i: usize| {
            // A type such as `Pair<A, B>` is one item.
            match (self.text(i - 1), self.text(i)) {
                (before, "<") if before.starts_with(|c: char| c.is_uppercase() || c == ':') => {
                    angles += 1
                }
                (before, ">") if before != "-" => angles = angles.saturating_sub(1),
                _ => {}
            }
            self.text(i) == "," && angles == 0
        };
        let own = (open + 1..close).filter(|&i| self.0[i].parent == Some(open));
        let (mut items, mut start) = (Vec::new(), open + 1);
        for end in own.filter(|&i| is_a_comma(i)).chain([close]) {
            items.extend((start < end).then_some(start..end));
            start = end + 1;
        }
        items
    }

    fn start_of_statement(&self, index: usize) -> usize {
        let parent = self.0[index].parent;
        let first = parent.map_or(0, |open| open + 1);
        let ends_one = |&i: &usize| self.0[i].parent == parent && matches!(self.text(i), ";" | "}");
        (first..index).rfind(ends_one).map_or(first, |end| end + 1)
    }

    /// The start of the statement, field or element that has the token at `index`.
    fn start_of_item(&self, index: usize) -> usize {
        let items = self.0[index].parent.map(|open| self.items(open)).unwrap_or_default();
        let item = items.iter().find(|item| item.contains(&index));
        self.start_of_statement(index).max(item.map_or(0, |item| item.start))
    }

    /// If these tokens begin with `let PATTERN =`, `static NAME:` or `FIELD:`, the index of that pattern.
    fn pattern_of(&self, mut tokens: Range<usize>) -> Option<usize> {
        let declares = matches!(self.text(tokens.start), "let" | "static");
        let pattern =
            tokens.find(|&i| !matches!(self.text(i), "let" | "static" | "mut" | "ref"))?;
        let is_a_field = self.text(pattern + 1) == ":" && self.text(pattern + 2) != ":";
        (declares || is_a_field).then_some(pattern)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The place of the first `call` in `source`.
    fn place(source: &str, call: &str) -> (Place, tempfile::NamedTempFile) {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, source).unwrap();
        let column = source.find(call).unwrap() as u32 + 1;
        (Place { file: file.path().display().to_string().leak(), line: 1, column }, file)
    }

    #[test]
    fn a_receiver_is_named_after_its_field() {
        for expression in [
            "x = self.saved[field.index()]",
            "saved.0.1",
            "self   .saved(a[1])  ",
            "unsafe { &*saved.as_ptr() }",
            "(*node).saved.get(1)?",
        ] {
            let (place, _file) = place(&format!("{expression}.load()"), "load");
            assert_eq!(receiver(place).map(Name::text), Some("saved"), "{expression}");
        }
    }

    #[test]
    fn a_new_value_is_named_after_its_variable_or_field() {
        for (statement, name) in [
            ("let mut tail: Arc<Pair<A, B>> = Arc::new(Word::new());", Some("tail")),
            ("Self { head: a(), tail: sync::Arc::new([Word::new(), b]) }", Some("tail")),
            ("let (head, mut tail) = (a(), Arc::new(Word::new()));", Some("tail")),
            ("static ref TAIL: T = Word::new();", Some("TAIL")),
            ("let pair = (a(), Word::new());", None),
            ("let _ = Word::new();", None),
            ("let handle = spawn(|| Word::new());", None),
            ("let new = || Word::new();", None),
            ("Self(loom::Word::new())", None),
        ] {
            let (place, _file) = place(&format!("{{ first(); {statement} }}"), "Word");
            assert_eq!(assignee(place), name, "{statement}");
        }
    }
}
