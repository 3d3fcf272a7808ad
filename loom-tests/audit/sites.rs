//! Finds every ordering in the source that could be weaker.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};

const ORDERINGS: [&str; 5] = ["Relaxed", "Acquire", "Release", "AcqRel", "SeqCst"];

/// One ordering of one call, and what it is weakened to.
pub struct Mutant {
    pub file: PathBuf,
    pub function: String,
    call: Ident,
    position: usize,
    written: String,
    weaker: &'static str,
}

impl Mutant {
    /// The value of `LOOM_WEAKEN` that makes this change.
    pub fn request(&self) -> String {
        let at = self.call.span().start();
        let site = format!("{}:{}:{}", self.file.display(), at.line, at.column + 1);
        format!("{site} {} {}", self.position, self.weaker)
    }
}

impl fmt::Display for Mutant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, function, call, written, weaker, .. } = self;
        write!(
            f,
            "{}:{} in {function}: {call}({written}) ",
            file.display(),
            call.span().start().line
        )?;
        if call == "fence" { write!(f, "removed") } else { write!(f, "made {weaker}") }
    }
}

pub fn in_folder(folder: &Path) -> Vec<Mutant> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|e| e.unwrap().path()).collect();
    paths.sort();
    let in_path = |path: PathBuf| match path.is_dir() {
        true => in_folder(&path),
        false => in_source(&path, &fs::read_to_string(&path).unwrap()),
    };
    paths.into_iter().flat_map(in_path).collect()
}

fn in_source(file: &Path, source: &str) -> Vec<Mutant> {
    let mut search = Search { file, function: String::new(), found: Vec::new() };
    search.walk(source.parse().unwrap(), None);
    search.found
}

struct Search<'a> {
    file: &'a Path,
    function: String,
    found: Vec<Mutant>,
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
        self.found.extend(weaker.iter().map(|weaker| Mutant {
            file: self.file.into(),
            function: self.function.clone(),
            call: call.clone(),
            position,
            written: written.to_string(),
            weaker,
        }));
    }
}

#[test]
fn each_ordering_is_found_at_its_call() {
    let source = "use Ordering::{Acquire, SeqCst};
fn f() { fence(SeqCst); // Release
    a.compare_exchange(b.load(Relaxed), 1, Ordering::AcqRel, Acquire); }";
    let found: Vec<_> = in_source(Path::new("f.rs"), source).iter().map(Mutant::request).collect();
    let expected =
        ["f.rs:2:10 0 Relaxed", "f.rs:3:7 0 Acquire", "f.rs:3:7 0 Release", "f.rs:3:7 1 Relaxed"];
    assert_eq!(found, expected);
}

#[test]
#[should_panic(expected = "pass Acquire straight to a call")]
fn an_ordering_that_hides_in_a_constant_is_refused() {
    in_source(Path::new("f.rs"), "const HIDDEN: Ordering = Acquire;");
}
