//! What `select!` accepts, and what its bodies may do.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use lockfree_games::sync::channel::{self, Receiver, RecvError, never, select, select_biased};

/// It holds `items`, and is then disconnected.
fn holding<const N: usize>(items: [u32; N]) -> Receiver<u32> {
    let (tx, rx) = channel::unbounded();
    items.into_iter().for_each(|item| tx.send(item).unwrap());
    rx
}

#[test]
fn commas_are_optional_after_blocks_and_at_the_end() {
    let (rx, idle, (tx, sent)) = (holding([1, 2, 3, 4]), never::<u32>(), channel::unbounded());
    assert_eq!(select!(recv(rx) -> item => item), Ok(1));
    assert_eq!(select!(recv(rx,) -> item => item,), Ok(2));
    let item = select! {
        recv(idle) -> _ => { panic!() }
        recv(idle) -> _ => { panic!() },
        recv(idle) -> item => match item { Ok(n) => n + 1, Err(_) => 0 },
        recv(rx) -> item => { let n = item.unwrap(); n * 10 }
    };
    assert_eq!(item, 30);
    select! { send(tx, 5,) -> _ => {} default(Duration::ZERO,) => {} }
    assert!(sent.try_iter().eq([5]));
}

#[test]
fn default_may_stand_anywhere_or_alone() {
    let (idle, brief) = (never::<u32>(), Duration::from_millis(1));
    assert_eq!(select! { default => 1, recv(idle) -> _ => 0 }, 1);
    assert_eq!(select! { recv(idle) -> _ => 0, default() => { 2 } recv(idle) -> _ => 0 }, 2);
    assert_eq!(select! { recv(idle) -> _ => 0, default(brief) => 3 }, 3);
    assert_eq!(select! { default => 4 }, 4);
    assert_eq!(select_biased! { default(brief) => 5 }, 5);
    assert_eq!(select! { default => Ok(0), recv(holding([6])) -> item => item }, Ok(6));
}

#[test]
fn a_channel_may_be_a_temporary_a_reference_or_a_smart_pointer() {
    let rx = Arc::new(holding([1, 2, 3, 4]));
    let (mut list, missing) = ([Receiver::clone(&rx)], None::<Receiver<u32>>);
    assert_eq!(select! { recv(rx) -> item => item }, Ok(1));
    assert_eq!(select! { recv(&&list[0]) -> item => item }, Ok(2));
    assert_eq!(select! { recv(&mut list[0]) -> item => item }, Ok(3));
    let item = select! {
        recv(missing.as_ref().unwrap_or(&never())) -> item => item,
        recv(list[0].clone()) -> item => item,
    };
    assert_eq!(item, Ok(4));
}

#[test]
fn a_channel_may_be_chosen_by_if_or_match() {
    let (rx, off, (tx, sent)) = (holding([1]), never(), channel::unbounded());
    for (is_on, expected) in [(false, None), (true, Some(1))] {
        let item = select! {
            recv(if is_on { &rx } else { &off }) -> item => item.ok(),
            default => None,
        };
        assert_eq!(item, expected);
    }
    let preferred = None;
    select! { send(match &preferred { Some(tx) => tx, None => &tx }, 2) -> _ => {} }
    assert!(sent.try_iter().eq([2]));
}

#[test]
fn each_operand_is_evaluated_once_but_not_the_item_of_an_arm_that_loses() {
    let (log, (tx, _rx), rx) = (RefCell::new(Vec::new()), channel::bounded(0), holding([1]));
    let note = |name| log.borrow_mut().push(name);
    select! {
        send({ note("sender"); &tx }, note("item")) -> _ => note("lost"),
        recv({ note("receiver"); &rx }) -> _ => note("body"),
        default({ note("timeout"); Duration::MAX }) => note("lost"),
    }
    assert_eq!(*log.borrow(), ["sender", "receiver", "timeout", "body"]);
}

#[test]
fn a_body_may_break_continue_return_or_use_the_question_mark() {
    fn sum_until(stop: u32, rx: &Receiver<u32>) -> Result<u32, RecvError> {
        let mut sum = 0;
        let last = 'outer: loop {
            loop {
                select! {
                    recv(rx) -> item => match item? {
                        0 => return Ok(0),
                        1 => continue,
                        2 => break,
                        n if n == stop => break 'outer n,
                        n => sum += n,
                    },
                    default => unreachable!(),
                }
            }
            sum *= 10;
        };
        Ok(sum + last)
    }
    assert_eq!(sum_until(9, &holding([3, 1, 2, 4, 9])), Ok(43));
    assert_eq!(sum_until(9, &holding([3, 0])), Ok(0));
    assert_eq!(sum_until(9, &holding([3])), Err(RecvError));
}

#[test]
fn a_body_may_move_or_replace_a_channel() {
    let (mut rx, mut items) = (holding([1, 2]), Vec::new());
    let rx = loop {
        select! {
            recv(rx) -> item => match item {
                Ok(item) => items.push(item),
                Err(RecvError) => rx = never(),
            },
            default => break rx,
        }
    };
    assert_eq!((items, rx.is_closed()), (vec![1, 2], false));
    let (tx, rx) = channel::lock_free(1);
    select! { send(tx, 3) -> _ => drop(tx), recv(never::<u8>()) -> _ => drop(tx) }
    assert!(rx.iter().eq([3]));
}

#[test]
fn bodies_see_the_callers_variables_and_may_nest() {
    let (result, rx, owned) = (10, holding([1, 2]), String::from("moved by either arm"));
    let outcome = select! {
        recv(rx) -> mut first => select! {
            recv(rx) -> ref second => {
                first = first.map(|n| n + result);
                Some((first, *second, owned))
            }
        },
        default => Some((Ok(0), Ok(0), owned)),
    };
    assert_eq!(outcome, Some((Ok(11), Ok(2), "moved by either arm".to_owned())));
}

#[test]
fn an_item_is_coerced_and_may_borrow() {
    let word = String::from("borrowed");
    let (tx, rx) = channel::bounded::<Box<dyn Fn() -> usize + '_>>(1);
    select! { send(tx, Box::new(|| word.len())) -> sent => assert!(sent.is_ok()) }
    assert_eq!(select! { recv(rx) -> job => job.unwrap()() }, 8);
}

#[test]
fn a_body_may_drop_what_an_item_has_borrowed() {
    let word = String::from("borrowed");
    let (tx, rx) = channel::unbounded::<&str>();
    select! {
        send(tx, &word) -> _ => {
            assert_eq!(rx.try_recv(), Ok("borrowed"));
            drop((tx, rx));
            drop(word);
        }
        default => panic!(),
    }
}
