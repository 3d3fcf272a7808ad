//! Finds every ordering in the source that could be weaker.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Ident, LineColumn, TokenStream, TokenTree};

const ORDERINGS: [&str; 5] = ["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"];

/// One ordering of one call, and what it is weakened to.
pub struct Site {
    pub file: PathBuf,
    pub call: String,
    line: usize,
    column: usize,
    /// Where the name of the ordering starts.
    pub word: LineColumn,
    /// Which of the call's orderings this is, counted from 0.
    pub position: usize,
    pub written: String,
    pub weaker: &'static str,
    /// What a case calls this site. It has no line number, so it outlasts most edits.
    pub key: String,
}

impl Site {
    /// The call's place, as `#[track_caller]` reports it.
    pub fn place(&self) -> String {
        format!("{}:{}:{}", self.file.display(), self.line, self.column)
    }

    /// The value of `LOOM_WEAKEN` that makes the call run with `ordering`.
    pub fn request(&self, ordering: &str) -> String {
        format!("{} {} {ordering}", self.place(), self.position)
    }

    /// Every ordering that the language allows here, weakest first. A Relaxed fence is no fence.
    pub fn choices(&self) -> &'static [&'static str] {
        match (self.call.as_str(), self.position) {
            ("load", _) | (_, 1..) => &["Relaxed", "Acquire", "SeqCst"],
            ("store", _) => &["Relaxed", "Release", "SeqCst"],
            _ => &ORDERINGS,
        }
    }

    /// Whether `ordering` is at least as strong as the written one.
    pub fn is_kept_by(&self, ordering: &str) -> bool {
        ordering == self.written
            || ordering == "SeqCst"
            || (ordering == "AcqRel" && self.written != "SeqCst")
    }
}

pub fn in_folder(folder: &Path) -> Vec<Site> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.sort();
    let in_path = |path: PathBuf| match path.is_dir() {
        true => in_folder(&path),
        false => in_source(&path, &fs::read_to_string(&path).unwrap()),
    };
    paths.into_iter().flat_map(in_path).collect()
}

fn in_source(file: &Path, source: &str) -> Vec<Site> {
    let mut search = Search { file, function: String::new(), found: Vec::new() };
    search.walk(source.parse().unwrap(), None);
    search.found
}

struct Search<'a> {
    file: &'a Path,
    function: String,
    found: Vec<Site>,
}

impl Search<'_> {
    /// `call` is the function or method whose arguments `tokens` are.
    fn walk(&mut self, tokens: TokenStream, call: Option<&Ident>) {
        let mut tokens = tokens.into_iter();
        let mut previous: Option<Ident> = None;
        let mut position = 0;
        while let Some(token) = tokens.next() {
            let before = previous.take();
            match token {
                TokenTree::Group(group) => {
                    let call = before.filter(|_| group.delimiter() == Delimiter::Parenthesis);
                    self.walk(group.stream(), call.as_ref());
                }
                TokenTree::Ident(word) if word == "use" => {
                    let import = tokens.by_ref().map(|t| t.to_string()).take_while(|t| t != ";");
                    let import = import.collect::<Vec<_>>().join(" ");
                    let renames =
                        ORDERINGS.iter().any(|name| import.contains(&format!("{name} as")));
                    assert!(!renames, "{}: the audit can't follow {import}", self.file.display());
                }
                // Unit tests are not shipped.
                TokenTree::Ident(word)
                    if word == "tests" && before.as_ref().is_some_and(|word| word == "mod") =>
                {
                    tokens.next();
                }
                TokenTree::Ident(word) if ORDERINGS.iter().any(|name| word == name) => {
                    self.note(&word, call, position);
                    position += 1;
                }
                TokenTree::Ident(word) => {
                    if before.is_some_and(|before| before == "fn") {
                        self.function = word.to_string();
                    }
                    previous = Some(word);
                }
                TokenTree::Punct(_) | TokenTree::Literal(_) => {}
            }
        }
    }

    fn note(&mut self, written: &Ident, call: Option<&Ident>, position: usize) {
        if written == "Relaxed" {
            return;
        }
        let (file, line) = (self.file.display(), written.span().start().line);
        let call =
            call.unwrap_or_else(|| panic!("{file}:{line}: pass {written} straight to a call"));
        // One step weaker: if that is caught, so is anything weaker still.
        let weaker: &[_] = match (&*written.to_string(), &*call.to_string()) {
            (_, "fence") => &["Relaxed"],
            ("SeqCst", "load") => &["Acquire"],
            ("SeqCst", _) if position > 0 => &["Acquire"],
            ("SeqCst", "store") => &["Release"],
            ("SeqCst", _) => &["AcqRel"],
            ("AcqRel", _) => &["Acquire", "Release"],
            _ => &["Relaxed"],
        };
        for weaker in weaker {
            let short = self.file.strip_prefix("src/sync").unwrap_or(self.file).display();
            let key = format!("{short} {} {call} {written}>{weaker}", self.function);
            let earlier = self.found.iter().filter(|site| site.key.starts_with(&key)).count();
            self.found.push(Site {
                file: self.file.into(),
                call: call.to_string(),
                line: call.span().start().line,
                column: call.span().start().column + 1,
                word: written.span().start(),
                position,
                written: written.to_string(),
                weaker,
                key: if earlier == 0 { key } else { format!("{key} #{}", earlier + 1) },
            });
        }
    }
}

#[test]
fn each_ordering_is_found_at_its_call() {
    let source = "use Ordering::{Acquire, SeqCst};
fn f() { fence(SeqCst); // Release
    a.compare_exchange(b.load(Relaxed), 1, Ordering::AcqRel, Acquire); }";
    let sites = in_source(Path::new("f.rs"), source);
    let found: Vec<_> = sites.iter().map(|site| site.request(site.weaker)).collect();
    let expected =
        ["f.rs:2:10 0 Relaxed", "f.rs:3:7 0 Acquire", "f.rs:3:7 0 Release", "f.rs:3:7 1 Relaxed"];
    assert_eq!(found, expected);
    assert_eq!(sites[1].choices(), ORDERINGS);
    assert_eq!(sites[3].choices(), ["Relaxed", "Acquire", "SeqCst"]);
}

#[test]
fn a_key_tells_equal_calls_apart_and_leaves_out_unit_tests() {
    let source =
        "fn f() { a.load(Acquire); b.load(Acquire); } mod tests { fn g() { fence(SeqCst) } }";
    let sites = in_source(Path::new("src/sync/f.rs"), source);
    let keys: Vec<_> = sites.iter().map(|site| &site.key).collect();
    assert_eq!(keys, ["f.rs f load Acquire>Relaxed", "f.rs f load Acquire>Relaxed #2"]);
}

#[test]
#[should_panic(expected = "pass Acquire straight to a call")]
fn an_ordering_that_hides_in_a_constant_is_refused() {
    in_source(Path::new("f.rs"), "const HIDDEN: Ordering = Acquire;");
}
