//! Finds the orderings above Relaxed in the source, and says what is one step weaker.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use proc_macro2::{Delimiter, Ident, LineColumn, TokenStream, TokenTree};

use super::steps::{ORDERINGS, ordering_named};

/// What a call does with one of its orderings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Also a CAS that fails.
    Load,
    Store,
    Update,
    Fence,
}

impl Access {
    /// `position` counts the call's orderings from 0.
    pub fn of(call: &str, position: usize) -> Self {
        match (call, position) {
            ("load", _) | (_, 1..) => Self::Load,
            ("store", _) => Self::Store,
            ("fence", _) => Self::Fence,
            _ => Self::Update,
        }
    }

    /// Every ordering that the language allows, weakest first. A Relaxed fence is no fence.
    pub fn choices(self) -> &'static [Ordering] {
        match self {
            Self::Load => &[Relaxed, Acquire, SeqCst],
            Self::Store => &[Relaxed, Release, SeqCst],
            Self::Update | Self::Fence => &ORDERINGS,
        }
    }

    /// If these are caught, so is anything weaker still.
    pub fn one_step_weaker(self, written: Ordering) -> &'static [Ordering] {
        match (written, self) {
            (SeqCst, Self::Load) => &[Acquire],
            (SeqCst, Self::Store) => &[Release],
            (SeqCst, _) => &[AcqRel],
            (AcqRel, _) => &[Acquire, Release],
            _ => &[Relaxed],
        }
    }
}

/// One place where the source names an ordering.
pub struct Site {
    pub file: PathBuf,
    pub function: String,
    /// The function or method that it is passed straight to, and where that name starts.
    pub call: Option<(String, LineColumn)>,
    /// Where the name of the ordering starts.
    pub word: LineColumn,
    pub position: usize,
    pub written: Ordering,
    /// Whether it is in a `#[test]`, or in a module of tests.
    pub is_in_a_test: bool,
}

/// In the order of the paths. A file that can't be read has none.
pub fn in_folder(path: &Path) -> Vec<Site> {
    let Ok(entries) = fs::read_dir(path) else {
        let source =
            path.extension().filter(|e| *e == "rs").and_then(|_| fs::read_to_string(path).ok());
        return in_source(path, &source.unwrap_or_default());
    };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    // A link may lead back here, and a folder with either of these files is not this crate's source.
    let is_foreign =
        |path: &Path| ["Cargo.toml", "CACHEDIR.TAG"].iter().any(|f| path.join(f).exists());
    paths.retain(|path| !(is_foreign(path) || path.is_symlink() && path.is_dir()));
    paths.sort();
    paths.iter().flat_map(|path| in_folder(path)).collect()
}

fn in_source(file: &Path, source: &str) -> Vec<Site> {
    let mut search = Search { file, function: String::new(), found: Vec::new() };
    search.walk(source.parse().unwrap_or_default(), None, false);
    search.found
}

struct Search<'a> {
    file: &'a Path,
    function: String,
    found: Vec<Site>,
}

impl Search<'_> {
    /// `call` is the function or method whose arguments `tokens` are.
    fn walk(&mut self, tokens: TokenStream, call: Option<&Ident>, is_in_a_test: bool) {
        let (mut tokens, mut position) = (tokens.into_iter().peekable(), 0);
        // The name before this token, the path that leads to it, and whether a test's body comes next.
        let (mut previous, mut path, mut starts_a_test) = (None::<Ident>, None::<Ident>, false);
        while let Some(token) = tokens.next() {
            let (before, owner) = (previous.take(), path.take());
            match token {
                TokenTree::Group(group) => {
                    let is_a_test =
                        group.delimiter() == Delimiter::Brace && std::mem::take(&mut starts_a_test);
                    starts_a_test |= group.delimiter() == Delimiter::Bracket
                        && is_a_test_attribute(group.stream());
                    let call = before.filter(|_| group.delimiter() == Delimiter::Parenthesis);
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
                        let (file, function) = (self.file.into(), self.function.clone());
                        let call = call.map(|call| (call.to_string(), call.span().start()));
                        let word = word.span().start();
                        let site =
                            Site { file, function, call, word, position, written, is_in_a_test };
                        self.found.extend((written != Relaxed).then_some(site));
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
                TokenTree::Punct(mark) => starts_a_test &= mark.as_char() != ';',
                TokenTree::Literal(_) => {}
            }
        }
    }
}

/// Such as `test`, `cfg(test)` or `cfg(all(test, loom))`.
fn is_a_test_attribute(attribute: TokenStream) -> bool {
    let text = attribute.to_string().replace(' ', "");
    let needs_tests =
        text.starts_with("cfg(all(") && (text.contains("all(test") || text.contains(",test)"));
    needs_tests || matches!(&*text, "test" | "cfg(test)")
}

#[test]
fn each_ordering_is_found_at_its_call_and_other_names_are_not() {
    let source = "use Ordering::{Acquire, SeqCst};
fn f() -> Acquire<'a> { fence(SeqCst); // Release
    a.compare_exchange(b.load(Relaxed), Profile::Release, Ordering::AcqRel, Acquire); }
const HIDDEN: Ordering = Acquire;
#[test] #[ignore] fn g() { a.store(1, Release) }
#[cfg(all(test, loom))] mod models { fn h() { fence(Acquire) } }
#[cfg(not(test))] fn i() { fence(Release) }";
    let describe = |site: &Site| {
        let call = site.call.as_ref().map(|(name, at)| format!("{name} {}:{}", at.line, at.column));
        let test = if site.is_in_a_test { " test" } else { "" };
        format!("{} {} {:?}{test}", call.unwrap_or_default(), site.position, site.written)
    };
    let found: Vec<_> = in_source(Path::new("f.rs"), source).iter().map(describe).collect();
    let expected = [
        "fence 2:24 0 SeqCst",
        "compare_exchange 3:6 0 AcqRel",
        "compare_exchange 3:6 1 Acquire",
        " 0 Acquire",
        "store 5:29 0 Release test",
        "fence 6:46 0 Acquire test",
        "fence 7:27 0 Release",
    ];
    assert_eq!(found, expected);
}
