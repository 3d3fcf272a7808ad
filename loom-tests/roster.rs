//! The roster.

use std::sync::Arc;

use lockfree_games::sync::roster::{JoinError, Roster};

use crate::explore::Preemptions::Any;
use crate::explore::{explore, reach, spawn};

#[test]
fn three_racing_logins_seat_two_in_the_order_they_were_told() {
    explore(Any, &["main first", "main second", "main refused"], || {
        let roster = Arc::new(Roster::new(2));
        let others = [1, 2].map(|key| spawn(&roster, move |roster| roster.join(key, ())));
        let mine = roster.join(0, ());
        let [one, two] = others.map(|other| other.join().unwrap());
        let seated: Vec<_> = roster.read(|members| members.iter().map(|&(key, ())| key).collect());
        assert_eq!(seated.len(), 2);
        for (key, told) in [mine, one, two].into_iter().enumerate() {
            assert_eq!(
                told,
                seated.iter().position(|&seated| seated == key).ok_or(JoinError::Full)
            );
        }
        reach(mine.map_or("main refused", |seat| ["main first", "main second"][seat]));
    });
}

#[test]
fn one_key_racing_itself_gets_one_seat() {
    explore(Any, &["main won", "main lost"], || {
        let roster = Arc::new(Roster::new(2));
        let other = spawn(&roster, |roster| roster.join(7, 'b'));
        match (roster.join(7, 'a'), other.join().unwrap(), &roster.read(<[_]>::to_vec)[..]) {
            (Ok(0), Err(JoinError::AlreadySeated), [(7, 'a')]) => reach("main won"),
            (Err(JoinError::AlreadySeated), Ok(0), [(7, 'b')]) => reach("main lost"),
            other => panic!("{other:?}"),
        }
    });
}
