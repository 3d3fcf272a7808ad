//! The tour's excerpts are real. A fence such as "```rust src/sync/pouches.rs" names their source,
//! and "```text CASE" or "```diff CASE" quotes that case in `docs/traces.md`.

use std::collections::BTreeMap;
use std::fs;

/// Trace excerpts leave out the column of functions, so spacing and column rules are ignored.
fn squeezed(text: &str) -> String {
    let words = text.split_whitespace().filter(|word| *word != "|");
    words.collect::<Vec<_>>().join(" ")
}

/// Whether the quoted lines follow each other in `source`, apart from marked gaps. A gap stands for at
/// least one line, and doesn't reach into another function.
fn quotes(source: &[String], quoted: &[String], is_same: fn(&str, &str) -> bool) -> bool {
    match quoted {
        [] => true,
        [gap, rest @ ..] if ["// ...", "..."].contains(&&**gap) => {
            let most = source.iter().take_while(|line| !line.contains("fn ")).count();
            (1..=most).any(|skipped| quotes(&source[skipped..], rest, is_same))
        }
        [line, rest @ ..] => {
            source.first().is_some_and(|first| is_same(first, line))
                && quotes(&source[1..], rest, is_same)
        }
    }
}

/// Comments and empty lines need no mark.
fn quotes_code(source: &str, excerpt: &str) -> bool {
    let is_code = |line: &String| !line.is_empty() && !line.starts_with("//");
    let source: Vec<_> = source.lines().map(squeezed).filter(is_code).collect();
    let quoted: Vec<_> = excerpt.lines().map(squeezed).collect();
    (0..source.len()).any(|start| quotes(&source[start..], &quoted, |a, b| a == b))
}

/// The excerpt has the command, the threads, some steps with their remarks, and perhaps the outcome.
fn quotes_trace(case: &str, trace: &str, excerpt: &str) -> bool {
    let table = trace.split_once("\nModel: ").unwrap().1.split("\n\n").collect::<Vec<_>>();
    let rows = table[1].lines().map(squeezed);
    let is_a_row = |(index, line): &(usize, String)| {
        *index == 0
            || line.trim_start_matches(['*', ' ']).starts_with(|c| matches!(c, '1'..='9' | '^'))
    };
    let mut source = vec![format!("$ cargo explain {case}")];
    source.extend(rows.enumerate().filter(is_a_row).map(|row| row.1).chain([squeezed(table[2])]));
    quotes(&source, &Vec::from_iter(excerpt.lines().map(squeezed)), |a, b| a.contains(b))
}

#[test]
fn each_excerpt_stands_in_its_source_with_every_gap_marked() {
    let tour = fs::read_to_string("docs/tour.md").unwrap();
    let traces = fs::read_to_string("docs/traces.md").unwrap();
    let trace = |case| {
        let section = traces.split("\n## ").find(|section| section.lines().next() == Some(case));
        section.unwrap_or_else(|| {
            panic!("link to explorer.html#{case}, and run `cargo explain --write`")
        })
    };
    let mut excerpts = 0;
    for block in tour.split("```").skip(1).step_by(2) {
        let (fence, excerpt) = block.split_once('\n').unwrap();
        let is_real = match fence.split_once(' ') {
            Some(("rust", file)) => quotes_code(&fs::read_to_string(file).unwrap(), excerpt),
            Some(("text", case)) => quotes_trace(case, trace(case), excerpt),
            Some(("diff", case)) => trace(case).contains(excerpt),
            _ => continue,
        };
        assert!(is_real, "{fence} lacks:\n{excerpt}");
        excerpts += 1;
    }
    assert!(excerpts >= 21, "only {excerpts} excerpts name their source");
}

#[test]
fn an_unmarked_gap_or_a_splice_of_two_functions_is_refused() {
    let source = "fn f() {\n a;\n // Why.\n b;\n c;\n}\nfn g() {\n d;\n}";
    let excerpts = ["a;\nb;", "a;\n// ...\nc;", "a;\nc;", "b;\n// ...\nc;", "c;\n// ...\nd;"];
    assert_eq!(excerpts.map(|text| quotes_code(source, text)), [true, true, false, false, false]);
}

/// The text from `fn name` to the end of that function.
fn function<'a>(source: &'a str, name: &str) -> Option<&'a str> {
    let start = ['(', '<'].iter().find_map(|next| source.find(&format!("fn {name}{next}")))?;
    let line = source[..start].rsplit('\n').next()?;
    let end = format!("\n{}}}", &line[..line.len() - line.trim_start().len()]);
    source[start..].split(&end).next()
}

#[test]
fn the_path_of_a_blocked_send_skips_no_call() {
    let tour = fs::read_to_string("docs/tour.md").unwrap();
    let table = tour.split("\n\n").find(|part| part.starts_with("| Function | Called by |"));
    let mut bodies = BTreeMap::<_, String>::new();
    for (index, row) in table.unwrap().lines().skip(2).enumerate() {
        let cells: Vec<_> = row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        let (name, caller, file) = (cells[1], cells[2], cells[3]);
        assert!(index == 0 || bodies[caller].contains(&format!("{name}(")), "{row}");
        let source = fs::read_to_string(format!("src/sync/{file}")).unwrap();
        bodies.insert(name, function(&source, name).expect(row).into());
    }
    assert!(bodies["sleep"].contains("futex::wait("));
}

#[test]
fn each_stop_shows_the_broken_code_and_links_to_the_explorer() {
    let tour = fs::read_to_string("docs/tour.md").unwrap();
    let stops = tour.split("\n## ").filter(|section| section.starts_with(char::is_numeric));
    let stops: Vec<_> = stops.collect();
    assert!(stops.len() >= 9, "only {} stops were found", stops.len());
    for stop in stops {
        let title = stop.lines().next().unwrap();
        let before_the_real_code = stop.split("**The real code**").next().unwrap();
        let shows_code = before_the_real_code.contains("```rust ") || stop.contains("```diff ");
        assert!(shows_code, "{title} doesn't show the code that breaks");
        assert!(stop.contains("(explorer.html#"), "{title} doesn't link to the explorer");
    }
}
