//! `sop-risk`: its lines, signals and errors. The submodules cover the order of lines, the
//! screen and stalled output.

mod keys;
mod order;
mod picture;
mod stalled;

use std::fs;
use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::process::Signal;
use tempfile::NamedTempFile;

use crate::program::{FOREVER, Program, RISK};
use crate::terminal::Terminal;

const DUEL: &str = "0 [A] : 1\n1 [B] : 0\n";
const HERMITS: &str = "0 [A] :\n1 [B] :\n";
/// The only legal moves are A's onto 1 and B's onto 2, and they conflict.
const CORRIDOR: &str = "0 [A] : 1\n1 [-] : 0;2\n2 [-] : 1;3\n3 [B] : 2\n";
/// One player, with one legal move at a time.
const LANE: &str = "0 [A] : 1\n1 [-] : 0;2\n2 [-] : 1;3\n3 [-] : 2\n";

fn play(board: &str, options: &str) -> Program {
    Program::start(RISK, &format!("- {options}")).fed(board)
}

/// At 80x24. No player gives up, and no move ends unless a key says so.
fn watch(board: &str, options: &str, colour: bool) -> (Terminal, NamedTempFile) {
    let endless = format!("--move-ms {FOREVER} --frustration-limit 4000000000");
    watch_with(board, &format!("{endless} {options}"), colour)
}

fn watch_with(board: &str, options: &str, colour: bool) -> (Terminal, NamedTempFile) {
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, board).unwrap();
    (Terminal::start(RISK, &format!("{} --watch {options}", file.path().display()), colour), file)
}

fn generate(arguments: &str) -> String {
    Program::start(RISK, &format!("--generate {arguments}")).succeed().join("\n")
}

fn count(lines: &[String], part: &str) -> i64 {
    lines.iter().filter(|line| line.contains(part)).count() as i64
}

fn assert_points_add_up(out: &[String], players: impl Iterator<Item = char>) {
    for player in players {
        let points = count(out, &format!("{player} captures"))
            - count(out, &format!("from player {player}"));
        assert!(out.contains(&format!("Player {player} points: {points}")), "{player}");
    }
}

#[test]
fn stage_one_makes_one_attempt_and_prints_the_board_once() {
    let mut attempts: Vec<_> = (0..20)
        .map(|seed| {
            let out = play(
                "0 [A] : 1\n1 [-] : 2;0\n2 [-] : 1",
                &format!("--stage 1 --move-ms 0 --seed {seed}"),
            );
            let out = out.succeed();
            let middle = if out[0].contains("captures") { "1 [A] : 0;2" } else { "1 [-] : 0;2" };
            assert_eq!(out[1..], ["0 [A] : 1", middle, "2 [-] : 1"]);
            out[0].clone()
        })
        .collect();
    attempts.sort();
    attempts.dedup();
    let lines = [
        "Player A cannot take field 0: it is already theirs",
        "Player A cannot take field 2: no neighboring field is theirs",
        "Player A captures field 1",
    ];
    assert_eq!(attempts, lines);
}

#[test]
fn stage_two_gives_up_after_the_limit_and_ends_with_one_more_board() {
    let out = play("0 [-] :", "--stage 2 --show-ms 1").succeed();
    assert_eq!(count(&out, "already theirs"), 3);
    assert_eq!(out[out.len() - 2..], ["Player A gives up", "0 [A] : "]);
}

#[test]
fn a_lone_player_reaches_every_field_of_a_large_board_and_repeats_exactly() {
    let options = "--players 1 --seed 7 --move-ms 0 --show-ms 20 --frustration-limit 3000";
    let [first, second] = [(); 2].map(|()| {
        let out = play(&generate("torus:15x10"), options).succeed();
        out.into_iter().filter(|line| line.starts_with("Player")).collect::<Vec<_>>()
    });
    assert_eq!(first.last().unwrap(), "Player A points: 149");
    assert_eq!(first, second);
}

/// If the sleep were outside the claims, each would take the other's field.
#[test]
fn checked_fields_hold_still_for_the_whole_move() {
    let out = play(DUEL, "--move-ms 200 --show-ms 10 --frustration-limit 100").succeed();
    assert_eq!(count(&out, "captures"), 1);
    assert_points_add_up(&out, 'A'..='B');
}

#[test]
fn many_players_on_unsorted_lists_finish_and_every_board_is_whole() {
    let reversed = |line: &str| line.rsplit(';').collect::<Vec<_>>().join(";") + "\n";
    let board: String = generate("grid:6x6").lines().map(reversed).collect();
    let out = play(&board, "--players 26 --move-ms 1 --show-ms 1 --frustration-limit 10").succeed();
    assert_eq!(count(&out, "gives up"), 26);
    assert_points_add_up(&out, 'A'..='Z');
    let boards: Vec<_> = (0..out.len()).filter(|&at| out[at].starts_with("0 [")).collect();
    for start in &boards {
        assert!((0..36).all(|field| out[start + field].starts_with(&format!("{field} ["))));
    }
    assert_eq!(boards.last(), Some(&(out.len() - 26 - 36)));
}

