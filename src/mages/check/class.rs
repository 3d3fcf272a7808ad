//! `--each`: checks many programs, and lists them in a table and a CSV file.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use ratatui::text::Span;

use super::cases::BASICS;
use super::failure::{Error, printable};
use super::report::Summary;
use super::report::Verdict::{Blocked, Failed, Passed, Skipped, Untried};
use super::runner::{self, Plan};

const CSV_HEADER: &str = "program,stage,passed,failed,blocked,first_cause,failed_cases,untried,\
                          stage1_passed,stage1_total,stage2_passed,stage2_total,\
                          stage3_passed,stage3_total,stage4_passed,stage4_total\n";
const TABLE_HEADER: &str =
    "program stage passed failed blocked first_cause untried stage1 stage2 stage3 stage4";
/// Excel reads a CSV file as UTF-8 only if it starts with this.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Returns whether no program failed a case.
pub fn check(programs: &[PathBuf], csv: Option<&Path>, plan: &Plan) -> Result<bool, Error> {
    let mut csv = csv.map(|path| Csv::create(path, programs)).transpose()?;
    let (mut rows, mut all_passed) =
        (vec![TABLE_HEADER.split(' ').map(String::from).collect()], true);
    for (number, program) in (1..).zip(programs) {
        print(format_args!("[{number:>2}/{}] {}: ", programs.len(), printable(program)))?;
        let summary = check_one(program, plan)?;
        let [in_csv, row] = rows_of(program, &summary);
        csv.iter_mut().try_for_each(|csv| csv.write(&in_csv))?;
        let stage = summary.stage.map_or("unknown".into(), |stage| stage.to_string());
        print(format_args!("stage {stage}, {summary}\n"))?;
        all_passed &= summary.count(Failed) == 0;
        rows.push(row);
    }
    print(format_args!("\n{}", table(&rows)))?;
    Ok(all_passed)
}

fn print(text: impl Display) -> Result<(), Error> {
    let mut stdout = io::stdout();
    write!(stdout, "{text}").and_then(|()| stdout.flush()).map_err(Error::Stdout)
}

fn check_one(program: &Path, plan: &Plan) -> Result<Summary, Error> {
    // A bare name, as `--each *` gives, means the file in this folder and not one on the PATH.
    let command = if program.is_file() { Path::new(".").join(program) } else { program.into() };
    let (stage, cause) = match runner::check(vec![command.into()], plan, &mut io::sink()) {
        Err(Error::Run(_, error)) => (None, format!("cannot be run: {error}")),
        Err(error @ Error::WrongStage { stage, .. }) => (Some(stage), error.to_string()),
        checked => return checked,
    };
    let verdicts = vec![(plan.only.unwrap_or(BASICS), Failed)];
    Ok(Summary { stage, verdicts, first_cause: Some(cause), ..Summary::default() })
}

/// A program's row in the CSV file, and its row in the table.
fn rows_of(program: &Path, summary: &Summary) -> [Vec<String>; 2] {
    let both = [
        printable(program),
        summary.stage.map(|stage| stage.to_string()).unwrap_or_default(),
        summary.count(Passed).to_string(),
        summary.count(Failed).to_string(),
        (summary.count(Blocked) + summary.count(Skipped)).to_string(),
        summary.first_cause.clone().unwrap_or_default(),
    ];
    let (failed, untried) = (summary.cases(Failed).join(" "), summary.count(Untried).to_string());
    let stages = [1, 2, 3, 4].map(|stage| summary.of_stage(stage).map(|n| n.to_string()));
    // A spreadsheet would take "5/7" for a date, so the file has a column for each number.
    let in_csv = [&both[..], &[failed, untried.clone()], stages.as_flattened()].concat();
    [in_csv, [&both[..], &[untried], &stages.map(|counts| counts.join("/"))].concat()]
}

fn table(rows: &[Vec<String>]) -> String {
    let width = |cell: &str| Span::raw(cell).width();
    let widest = |column: usize| rows.iter().map(|row| width(&row[column])).fold(0, usize::max);
    let line = |row: &Vec<String>| {
        let padded = |(column, cell): (usize, &String)| {
            cell.clone() + &" ".repeat(widest(column) - width(cell) + 2)
        };
        format!("{}\n", row.iter().enumerate().map(padded).collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}

/// The CSV file. Each row is written as soon as it is known, so an interrupted run loses none.
struct Csv<'a> {
    path: &'a Path,
    file: File,
    /// All that has been written.
    text: Vec<u8>,
}

impl<'a> Csv<'a> {
    fn create(path: &'a Path, programs: &[PathBuf]) -> Result<Self, Error> {
        // Only where it is needed, because scripts often take it for a part of the first name.
        let needs_mark = programs.iter().any(|program| !printable(program).is_ascii());
        let text =
            [if needs_mark { BYTE_ORDER_MARK } else { "" }, CSV_HEADER].concat().into_bytes();
        let file = refuse_to_overwrite(path, programs).and_then(|()| File::create(path));
        let file = file.and_then(|mut file| file.write_all(&text).map(|()| file));
        Ok(Self { path, file: file.map_err(|error| Error::Csv(path.into(), error))?, text })
    }

    fn write(&mut self, row: &[String]) -> Result<(), Error> {
        let mut start = self.text.len();
        // A cause can be the first text that needs the mark. Then the file is written again.
        if self.text.is_ascii() && !row.concat().is_ascii() && self.file.rewind().is_ok() {
            self.text.splice(..0, BYTE_ORDER_MARK.bytes());
            start = 0;
        }
        let cells = row.iter().map(|cell| without_formulas(cell));
        csv::Writer::from_writer(&mut self.text).write_record(cells).expect("a Vec takes any row");
        self.file.write_all(&self.text[start..]).map_err(|e| Error::Csv(self.path.into(), e))
    }
}

/// Only an earlier table may be replaced. After a slip such as `--csv alice/* --each`, the path is
/// somebody's program or its source.
fn refuse_to_overwrite(path: &Path, programs: &[PathBuf]) -> io::Result<()> {
    let Some(file) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { return Ok(()) };
    let is_same = |other: fs::Metadata| (other.dev(), other.ino()) == (file.dev(), file.ino());
    if programs.iter().flat_map(fs::metadata).any(is_same) {
        return Err(io::Error::other("it is one of the programs to check"));
    }
    let mut start = Vec::new();
    File::open(path)?.take(64).read_to_end(&mut start)?;
    let is_table = start.is_empty()
        || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
        || String::from_utf8_lossy(&start).contains("program,stage");
    if is_table { Ok(()) } else { Err(io::Error::other("it exists, and is not a CSV file")) }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula. In many countries
/// spreadsheets split lines at `;`, so a cell may also start after one of those.
fn without_formulas(cell: &str) -> String {
    let guarded = cell.split_inclusive(';').flat_map(|part| {
        let start = part.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        let is_formula = start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        [if is_formula { "'" } else { "" }, part]
    });
    guarded.collect()
}
