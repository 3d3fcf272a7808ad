//! Finds the places where the source names an ordering.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::atomic::Ordering;

use proc_macro2::{Delimiter, Ident, LineColumn, TokenStream, TokenTree};

use super::files::{self, PerFile};
use crate::loom_explain::steps::{Effective, Place, ordering_named};

#[derive(PartialEq, Eq, Hash)]
pub struct Site {
    pub file: &'static str,
    pub function: String,
    /// The function or method that it is passed straight to.
    pub call: Option<Call>,
    /// Where the name of the ordering starts.
    pub word: LineColumn,
    /// Which of the call's orderings it is, counted from 0.
    pub position: usize,
    pub written: Ordering,
    /// Whether it is in a `#[test]`, or in a module of tests.
    pub is_in_a_test: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub name: String,
    line: usize,
    /// Where the compiler may say that it is: at its name, or at the start of the path before that.
    columns: RangeInclusive<usize>,
}

impl Call {
    /// The index of the first of its two orderings among its arguments, if it has two.
    fn first_of_two(&self) -> Option<usize> {
        match &*self.name {
            "compare_exchange" | "compare_exchange_weak" => Some(2),
            "fetch_update" | "try_update" => Some(0),
            _ => None,
        }
    }
}

/// The site of `order`, if the call at `place` names it.
pub fn at(place: Place, order: Effective) -> Option<&'static Site> {
    let (line, column) = (place.line as usize, (place.column as usize).saturating_sub(1));
    let is_it = |site: &&Site| {
        site.call.as_ref().is_some_and(|call| {
            // A wrapper may pass one ordering on in any position.
            let fits = site.position == order.position || call.first_of_two().is_none();
            call.line == line && call.columns.contains(&column) && fits
        })
    };
    let named = in_file(place.file).iter().filter(|site| site.written == order.written);
    named.filter(is_it).min_by_key(|site| site.position != order.position)
}

/// The Rust files at `path` or below it, but for those of other packages and those that a build has made.
pub fn files_in(path: &Path) -> Vec<&'static str> {
    let Ok(entries) = fs::read_dir(path) else {
        let is_rust = path.extension().is_some_and(|extension| extension == "rs");
        return Vec::from_iter(is_rust.then(|| &*files::file(&path.to_string_lossy()).path));
    };
    let marks = ["Cargo.toml", "CACHEDIR.TAG", "loom-explain/lock"];
    let is_foreign = |path: &Path| marks.iter().any(|mark| path.join(mark).exists());
    let paths = entries.flatten().map(|entry| entry.path());
    // A link may lead back here.
    let own = paths.filter(|path| !(is_foreign(path) || path.is_symlink() && path.is_dir()));
    own.flat_map(|path| files_in(&path)).collect()
}

/// A file that can't be read has none.
pub fn in_file(path: &str) -> &'static [Site] {
    static SITES: PerFile<Vec<Site>> = PerFile::new();
    SITES.get(path, || in_source(&files::file(path).path, &files::file(path).text)).as_slice()
}

fn in_source(file: &'static str, source: &str) -> Vec<Site> {
    let mut search = Search { file, function: String::new(), found: Vec::new() };
    search.walk(source.parse().unwrap_or_default(), None, false);
    search.found
}

struct Search {
    file: &'static str,
    function: String,
    found: Vec<Site>,
}

