//! The least that every other case needs. It also learns the habits that they tolerate.

use crate::mages::check::attempt::{Attempt, Server};
use crate::mages::check::failure::{Explain, Failure, Finding, Outcome};
use crate::mages::check::lines::{Kind, Line};
use crate::mages::check::seat::Seat::{self, Archibald};
use crate::mages::check::session::Activity;
use crate::mages::check::trial::Trial;
use crate::mages::protocol::Spell::{Divination, Summon};
use crate::mages::protocol::{Cast, encode_cast};

pub fn run(attempt: &Attempt) -> Outcome {
    let mut trial = Trial::start(attempt)?;
    Seat::PLAYERS.into_iter().try_for_each(|seat| trial.log_in(seat).map(drop))?;
    let cast = Summon.at(2, 3);
    if let Err(failure) = trial.cast(Archibald, cast) {
        let Server { omits_caster, reads_host_order, .. } = attempt.server;
        let nameless = Line::cast(Some("Someone"), cast);
        let is_nameless = trial.unclaimed().any(|entry| nameless.form_in(entry).is_some());
        if !failure.is_unexplained() {
            return Err(failure);
        } else if trial.has_players() && is_nameless && omits_caster.get().is_none() {
            omits_caster.get_or_init(|| ());
        } else if reads_host_order.get().is_none() && cast_swapped(attempt, cast).is_ok() {
            reads_host_order.get_or_init(|| ());
        } else {
            return Err(failure)
                .hint("bytes 2 to 7 are the spell, X and Y, as uint16_t and not as text");
        }
        return Err(Failure::Restart);
    }
    if trial.has_board() {
        let hint = "pass sendto the player's address and a uint16_t, or try --stage 3";
        trial.pouch(Archibald).hint(hint)?;
    }
    if attempt.stage >= 2 { look_for_message_limit(&mut trial) } else { Ok(()) }
}

/// Succeeds if a fresh server understands the cast with the bytes of each number swapped.
fn cast_swapped(attempt: &Attempt, cast: Cast) -> Outcome {
    // An attempt of its own keeps the findings of a wrong guess out of the report.
    let guess = Attempt::new(attempt.server, attempt.stage);
    let mut trial = guess.game()?;
    let numbers = [cast.spell as u16, cast.at.x, cast.at.y].map(u16::swap_bytes);
    trial.send(Archibald, cast, &encode_cast(numbers))?;
    trial.line_in_any_wording(trial.cast_line(Archibald, cast))
}

/// Sends the fourth message, and four more, because stage 1's limit may also be miscounted.
fn look_for_message_limit(trial: &mut Trial) -> Outcome {
    let mut answered = 3;
    let outcome = Seat::PLAYERS.into_iter().cycle().take(5).try_for_each(|seat| {
        trial.send_cast(seat, Divination.at(0, 0))?;
        let wording = trial.wording();
        let expected = format!("the line of {seat}'s divination");
        trial.expect(expected, |entry| wording.kind_of(entry) == Some(Kind::Cast))?;
        answered += 1;
        Ok(())
    });
    let Err(Failure::Server(finding)) = &outcome else { return outcome };
    let threads = trial.process.session().threads();
    let is_another_fault =
        [Activity::Receiving, Activity::Locking].iter().any(|a| threads.0.contains(a))
            || threads.main() == Activity::Running;
    if finding.certain || is_another_fault {
        // The other cases can do without so long a game, and say more about what ended it.
        return if answered >= 5 { Ok(()) } else { outcome };
    }
    // A server that ends at once after the fourth message doesn't print its line.
    let (limit, attempt) = (answered.max(4), trial.attempt);
    if (attempt.stage, limit) == (2, 4) && trial.exit.is_some() {
        attempt.server.ends_after_four.get_or_init(|| ());
        return Ok(());
    }
    attempt.server.message_limit.get_or_init(|| limit);
    let hangs = "it doesn't end either: wake each thread and let it return, before pthread_join";
    let (threads, hint) = (finding.threads.clone(), trial.exit.is_none().then_some(hangs));
    attempt.keep(Finding { threads, hint, ..trial.finding(&finding.expected) });
    Ok(())
}
