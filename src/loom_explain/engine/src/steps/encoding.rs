//! Writes the steps as text, and reads them back. Each field follows a tab.
//!
//! One list of a type's fields or variants gives both directions. The encoder matches on that list with
//! no wildcard, so a field or a variant that is missing from it doesn't compile.

use std::str::Split;
use std::sync::atomic::Ordering;

use super::protocol::{Change, Line, Reached};
use super::{
    Access, Action, Cause, Coverage, Effective, Ended, Holds, Object, Place, Searched, Shape,
};
use super::{Step, Trace, Unusual, Verb, ordering_named};

type Fields<'a> = Split<'a, char>;

pub trait Encode: Sized {
    fn encode(&self, text: &mut String);
    fn decode(fields: &mut Fields<'_>) -> Option<Self>;

    fn to_text(&self) -> String {
        let mut text = String::new();
        self.encode(&mut text);
        text
    }

    fn from_text(text: &str) -> Option<Self> {
        let mut fields = text.strip_prefix('\t')?.split('\t');
        Self::decode(&mut fields).filter(|_| fields.next().is_none())
    }
}

/// The percent sign comes first, so that it is escaped first and restored last.
const ESCAPES: [(&str, &str); 4] = [("%", "%p"), ("\t", "%t"), ("\n", "%n"), ("\r", "%r")];

fn push(text: &mut String, field: &str) {
    text.push('\t');
    text.push_str(field);
}

impl Encode for String {
    fn encode(&self, text: &mut String) {
        push(text, &ESCAPES.iter().fold(self.clone(), |all, (raw, code)| all.replace(raw, code)));
    }

    fn decode(fields: &mut Fields<'_>) -> Option<Self> {
        let field = fields.next()?.to_owned();
        Some(ESCAPES.iter().rfold(field, |all, (raw, code)| all.replace(code, raw)))
    }
}

/// Decoding leaks the text.
impl Encode for &'static str {
    fn encode(&self, text: &mut String) {
        String::from(*self).encode(text);
    }

    fn decode(fields: &mut Fields<'_>) -> Option<Self> {
        Some(String::decode(fields)?.leak())
    }
}

impl Encode for Ordering {
    fn encode(&self, text: &mut String) {
        push(text, &format!("{self:?}"));
    }

    fn decode(fields: &mut Fields<'_>) -> Option<Self> {
        ordering_named(fields.next()?)
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self, text: &mut String) {
        self.is_some().encode(text);
        self.iter().for_each(|value| value.encode(text));
    }

    fn decode(fields: &mut Fields<'_>) -> Option<Self> {
        Some(if bool::decode(fields)? { Some(T::decode(fields)?) } else { None })
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self, text: &mut String) {
        self.len().encode(text);
        self.iter().for_each(|item| item.encode(text));
    }

    fn decode(fields: &mut Fields<'_>) -> Option<Self> {
        (0..usize::decode(fields)?).map(|_| T::decode(fields)).collect()
    }
}

impl<A: Encode, B: Encode> Encode for (A, B) {
    fn encode(&self, text: &mut String) {
        self.0.encode(text);
        self.1.encode(text);
    }

    fn decode(fields: &mut Fields<'_>) -> Option<Self> {
        Some((A::decode(fields)?, B::decode(fields)?))
    }
}

macro_rules! scalars {
    ($($type:ty),*) => {$(
        impl Encode for $type {
            fn encode(&self, text: &mut String) {
                push(text, &self.to_string());
            }

            fn decode(fields: &mut Fields<'_>) -> Option<Self> {
                fields.next()?.parse().ok()
            }
        }
    )*};
}

