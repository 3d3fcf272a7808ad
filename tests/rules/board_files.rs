//! Every spelling of a board file, and every refusal.

use std::io::{self, Read};

use lockfree_games::risk::map::{Cause, MAX_FIELDS, Map, write_board};
use lockfree_games::sync::territory::{Field, Graph, PlayerId};
use proptest::prelude::*;
use proptest::sample::select;

use crate::risk::lists;

fn graph(file: impl AsRef<[u8]>) -> Graph {
    Map::read(file.as_ref(), 2).unwrap().graph
}

#[test]
fn every_spelling_is_the_same_board() {
    let clean = Graph::new([vec![1, 2], vec![0], vec![0]]).unwrap();
    let spellings: &[&[u8]] = &[
        b"1;2\n0\n0\n",
        b"2;1;2\n0\n0",
        b" 1 , 2 ,,\r\n0,,\r\n0,,\r\n,,\r\n",
        b"1\t2\r0\r0\r",
        b"\"1\";\"2\"\n\"0\";\"\"\n'0'\n",
        b"\xef\xbb\xbf1;2\n0\n0\n\n\n",
        b"Plansza \xb3adna, 3 pola\n\xa3ukasz\n\n1;2 # \xff\n# a comment\n0\n0\n",
        b"sep=;\n\"A title\";;\n1;2\n0\n0\n",
        b"\xc2\xa01;\xc2\xa02\xc2\xa0\n0\xa0\n0\n",
        b"\n1;2\n\n0\n\n\n0\n",
        b"0 [-] : 1;2\n\n1[-]:0\n2 [ - ] : 0\n",
    ];
    for spelling in spellings {
        assert_eq!(graph(spelling), clean, "{}", spelling.escape_ascii());
    }
}

#[test]
fn empty_lines_are_fields_when_the_numbers_need_them() {
    let expected = Graph::new([vec![], vec![3], vec![], vec![1]]).unwrap();
    assert_eq!(graph("\n3\n# no field\n\n1\n\n"), expected);
}

#[test]
fn the_printed_form_gives_the_starting_position() {
    let map = Map::read(&b"0 [-] : 1\n1 [B] : 0\n2 [A] : \n"[..], 2).unwrap();
    assert_eq!(map.owned, [(Field(1), PlayerId::new(1)), (Field(2), PlayerId::new(0))]);
}

#[test]
fn each_refusal_names_its_line_and_cause() {
    for (file, message) in [
        ("", "line 1: the board is empty"),
        ("Title\n# nothing\n\n", "line 1: the board is empty"),
        ("1\r\nzero\r\n", "line 2: 'zero' is not a field's number"),
        ("1\n0;2x\n", "line 2: '2x' is not a field's number"),
        ("1\r-1\r", "line 2: '-1' is negative, and fields are numbered from 0"),
        ("# c\n1\n0;7\n", "line 3: field 1 lists field 7, which does not exist"),
        (
            "99999999999\n",
            "line 1: field 99999999999 does not exist: a board has at most 10000000 fields",
        ),
        (
            "2\n1\n",
            "line 1: field 0 lists field 2, which does not exist; the file looks numbered from 1, but fields are numbered from 0",
        ),
        ("1\n\n0;1\n", "line 3: field 1 lists itself"),
        ("1;2\n0;2\n0\n", "line 2: field 1 lists field 2, which does not list it back"),
        (
            "0 [A] : 1\n1 [C] : 0\n",
            "line 2: the owner C is not playing; --players sets how many are",
        ),
        ("0 [A] : 2\n2 [B] : 0\n", "line 2: this line is field 1, but it is numbered 2"),
        ("0 [A] 1\n", "line 1: expected the printed form, such as '0 [A] : 1;2'"),
    ] {
        assert_eq!(Map::read(file.as_bytes(), 2).unwrap_err().to_string(), message);
    }
}

/// Repeats its bytes for ever.
struct Endless(std::iter::Cycle<std::slice::Iter<'static, u8>>);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        buffer.fill_with(|| *self.0.next().unwrap());
        Ok(buffer.len())
    }
}

#[test]
fn endless_input_is_refused() {
    let refusal = |bytes: &'static [u8]| Map::read(Endless(bytes.iter().cycle()), 2).unwrap_err();
    assert!(matches!(refusal(b"\0").cause, Cause::Binary));
    assert!(matches!(refusal(b"1").cause, Cause::Huge(_)));
    assert!(matches!(refusal(b"0").cause, Cause::Word(_)));
    let too_many = refusal(b"1\n");
    assert!(
        matches!(too_many.cause, Cause::TooManyFields) && too_many.line == Some(MAX_FIELDS + 1)
    );
}

#[test]
fn a_long_line_of_repeats_keeps_every_neighbour() {
    let hub: String = (0..30_000).map(|n| format!("{};", n % 5000 + 1)).collect();
    assert_eq!(graph(hub + &"\n0".repeat(5000)).neighbours(Field(0)).len(), 5000);
}

proptest! {
    #[test]
    fn any_mix_of_spellings_loads_as_the_clean_file(
        lists in lists(),
        separator in select(&[";", ",", "\t", " ", " ; "][..]),
        quote in select(&["", "\""][..]),
        tail in select(&["", ";;", " # né"][..]),
        newline in select(&["\n", "\r\n", "\r"][..]),
        title in select(&["", "Żubr; 12", "# 7"][..]),
        encoding in 0..4,
    ) {
        let line = |list: &std::collections::BTreeSet<u32>| {
            let cells: Vec<_> = list.iter().rev().map(|n| format!("{quote}{n}{quote}")).collect();
            cells.join(separator) + if list.is_empty() { "" } else { tail }
        };
        let lines = (!title.is_empty()).then(|| title.into()).into_iter().chain(lists.iter().map(line));
        let text = lines.collect::<Vec<_>>().join(newline);
        let marked = format!("\u{feff}{text}");
        let bytes: Vec<u8> = match encoding {
            0 => text.into(),
            1 => marked.into(),
            2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        };
        prop_assert_eq!(graph(bytes), Graph::new(lists).unwrap());
    }

    #[test]
    fn a_printed_board_reads_back(lists in lists(), owners in prop::array::uniform25(0..30u8)) {
        let graph = Graph::new(lists).unwrap();
        let owners = owners.map(|id| (id < 26).then(|| PlayerId::new(id)));
        let mut printed = Vec::new();
        write_board(&mut printed, &graph, owners.into_iter()).unwrap();
        let owned = graph.fields().zip(owners).filter_map(|(field, owner)| Some((field, owner?))).collect();
        prop_assert_eq!(Map::read(&printed[..], 26).unwrap(), Map { graph, owned });
    }
}