impl Search {
    /// `call` is the function or method whose arguments `tokens` are.
    fn walk(&mut self, tokens: TokenStream, call: Option<&Call>, is_in_a_test: bool) {
        let (mut tokens, mut position) = (tokens.into_iter().peekable(), 0);
        // The name before this token, the path that leads to it, and whether a test's body comes next.
        let (mut previous, mut path, mut starts_a_test) = (None::<Ident>, None::<Ident>, false);
        // Where the path that may lead to a call has begun, and how many arguments have ended.
        let (mut start, mut arguments) = (None::<LineColumn>, 0_usize);
        while let Some(token) = tokens.next() {
            let (before, owner) = (previous.take(), path.take());
            let path_start = start.take().filter(|at| at.line == token.span().start().line);
            if is_in_a_path(&token) {
                start = path_start.or(Some(token.span().start()));
            }
            match token {
                TokenTree::Group(group) => {
                    let is_a_test =
                        group.delimiter() == Delimiter::Brace && std::mem::take(&mut starts_a_test);
                    starts_a_test |= group.delimiter() == Delimiter::Bracket
                        && is_a_test_attribute(group.stream());
                    let name = before.filter(|_| group.delimiter() == Delimiter::Parenthesis);
                    let call = name.map(|name| {
                        let LineColumn { line, column } = name.span().start();
                        let columns = path_start.map_or(column, |start| start.column)..=column;
                        Call { name: name.to_string(), line, columns }
                    });
                    self.walk(group.stream(), call.as_ref(), is_in_a_test || is_a_test);
                }
                TokenTree::Ident(word)
                    if word == "use" && tokens.peek().is_some_and(|t| t.to_string() != "<") =>
                {
                    tokens.find(|token| token.to_string() == ";");
                    starts_a_test = false;
                }
                TokenTree::Ident(word) => {
                    let ends_here =
                        tokens.peek().is_none_or(|next| matches!(&*next.to_string(), "," | ";"));
                    let is_an_ordering = ends_here
                        && owner.is_none_or(|owner| owner.to_string().ends_with("Ordering"));
                    if let Some(written) =
                        ordering_named(&word.to_string()).filter(|_| is_an_ordering)
                    {
                        let (file, function) = (self.file, self.function.clone());
                        let (call, word) = (call.cloned(), word.span().start());
                        // The first of two orderings may be a variable.
                        if let Some(first) = call.as_ref().and_then(Call::first_of_two) {
                            let is_last = tokens.clone().nth(1).is_none();
                            position = usize::from(arguments > first && (is_last || first == 0));
                        }
                        let site =
                            Site { file, function, call, word, position, written, is_in_a_test };
                        self.found.push(site);
                        position += 1;
                    } else if before.as_ref().is_some_and(|before| before == "fn") {
                        self.function = word.to_string();
                    }
                    starts_a_test |=
                        word == "tests" && before.is_some_and(|before| before == "mod");
                    previous = Some(word);
                }
                TokenTree::Punct(mark) if mark.as_char() == ':' => {
                    let is_a_path =
                        owner.is_some() || mark.spacing() == proc_macro2::Spacing::Joint;
                    path = owner.or(before).filter(|_| is_a_path);
                }
                TokenTree::Punct(mark) => {
                    starts_a_test &= mark.as_char() != ';';
                    arguments += usize::from(mark.as_char() == ',');
                }
                TokenTree::Literal(_) => {}
            }
        }
    }
}

fn is_in_a_path(token: &TokenTree) -> bool {
    match token {
        TokenTree::Punct(mark) => ":<>$".contains(mark.as_char()),
        _ => matches!(token, TokenTree::Ident(_)),
    }
}

/// Such as `test`, `cfg(test)` or `cfg(all(test, loom))`.
fn is_a_test_attribute(attribute: TokenStream) -> bool {
    needs_tests(&Vec::from_iter(attribute))
}

fn needs_tests(predicate: &[TokenTree]) -> bool {
    match predicate {
        [TokenTree::Ident(name)] => name == "test",
        [TokenTree::Ident(name), TokenTree::Group(list)] => {
            let list = Vec::from_iter(list.stream());
            let mut items = list.split(|token| token.to_string() == ",").filter(|i| !i.is_empty());
            match &*name.to_string() {
                "cfg" | "all" => items.any(needs_tests),
                "any" => items.all(needs_tests),
                _ => false,
            }
        }
        _ => false,
    }
}

#[test]
fn each_ordering_is_found_at_its_call_and_other_names_are_not() {
    let source = "use Ordering::{Acquire, SeqCst};
fn f() -> Acquire<'a> { fence(SeqCst); // Release
    a.compare_exchange(b.load(Relaxed), Profile::Release, Ordering::AcqRel, Acquire); }
const HIDDEN: Ordering = Acquire;
#[test] #[ignore] fn g() { a.store(1, Release) }
#[cfg(all(test, loom))] mod models { fn h() { fence(Acquire) } }
#[cfg(all(any(loom, test), not(test)))]
fn i() { atomic::fence(Release); a.compare_exchange(0, 1, x, Acquire,) }";
    let describe = |site: &Site| {
        let call = site.call.as_ref().map(|c| format!("{} {}:{:?}", c.name, c.line, c.columns));
        let test = if site.is_in_a_test { " test" } else { "" };
        format!("{} {} {:?}{test}", call.unwrap_or_default(), site.position, site.written)
    };
    let found: Vec<_> = in_source("f.rs", source).iter().map(describe).collect();
    let expected = [
        "fence 2:24..=24 0 SeqCst",
        "load 3:25..=25 0 Relaxed",
        "compare_exchange 3:6..=6 0 AcqRel",
        "compare_exchange 3:6..=6 1 Acquire",
        " 0 Acquire",
        "store 5:29..=29 0 Release test",
        "fence 6:46..=46 0 Acquire test",
        "fence 8:9..=17 0 Release",
        "compare_exchange 8:35..=35 1 Acquire",
    ];
    assert_eq!(found, expected);
}
