//! Finds the function around a line, so that a trace can cite it with no line number of the file.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use serde_json::{Value, json};

use crate::loom_explain::code::files;
use crate::loom_explain::steps::Place;

/// `file:line`. Of a path into cargo's caches, only what follows the cache is kept.
pub fn cite(Place { file, line, .. }: Place) -> String {
    if files::is_internal(file) {
        return "(no source)".into();
    }
    let caches = ["/registry/src/", "/git/checkouts/"];
    let inside = caches.iter().find_map(|cache| file.split_once(cache)?.1.split_once('/'));
    format!("{}:{line}", inside.map_or(file, |(_, rest)| rest))
}

/// A function, and one line of it.
#[derive(Debug, PartialEq)]
pub struct Excerpt {
    pub file: String,
    pub function: String,
    pub text: String,
    /// Counted from 0, within `text`.
    pub line: usize,
    /// How many spaces were taken from the start of each line.
    pub indent: usize,
}

impl Excerpt {
    /// Where a column of the file's line is in the excerpt's, as JavaScript counts it.
    pub fn offset_of(&self, column: usize) -> usize {
        let line = self.text.lines().nth(self.line).unwrap_or_default();
        line.chars().take(column.saturating_sub(self.indent)).map(char::len_utf16).sum()
    }

    pub fn to_json(&self) -> Value {
        let Self { file, function, text, line, .. } = self;
        json!({ "file": file, "function": function, "text": text, "line": line })
    }
}

/// Reads each file once.
#[derive(Default)]
pub struct Sources(BTreeMap<String, File>);

impl Sources {
    /// The innermost function around `line`, or else that line. Of another crate's code, only that line is quoted.
    pub fn around(&mut self, path: &str, line: usize) -> Option<Excerpt> {
        let file = self.file(path);
        file.text.lines().nth(line.checked_sub(1)?)?;
        let outside = Function { name: "top level".into(), lines: line..=line };
        let function = file.functions.iter().rfind(|function| function.lines.contains(&line));
        let function = function.unwrap_or(&outside);
        if Path::new(path).is_relative() {
            return Some(file.excerpt(path, &function.name, function.lines.clone(), line));
        }
        let name = format!("a dependency's {}", Path::new(path).file_name()?.display());
        Some(file.excerpt(&name, &function.name, line..=line, line))
    }

    fn file(&mut self, path: &str) -> &File {
        let read = || File::new(files::file(path).text.clone());
        self.0.entry(path.into()).or_insert_with(read)
    }
}

struct File {
    text: String,
    /// An inner function comes after the one around it.
    functions: Vec<Function>,
}

struct Function {
    name: String,
    lines: RangeInclusive<usize>,
}

impl File {
    fn new(text: String) -> Self {
        let mut functions = Vec::new();
        find_functions(text.parse().unwrap_or_default(), &mut functions);
        Self { text, functions }
    }

    fn excerpt(
        &self,
        file: &str,
        name: &str,
        lines: RangeInclusive<usize>,
        line: usize,
    ) -> Excerpt {
        let first = *lines.start();
        let lines: Vec<_> = self.text.lines().take(*lines.end()).skip(first - 1).collect();
        let indent = lines[0].len() - lines[0].trim_start().len();
        let spaces = &lines[0][..indent];
        let lines: Vec<_> = lines.iter().map(|l| l.strip_prefix(spaces).unwrap_or(l)).collect();
        let text = lines.join("\n");
        Excerpt { file: file.into(), function: name.into(), text, line: line - first, indent }
    }
}

fn find_functions(tokens: TokenStream, found: &mut Vec<Function>) {
    let mut tokens = tokens.into_iter().peekable();
    // The name and the first line of a function whose body is still to come.
    let mut signature = None;
    while let Some(token) = tokens.next() {
        match (token, tokens.peek()) {
            (TokenTree::Ident(word), Some(TokenTree::Ident(name))) if word == "fn" => {
                signature = Some((name.to_string(), word.span().start().line));
            }
            (TokenTree::Punct(mark), _) if mark.as_char() == ';' => signature = None,
            (TokenTree::Group(group), _) => {
                if let Some((name, first)) =
                    signature.take_if(|_| group.delimiter() == Delimiter::Brace)
                {
                    found.push(Function { name, lines: first..=group.span_close().end().line });
                }
                find_functions(group.stream(), found);
            }
            _ => {}
        }
    }
}

#[test]
fn an_excerpt_stays_the_same_when_other_lines_move() {
    let code =
        "trait T { fn declared(); }\nimpl S {\n    fn f(g: fn(u8)) {\n        g(1);\n    }\n}";
    let excerpt = |text: String, line| {
        Sources([("s.rs".into(), File::new(text))].into()).around("s.rs", line)
    };
    let found = excerpt(code.into(), 4).unwrap();
    assert_eq!((&*found.function, &*found.text), ("f", "fn f(g: fn(u8)) {\n    g(1);\n}"));
    assert_eq!(found.line, 1);
    assert_eq!(excerpt(format!("// New.\nfn new() {{}}\n{code}"), 6), Some(found));
    assert_eq!(excerpt(code.into(), 2).unwrap().text, "impl S {");
    assert_eq!(excerpt(code.into(), 7), None);
}
