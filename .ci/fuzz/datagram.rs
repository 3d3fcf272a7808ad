//! Any datagram is refused in one clean line, or survives being encoded again.

#![no_main]

use lockfree_games::mages::board::Board;
use lockfree_games::mages::protocol::{Reply, Request, describe_reply};
use lockfree_games::sync::pouches::Side;

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (size, datagram) = (u16::from(input.0 % 64) + 1, input.1);
    let request = Request::decode(datagram, size);
    let line = match request {
        Ok(Request::Login(name)) => name.to_string(),
        Ok(Request::Cast(cast)) => {
            let mut board = Board::new(size);
            board.apply(Side::First, cast);
            Reply::Sight(board.divine(Side::Second, cast.at)).to_string()
        }
        Ok(Request::Quit) => String::new(),
        Err(error) => error.to_string(),
    };
    assert!(!(line + &describe_reply(datagram)).contains(char::is_control));
    if let Ok(request) = request {
        assert_eq!(Request::decode(&request.encode(), size), Ok(request));
    }
    if let Some(reply) = Reply::decode(datagram) {
        assert_eq!(reply.encode(), datagram);
    }
});
