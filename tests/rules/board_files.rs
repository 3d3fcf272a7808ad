//! Every spelling of a board file, and every refusal.

use std::io::{self, Read};

use lockfree_games::risk::map::{Cause, MAX_FIELDS, Map, write_board};
use lockfree_games::risk::shape::Shape;
use lockfree_games::sync::territory::{Field, Graph, PlayerId};
use proptest::prelude::*;
use proptest::sample::select;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::risk::lists;

fn graph(file: impl AsRef<[u8]>) -> Graph {
    Map::read(file.as_ref(), 2).unwrap().graph
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    Map::read(file.as_ref(), 2).unwrap_err().to_string()
}

fn notes(file: &str) -> Vec<String> {
    Map::read(file.as_bytes(), 2).unwrap().notes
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
        ("# nothing\n\n", "line 1: the board is empty"),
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
        ("1\n0;1\n", "line 2: field 1 lists itself"),
        ("1;2\n0;2\n0\n", "line 2: field 1 lists field 2, which does not list it back"),
        (
            "0 [A] : 1\n1 [C] : 0\n",
            "line 2: the owner C is not playing; --players sets how many are",
        ),
        ("0 [A] : 2\n2 [B] : 0\n", "line 2: this line is field 1, but it is numbered 2"),
        (
            "\x1b[32m1\n0\n",
            "line 1: it has a terminal's escape code, such as a colour; save the file as plain text",
        ),
        ("0 [A] 1\n", "line 1: expected the printed form, such as '0 [A] : 1;2'"),
    ] {
        assert_eq!(refusal(file), message);
    }
}

#[test]
fn a_file_that_may_be_numbered_from_one_loads_with_a_note() {
    let expected = Graph::new([vec![], vec![2, 3], vec![1], vec![1]]).unwrap();
    for (file, line) in
        [("# Map\n\n2;3\n1\n1\n", 2), ("\n# Map\n2;3\n1\n1\n", 1), ("Map\n\n\n2;3\n\n1\n\n1\n", 3)]
    {
        assert_eq!(graph(file), expected);
        let note = format!(
            "line {line} was read as a field with no neighbours; the file may be numbered from 1, \
             but fields are numbered from 0"
        );
        assert_eq!(notes(file), [note]);
    }
    assert!(notes("# Map\n\n2\n1\n\n5\n4\n")[0].starts_with("line 2 was read as a field"));
    for file in ["# Map\n\n1;2\n0\n0\n", "2\n\n0\n", "0 [-] :\n1 [-] : 2\n2 [-] : 1"] {
        assert!(notes(file).is_empty(), "{file:?}");
    }
}

#[test]
fn some_empty_lines_may_be_fields_while_others_are_spacing() {
    let expected = Graph::new([vec![1], vec![0], vec![], vec![4], vec![3]]).unwrap();
    for file in ["# Map\n\n1\n0\n\n4\n3\n", "Map\n\n\n1\n0\n\n4\n3\n"] {
        assert_eq!((graph(file), notes(file)), (expected.clone(), vec![]));
    }
    let file = "1\n0\n\n# The islands\n\n4\n3\n";
    assert_eq!(graph(file), expected);
    let note = "of the 2 empty lines between fields, 1 stood for a field with no neighbours, as \
                the numbers require; the rest were skipped as spacing";
    assert_eq!(notes(file), [note]);
    // Field 2 has no line of its own here.
    assert!(Map::read(&b"1\n\n0\n4\n3\n"[..], 2).is_err());
}

#[test]
fn a_refusal_comes_from_the_likeliest_reading_and_says_what_shaped_it() {
    for (file, message) in [
        (
            "1\n\n0;2\n\n1;3\n",
            "line 5: field 2 lists field 3, which does not exist (2 empty lines were skipped as spacing)",
        ),
        ("1\n\n0;1\n", "line 3: field 1 lists itself (1 empty line was skipped as spacing)"),
        (
            "Map\n\n1\n0\n\n4\n3;9\n",
            "line 7: field 4 lists field 9, which does not exist (line 1 was skipped as a title; \
             1 empty line was read as a field; 1 empty line was skipped as spacing)",
        ),
        ("\n\n3\n2;3\n", "line 4: field 3 lists itself (2 empty lines were read as fields)"),
        (
            "1;2\n0\n\n",
            "line 1: field 0 lists field 2, which does not exist (1 empty line was skipped as spacing)",
        ),
        (
            "2\n\n1\n",
            "line 1: field 0 lists field 2, which does not exist; the file looks numbered from 1, \
             but fields are numbered from 0 (1 empty line was skipped as spacing)",
        ),
        (
            "Map\n# of\nnothing\n1 [A] : 0\n",
            "line 4: this line is field 0, but it is numbered 1 (2 lines from line 1 to 3 were skipped as titles)",
        ),
        (
            "“2024”\n1\n0;7\n",
            "line 3: field 1 lists field 7, which does not exist (line 1 was skipped as a title)",
        ),
    ] {
        assert_eq!(refusal(file), message);
    }
}

