//! The statement's five lines of output, and how they are recognised when their wording is wrong.
//!
//! A line is compared as lower-case words, without its punctuation. Some words are *values*: a name,
//! a spell or a coordinate. The rest are its *form*. A printed line matches if it has the right values,
//! and either the statement's form or the form that this server was seen to use.

use std::fmt::Display;
use std::sync::OnceLock;

use super::record::{Entry, Source, words};
use crate::mages::protocol::{Cast, Spell};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Login,
    Cast,
    Quit,
    TeeHee,
    Winner,
}

impl Kind {
    const ALL: [Self; 5] = [Self::Login, Self::Cast, Self::Quit, Self::TeeHee, Self::Winner];

    /// The line's name in a report.
    pub fn label(self) -> &'static str {
        ["[Login]", "[Cast]", "[Quit]", "[tee hee]", "winner's"][self as usize]
    }

    /// Words that the statement's line has, in this order.
    fn keywords(self) -> &'static [&'static str] {
        match self {
            Self::Login => &["login", "welcome"],
            Self::Cast => &["cast", "casts", "onto"],
            Self::Quit => &["quit", "goodbye"],
            Self::TeeHee => &["tee", "hee", "enough"],
            Self::Winner => &["congratulations", "win"],
        }
    }

    /// Compares the start of each word, so that "wins" and "casting" count.
    fn has_keyword_in(self, form: &[String]) -> bool {
        form.iter().any(|word| self.keywords().iter().any(|keyword| word.starts_with(keyword)))
    }
}

/// Makes all numbers equal, because one such as a familiar's differs from line to line.
fn mask_numbers(words: &[String]) -> Vec<String> {
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    words.iter().map(|word| if is_number(word) { "0" } else { word }.into()).collect()
}

/// Whether these words are a spell and its coordinates, with or without a caster.
fn are_cast_values(values: &[String]) -> bool {
    let ([spell, _, _] | [_, spell, _, _]) = values else { return false };
    Spell::ALL.iter().any(|known| words(&known.to_string()) == [spell.as_str()])
}

/// What is left of `words` without `part`, if they hold all of `part` in its order.
fn without(words: &[String], part: &[impl AsRef<str>]) -> Option<Vec<String>> {
    let mut part = part.iter().peekable();
    let rest = words.iter().filter(|&word| part.next_if(|next| next.as_ref() == word).is_none());
    let rest = rest.cloned().collect();
    part.peek().is_none().then_some(rest)
}

/// A line that the server must print.
pub struct Line {
    pub kind: Kind,
    pub text: String,
    values: Vec<String>,
}

impl Line {
    pub fn login(name: impl Display) -> Self {
        Self::new(Kind::Login, format!("[Login] Welcome, {name}"), name)
    }

    /// Before stage 3 the caster has no name.
    pub fn cast(caster: Option<impl Display>, cast: Cast) -> Self {
        let name = caster.map(|name| name.to_string());
        let text = format!("[Cast] {} casts {cast}", name.as_deref().unwrap_or("Someone"));
        let values = format!("{} {} {}", name.unwrap_or_default(), cast.spell, cast.at);
        Self::new(Kind::Cast, text, values)
    }

    /// Before stage 3 the quitter has no name.
    pub fn quit(quitter: Option<impl Display>) -> Self {
        let name = quitter.map(|name| name.to_string());
        let text = format!("[Quit] {} quit. Goodbye!", name.as_deref().unwrap_or("Someone"));
        Self::new(Kind::Quit, text, name.unwrap_or_default())
    }

    pub fn tee_hee(name: impl Display) -> Self {
        Self::new(Kind::TeeHee, format!("[tee hee] Not enough pebbles, {name}!"), name)
    }

    pub fn winner(name: impl Display) -> Self {
        Self::new(Kind::Winner, format!("-= Congratulations, {name}, you win! =-"), name)
    }

    fn new(kind: Kind, text: String, values: impl Display) -> Self {
        Self { kind, text, values: words(&values.to_string()) }
    }

    /// The form of a line on stdout that has this line's values, and may be meant for it.
    ///
    /// The values are enough for a cast, and for a welcome, which is the first line to name its
    /// player. The other lines need a keyword too, because the judge's legend holds the names.
    pub fn form_in(&self, entry: &Entry) -> Option<Vec<String>> {
        let form = mask_numbers(&without(&entry.words, &self.values)?);
        let related = match self.kind {
            Kind::Cast => true,
            Kind::Login => !form.is_empty(),
            kind => kind.has_keyword_in(&form),
        };
        (entry.source == Source::Stdout && related && !self.runs_on_in(&entry.text)).then_some(form)
    }

    /// Whether `text` has this line's values and one of its keywords.
    pub fn resembles(&self, text: &str) -> bool {
        without(&words(text), &self.values).is_some_and(|form| self.kind.has_keyword_in(&form))
    }

    /// Whether `text` holds this line, and then a row of the board or the start of another line.
    pub fn runs_on_in(&self, text: &str) -> bool {
        let is_board = |rest: &str| rest.len() >= 8 && !rest.contains(char::is_alphabetic);
        // The line may be misworded too, so its end is found by its last word.
        let last_word = words(&self.text).pop().unwrap_or_default();
        let starts_a_line = |rest: &str| {
            let rest = rest.trim_start_matches(['!', '.', '>', ')']).trim_start_matches(" =-");
            rest.starts_with('[') || rest.starts_with("-=")
        };
        text.split_once(&self.text).is_some_and(|(_, rest)| is_board(rest))
            || self.resembles(text)
                && text.to_lowercase().split(&last_word).skip(1).any(starts_a_line)
    }
}

/// The form that a server uses for each kind of line. The first form that is seen stays, so that an
/// error message which names a player is not taken for a misworded line.
#[derive(Default)]
pub struct Wording([OnceLock<Vec<String>>; Kind::ALL.len()]);

impl Wording {
    pub fn matches(&self, line: &Line, entry: &Entry) -> bool {
        line.form_in(entry).is_some_and(|form| {
            entry.words == words(&line.text) || self.0[line.kind as usize].get() == Some(&form)
        })
    }

    /// Takes `entry` as the server's way to print `line`, unless another way is known.
    pub fn learn(&self, line: &Line, entry: &Entry) {
        if let Some(form) = line.form_in(entry) {
            self.0[line.kind as usize].get_or_init(|| form);
        }
    }

    /// Which of the statement's lines this is, whatever its values.
    pub fn kind_of(&self, entry: &Entry) -> Option<Kind> {
        let words = mask_numbers(&entry.words);
        Kind::ALL.into_iter().filter(|_| entry.source == Source::Stdout).find(|&kind| {
            let has_own_form = |form: &Vec<String>| {
                // A cast's form may be as short as "at", which an error message can hold too.
                let is_distinct = kind != Kind::Cast || kind.has_keyword_in(form);
                without(&words, form).is_some_and(|rest| is_distinct || are_cast_values(&rest))
            };
            without(&words, kind.keywords()).is_some()
                || self.0[kind as usize].get().is_some_and(has_own_form)
        })
    }
}
