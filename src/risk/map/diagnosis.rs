//! Finds the likeliest cause when a file has no valid reading.
//!
//! One wrong number breaks one or two links, while a wrong guess about titles or empty lines
//! breaks most of them. So the error comes from the reading with the fewest broken links.

use super::error::Assumptions;
use super::reading::Reading;
use super::rows::{Rows, Strays};
use super::{Cause, MAX_FIELDS, MapError};
use crate::sync::territory::GraphError;

impl Rows {
    /// The error for a file whose lines all have the right form.
    pub fn diagnose(&self) -> MapError {
        if self.rows.is_empty() {
            return match (self.strays, self.titles) {
                (Some(strays), _) => strays.error(),
                (None, None) => Cause::Empty.on(1),
                (None, Some(titles)) => {
                    self.with_titles(Cause::NoNumbers.on(titles.first_line)).with_format()
                }
            };
        }
        let (broken, reading) = self.likeliest_reading();
        if let Some(strays) = self.strays
            && self.fewest_broken_links_from(strays.count, strays.count) < broken
        {
            return strays.error();
        }
        let fault = self.graph(reading.iter().copied()).expect_err("no reading is valid");
        let line = match fault {
            GraphError::Missing(at, _) | GraphError::SelfLink(at) | GraphError::OneSided(at, _) => {
                reading.binary_search(&at.0).ok().map(|row| self.rows[row].line)
            }
            GraphError::TooLarge => None,
        };
        let broken_from_one = self.fewest_broken_links_from(1, 0);
        // In a short file the two counts may tie. But if it counts from 1, each number has a line.
        let empty_lines: u32 = self.rows.iter().map(|row| row.empty_above).sum();
        let lines = self.count() + empty_lines + self.empty_below;
        let has_a_line_each = matches!(fault, GraphError::Missing(..))
            && self.links.iter().all(|&number| number <= lines);
        let from_one = !self.links.contains(&0) && (broken_from_one < broken || has_a_line_each);
        let cause = if from_one { Cause::NumberedFromOne(fault) } else { Cause::Links(fault) };
        let assumptions = self.assumptions(&reading, fault);
        // More than one broken link may mean another format, such as a list of edges.
        let shows_format = (if from_one { broken_from_one } else { broken }) > 1;
        MapError { line, cause, assumptions, shows_format }
    }

    /// The error for a line of the wrong form.
    pub fn blame(&self, cause: Cause, line: u32) -> MapError {
        match (&cause, self.strays) {
            (&Cause::Misnumbered { expected, found }, Some(strays))
                if found == expected + strays.count =>
            {
                strays.error()
            }
            (Cause::Misnumbered { .. }, _) => self.with_titles(cause.on(line)),
            _ if self.numbered => cause.on(line),
            (Cause::PrintedForm, _) => cause.on(line).with_format(),
            // Another format either fails on its first line, or has a header that reads as a title.
            (Cause::Word(_) | Cause::Negative(_), _)
                if self.rows.is_empty() || self.titles.is_some() =>
            {
                cause.on(line).with_format()
            }
            _ => cause.on(line),
        }
    }

    /// The reading with the fewest broken links, and their number. The simpler one wins a tie.
    fn likeliest_reading(&self) -> (usize, Reading) {
        let below_empty_lines = self.readings_from(self.rows[0].empty_above).skip(1);
        let by_numbers = self.needs_empty_fields().then(|| self.reading_by_listed_numbers());
        let readings = self.readings_from(0).chain(below_empty_lines).chain(by_numbers.flatten());
        let scored = readings.map(|reading| (self.broken_links(&reading, 0), reading));
        scored.min_by_key(|(broken, _)| *broken).expect("empty lines can always be spacing")
    }

    fn fewest_broken_links_from(&self, first: u32, unknown: u32) -> usize {
        let counts = self.readings_from(first).map(|reading| self.broken_links(&reading, unknown));
        counts.min().unwrap_or(usize::MAX)
    }

    /// The readings in which the first row is field `first`. The empty lines below it are spacing
    /// in the first reading, and fields in the second.
    fn readings_from(&self, first: u32) -> impl Iterator<Item = Reading> {
        let choices = if self.numbered { &[false][..] } else { &[false, true] };
        let reading = move |&empty_lines_are_fields: &bool| {
            let later = self.rows[1..].iter().scan(first, |field, row| {
                *field += 1 + if empty_lines_are_fields { row.empty_above } else { 0 };
                Some(*field)
            });
            [first].into_iter().chain(later).collect::<Reading>()
        };
        choices.iter().map(reading).filter(|reading| reading.last() < Some(&MAX_FIELDS))
    }

    /// Counts the links that don't lead to another field that links back. The first `unknown`
    /// fields are taken to link back.
    fn broken_links(&self, reading: &[u32], unknown: u32) -> usize {
        let links_back = |from: u32, to: u32| {
            let row = reading.binary_search(&to);
            from != to && row.is_ok_and(|row| self.neighbours(row).binary_search(&from).is_ok())
        };
        let broken_in = |(row, &from): (usize, &u32)| {
            self.neighbours(row)
                .iter()
                .filter(|&&to| to >= unknown && !links_back(from, to))
                .count()
        };
        reading.iter().enumerate().map(broken_in).sum()
    }

    fn assumptions(&self, reading: &[u32], fault: GraphError) -> Assumptions {
        let fields = reading[reading.len() - 1] + 1;
        let empty_fields = fields - self.count();
        let mut empty_lines: u32 = self.rows.iter().map(|row| row.empty_above).sum();
        // The user may have meant the empty lines at the end as fields.
        if matches!(fault, GraphError::Missing(_, to) if to.0 - fields < self.empty_below) {
            empty_lines += self.empty_below;
        }
        let spacing = if self.numbered { 0 } else { empty_lines - empty_fields };
        Assumptions { titles: self.titles, empty_fields, spacing }
    }

    fn with_titles(&self, mut error: MapError) -> MapError {
        error.assumptions.titles = self.titles;
        error
    }
}

impl Strays {
    fn error(self) -> MapError {
        Cause::Stray(self.character).on(self.first_line)
    }
}