#[test]
fn a_row_behind_a_stray_character_is_blamed() {
    let cases: &[(&[u8], &str)] = &[
        ("“1;2”\n0\n0\n".as_bytes(), "'“' (U+201C)"),
        ("„1”\n„0”\n".as_bytes(), "'„' (U+201E)"),
        ("‘1’\n‘0;2’\n1\n".as_bytes(), "'‘' (U+2018)"),
        ("\u{200b}1\n0\n".as_bytes(), "'\\u{200b}' (U+200B)"),
        ("\u{200b}0 [A] : 1\n1 [B] : 0\n".as_bytes(), "'\\u{200b}' (U+200B)"),
        ("１\n0\n".as_bytes(), "'１' (U+FF11)"),
        (b"\x931;2\x94\n0\n0\n", "a character that is not a digit"),
    ];
    for (file, stray) in cases {
        let cause = "so it was skipped as a title; retype it if it is a field";
        assert_eq!(refusal(file), format!("line 1: it starts with {stray}, {cause}"));
    }
    assert_eq!(graph("“1;2”\n1\n0\n"), graph("1\n0\n"));
}

#[test]
fn a_file_in_another_format_is_told_what_a_board_file_is() {
    for (file, first_line) in [
        (
            "Alaska;1\nPeru;0\n",
            "line 1: no line starts with a number (2 lines from line 1 to 2 were skipped as titles)",
        ),
        (
            "p edge 3 2\ne 1 2\ne 2 3\n",
            "line 1: no line starts with a number (3 lines from line 1 to 3 were skipped as titles)",
        ),
        ("0 1\n0 2\n1 2\n", "line 1: field 0 lists itself"),
        ("3 2\n2\n1 3\n2\n", "line 1: field 0 lists field 2, which does not list it back"),
        ("0 -> 1\n", "line 1: '->' is not a field's number"),
    ] {
        let message = refusal(file);
        let lines: Vec<_> = message.lines().collect();
        assert_eq!((lines[0], lines.len()), (first_line, 2));
        assert!(lines[1].starts_with("A board file has one line for each field"));
    }
}

#[test]
fn every_common_graph_format_is_told_what_a_board_file_is() {
    let gml = "graph [\n  node [\n    id 0\n  ]\n]\n";
    assert!(refusal(gml).starts_with("line 4: ']' is not a field's number\nA board file"));
    for (format, file) in [
        ("GML", gml),
        ("GML", "Creator \"x\"\ngraph\n[\n  node\n  [\n"),
        ("GML", "graph [ node [ id 0 ] ]\n"),
        ("GraphML", "<?xml version=\"1.0\"?>\n<graphml>\n"),
        ("DOT", "graph {\n  a -- b\n}\n"),
        ("DOT", "strict graph {\n0;\n1;\n0 -- 1;\n}\n"),
        ("DOT", "graph {\n1;\n2;\n1--2;\n}\n"),
        ("DOT", "graph {\n  1 [label=\"x\"];\n}\n"),
        ("DOT", "// A map\ndigraph {\n"),
        ("JSON", "[[1], [0]]"),
        ("JSON", "{\"0\": [1], \"1\": [0]}"),
        ("YAML", "0: [1]\n1: [0]\n"),
        ("YAML", "nodes:\n  - 0\n"),
        ("Pajek", "*Vertices 2\n1 \"a\"\n"),
        ("Matrix Market", "%%MatrixMarket matrix coordinate\n2 2 1\n"),
        ("LEDA", "LEDA.GRAPH\nstring\nint\n-2\n"),
        ("TGF", "1 Alaska\n2 Peru\n#\n1 2\n"),
        ("weighted edges", "from,to,weight\n0,1,2\n1,2,0.5\n"),
        ("matrix", "0 1 1\n1 0 0\n1 0 0\n"),
    ] {
        let message = refusal(file);
        let hint = message.lines().nth(1).unwrap_or_default();
        assert!(hint.starts_with("A board file has one line"), "{format}: {message}");
    }
}

/// Each link is listed by either end or by both, and a line may start with its own number.
#[test]
fn every_short_list_that_is_numbered_from_one_is_told_so() {
    let links = [(1, 2), (1, 3), (2, 1), (2, 3), (3, 1), (3, 2)];
    for (chosen, own_number) in (0..64).flat_map(|chosen| [(chosen, false), (chosen, true)]) {
        let line = |field| {
            let listed = (0..6).filter(|&bit| chosen >> bit & 1 == 1 && links[bit].0 == field);
            let numbers = own_number.then_some(field).into_iter().chain(listed.map(|i| links[i].1));
            numbers.map(|number| format!("{number} ")).collect::<String>() + "\n"
        };
        let file: String = (1..=3).map(line).collect();
        // Without a 3 the numbers fit a board from 0, and an empty first line may be field 0.
        if file.contains('3') && !file.starts_with('\n') {
            assert!(refusal(&file).contains("looks numbered from 1"), "{file:?}");
        }
    }
    for file in ["1\n0;2\n", "1\n7\n"] {
        assert!(!refusal(file).contains("numbered from 1"), "{file:?}");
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

#[test]
fn a_seed_keeps_its_random_board() {
    let mut file = Vec::new();
    Shape::Random(8).write(&mut Xoshiro256PlusPlus::seed_from_u64(1), &mut file).unwrap();
    assert_eq!(String::from_utf8(file).unwrap(), "4\n2;4;6;7\n1;4;5\n4\n0;1;2;3\n2\n1\n1\n");
}

proptest! {
    #[test]
    fn any_mix_of_spellings_loads_as_the_clean_file(
        lists in lists(),
        separator in select(&[";", ",", "\t", " ", " ; "][..]),
        quote in select(&["", "\""][..]),
        tail in select(&["", ";;", " # né"][..]),
        newline in select(&["\n", "\r\n", "\r"][..]),
        title in select(&["", "Żubr; 12", "# 7", "Map\n", "# Map\n\n"][..]),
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
        prop_assert_eq!(Map::read(&printed[..], 26).unwrap(), Map { graph, owned, notes: vec![] });
    }
}