#[test]
fn quiet_leaves_out_the_moves() {
    let out = play(DUEL, "--quiet --move-ms 0 --show-ms 1 --stage 3").succeed();
    assert_eq!((count(&out, "field"), count(&out, "gives up"), count(&out, "points")), (0, 2, 2));
}

#[test]
fn each_sigint_takes_one_field_and_prints_the_board() {
    let mut game = play(HERMITS, &format!("--quiet --show-ms {FOREVER}"));
    (0..2).for_each(|_| drop(game.out.until("gives up")));
    let mut rob = || {
        game.signal(Signal::INT);
        game.out.by_ref().take(3).collect::<Vec<_>>()
    };
    let [first, second, third] = [rob(), rob(), rob()];
    let mut thefts = [&first[0], &second[0]];
    thefts.sort();
    assert_eq!(
        thefts,
        ["Robin Hood takes field 0 from player A", "Robin Hood takes field 1 from player B"]
    );
    assert_eq!(count(&first, "[-]"), 1);
    assert_eq!(third, ["Robin Hood finds nothing to take", "0 [-] : ", "1 [-] : "]);
    game.signal(Signal::TERM);
    assert_eq!(game.succeed(), ["Robin Hood wins!"]);
}

#[test]
fn a_theft_costs_a_point_even_below_zero() {
    // The players can't finish until their complaints have been read.
    let mut game = play(HERMITS, "--frustration-limit 100000 --show-ms 50");
    game.out.line();
    game.signal(Signal::INT);
    let out = game.succeed();
    assert_eq!(count(&out, "points: -1"), 1);
    assert_points_add_up(&out, 'A'..='B');
}

#[test]
fn sigterm_ends_the_game_during_a_move_and_a_waiting_theft() {
    let mut game =
        play(DUEL, &format!("--quiet --move-ms {FOREVER} --show-ms 1 --frustration-limit 999"));
    // Boards go on being printed while the move holds every field.
    assert_eq!(game.out.by_ref().take(200).filter(|line| DUEL.contains(line)).count(), 200);
    game.signal(Signal::INT);
    game.signal(Signal::TERM);
    assert_eq!(game.succeed().last().unwrap(), "Robin Hood wins!");
}