macro_rules! structs {
    ($($type:ident $pattern:tt: $($field:ident)*;)*) => {$(
        impl Encode for $type {
            fn encode(&self, text: &mut String) {
                let $type $pattern = self;
                $($field.encode(text);)*
            }

            fn decode(fields: &mut Fields<'_>) -> Option<Self> {
                $(let $field = Encode::decode(fields)?;)*
                Some($type $pattern)
            }
        }
    )*};
    ($($type:ident { $($field:ident),* })*) => {
        structs!($($type { $($field),* }: $($field)*;)*);
    };
}

macro_rules! enums {
    ($($type:ident { $($variant:ident $(($inner:ident))? $({ $($field:ident),* })?),* })*) => {$(
        impl Encode for $type {
            fn encode(&self, text: &mut String) {
                match self {$(
                    Self::$variant $(($inner))? $({ $($field),* })? => {
                        push(text, stringify!($variant));
                        $($inner.encode(text);)?
                        $($($field.encode(text);)*)?
                    }
                )*}
            }

            fn decode(fields: &mut Fields<'_>) -> Option<Self> {
                match fields.next()? {
                    $(stringify!($variant) => {
                        $(let $inner = Encode::decode(fields)?;)?
                        $($(let $field = Encode::decode(fields)?;)*)?
                        Some(Self::$variant $(($inner))? $({ $($field),* })?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
}

scalars!(bool, i32, u32, u64, usize);
structs!(Object(index): index;);
structs! {
    Change { place, order, except }
    Effective { ordering, written, position, access }
    Ended { trace, message, cause, bound, model_bound }
    Place { line, column, file }
    Reached { place, order, callers }
    Searched { executions, coverage, has_checked }
    Shape { holds, bits, initial }
    Step { thread, place, object, action, ordering }
    Trace { steps, callers, begun, setup, names, unusual }
}
enums! {
    Access { Load, Store, Update, Fence }
    Action {
        Create(shape), Load { value, source, old }, Store { value }, Update { method, value, source },
        FailedExchange { value, source }, Fence, ReadCell, WriteCell, Call(verb), Blocked(verb), Sleep,
        TimeOut, StayAwake, WakeUp, Wake { woken }, Suspend, Note(note), Free
    }
    Cause { Panic(place), DataRace(step), Deadlock, UseAfterFree, TooManySteps { round }, Described }
    Coverage { Complete, ExceptLoops, Bounded, Unrepeatable, CutShort }
    Holds { Nothing, Bool, Unsigned, Signed, Pointer }
    Line { Outside, Model(bound), Reached(reached), Searched(searched), Ended(ended) }
    Unusual {
        SpuriousFailure, SpuriousWakeUp, TimeOut, EarlyWrite, OldExchange, SeqCstOrder, LaterWaiter,
        IgnoredYield
    }
    Verb {
        Lock, ReadLock, FailToLock, Unlock, NotifyOne, NotifyAll, Send, Receive, FailToReceive, Arrive,
        Initialize, Spawn(thread), Join(thread), Unpark(thread), WakeTask(thread), KeepWaker, TakeWaker,
        FindNoWaker
    }
}

#[test]
fn a_line_is_read_back_whatever_its_text_holds() {
    let awkward = "a\tb\r\n%t %% %";
    let step = Step {
        thread: 1,
        place: Place { line: 2, column: 3, file: awkward },
        object: Some(Object(4)),
        action: Action::Update { method: "", value: u64::MAX, source: 5 },
        ordering: Some(Effective {
            ordering: Ordering::Acquire,
            written: Ordering::AcqRel,
            position: 0,
            access: Access::Update,
        }),
    };
    let unusual = vec![(0, Unusual::EarlyWrite)];
    let trace = Trace { steps: vec![step], unusual, ..Trace::default() };
    let cause = Some(Cause::Panic(None));
    let line = Line::Ended(Ended { trace, message: awkward.into(), cause, ..Ended::default() });
    let text = line.to_text();
    assert_eq!(text.lines().count(), 1);
    assert_eq!(Line::from_text(&text), Some(line));
    assert_eq!(Line::from_text(&text[..text.len() - 1]), None);
}