#[test]
fn before_stage_four_signals_keep_their_usual_effect() {
    let mut game = play(HERMITS, &format!("--stage 3 --show-ms {FOREVER}"));
    game.out.line();
    game.signal(Signal::TERM);
    assert_eq!(game.end().status.signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn a_closed_stdout_ends_the_program_quietly() {
    let games = [
        play(HERMITS, "--frustration-limit 4000000000"),
        Program::start(RISK, "--generate ring:9999999"),
    ];
    for mut game in games {
        game.close_stdout();
        assert_eq!(game.succeed().len(), 0);
    }
}

#[test]
fn a_bad_board_is_refused_with_its_file_line_and_cause() {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(b"# two fields\n1\nzero\n").unwrap();
    let path = file.path().to_str().unwrap();
    let expected = format!("sop-risk: {path}: line 3: 'zero' is not a field's number");
    assert_eq!(Program::start(RISK, path).fail(1), expected);
    file.as_file().set_len((1 << 30) + 1).unwrap();
    assert!(Program::start(RISK, path).fail(1).ends_with("larger than 1 GiB"));
    assert!(Program::start(RISK, "/dev/zero").fail(1).contains("not a text file"));
    assert!(Program::start(RISK, "no.risk").fail(1).starts_with("sop-risk: no.risk: cannot read"));
    assert!(play("0 [-] :", "").fail(1).contains("too few fields"));
}

#[test]
fn a_doubtful_board_plays_after_a_note() {
    let ending = play("# Map\n\n2;3\n1\n1\n", "--stage 1 --move-ms 0").end();
    assert!(ending.status.success() && count(&ending.out, "] : ") == 4, "{ending:?}");
    let [note] = &ending.err[..] else { panic!("{ending:?}") };
    assert!(note.starts_with("sop-risk: stdin: ") && note.contains("line 2"), "{note}");
}

#[test]
fn a_files_name_cannot_drive_the_terminal_or_forge_a_line() {
    let message = Program::spawn(Command::new(RISK).arg("no\x1b[2J\nfile")).fail(1);
    assert!(message.starts_with(r"sop-risk: no\x1b[2J\x0afile: cannot read"), "{message}");
}

#[test]
fn each_number_is_accepted_up_to_its_limits_and_a_refusal_names_them() {
    let most = u32::MAX.into();
    for (option, low, high) in [
        ("stage", 1, 4),
        ("players", 1, 26),
        ("move-ms", 0, most),
        ("show-ms", 1, most),
        ("frustration-limit", 1, most),
        ("seed", 0, i128::from(u64::MAX)),
    ] {
        for good in [low, high] {
            assert_eq!(generate(&format!("ring:2 --{option} {good}")), "1\n0");
        }
        for bad in [(low - 1).to_string(), (high + 1).to_string(), "9".repeat(50), "1.5".into()] {
            let message = Program::start(RISK, &format!("- --{option} {bad}")).fail(2);
            assert!(message.contains(&format!("in {low}..={high}")), "{message}");
        }
    }
}

#[test]
fn the_generator_prints_the_labs_form_and_follows_its_seed() {
    assert_eq!(generate("ring:4"), "1;3\n0;2\n1;3\n0;2");
    assert_eq!(generate("grid:3x2"), "1;3\n0;2;4\n1;5\n0;4\n1;3;5\n2;4");
    assert_eq!(generate("torus:3x2"), "1;2;3\n0;2;4\n0;1;5\n0;4;5\n1;3;5\n2;3;4");
    assert_eq!(generate("complete:3"), "1;2\n0;2\n0;1");
    let [first, again, other] = [1, 1, 2].map(|seed| generate(&format!("random:50 --seed {seed}")));
    assert!(first == again && first != other);
}

#[test]
fn every_shipped_board_says_what_it_is_and_plays() {
    for (folder, players) in [("boards", 2), ("boards/six-players", 6)] {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        let boards: Vec<_> = paths.flat_map(fs::read_to_string).collect();
        assert!(!boards.is_empty() && boards.iter().all(|board| board.starts_with("# ")));
        for board in boards {
            let out =
                play(&board, &format!("--players {players} --move-ms 0 --show-ms 1")).succeed();
            assert_points_add_up(&out, ('A'..).take(players));
        }
    }
}

#[test]
fn an_early_end_names_the_frustration_limit() {
    let lonely = format!(
        "0 [A] : 1\n1 [-] : 0\n{}",
        (2..999).map(|n| format!("{n} [-] :\n")).collect::<String>()
    );
    let stderr = |board, options| {
        play(board, &format!("--seed 1 --move-ms 0 --show-ms 1 {options}")).end().err
    };
    let advice = "sop-risk: all gave up after 0 captures; try a higher --frustration-limit";
    assert_eq!(stderr(&lonely, "--stage 2"), [advice]);
    // Nobody gives up, and then nobody has a move left.
    assert_eq!(stderr(&lonely, "--stage 1"), [""; 0]);
    assert_eq!(stderr(&lonely, "--stage 2 --quiet --frustration-limit 99999"), [""; 0]);
    assert_eq!(stderr(HERMITS, ""), [""; 0]);
}

#[test]
fn every_game_in_the_manual_and_in_the_boards_has_a_capture() {
    let boards = ["boards", "boards/six-players"].map(|folder| fs::read_dir(folder).unwrap());
    let pages = boards.into_iter().flatten().map(|entry| entry.unwrap().path());
    let text: String = pages.chain(["docs/risk.md".into()]).flat_map(fs::read_to_string).collect();
    let commands =
        text.lines().filter_map(|l| l.trim_start_matches("# Try: ").strip_prefix("sop-risk "));
    let commands: Vec<_> = commands.map(|line| line.split('#').next().unwrap()).collect();
    assert!(commands.len() >= 8, "{commands:?}");
    for command in commands {
        let (board, options) = match command.split_once(" | sop-risk - ") {
            Some((shape, options)) => (generate(&shape.replace("--generate", "")), options),
            None => {
                let (path, options) = command.split_once(' ').unwrap_or((command, ""));
                (fs::read_to_string(path).unwrap(), options)
            }
        };
        let options = options.replace("--watch", "").replace("--move-ms 1000", "");
        for seed in 0..10 {
            let mut game = play(&board, &format!("{options} --move-ms 0 --seed {seed}"));
            assert!(game.out.any(|line| line.contains("captures")), "{command} --seed {seed}");
        }
    }
}

#[test]
fn a_million_field_torus_plays_in_64_megabytes() {
    let mut game = play(&generate("torus:1000x1000"), &format!("--quiet --show-ms {FOREVER}"));
    game.out.until("gives up");
    game.signal(Signal::INT);
    game.out.until("999999 [");
    let status = fs::read_to_string(format!("/proc/{}/status", game.child.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    assert!(
        peak.trim().strip_suffix(" kB").unwrap().parse::<u32>().unwrap() * 1024 <= 64_000_000,
        "{peak}"
    );
}
