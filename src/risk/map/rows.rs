//! Collects a file's non-empty lines, and decides at the end what its empty ones mean.

use std::iter;

use super::{Cause, MAX_FIELDS, Map, MapError};
use crate::sync::territory::{Field, Graph, GraphError, PlayerId};

/// A line that is neither empty, a comment nor a title.
struct Row {
    line: u32,
    /// Its field, if empty lines are fields.
    place: u32,
    /// Where its neighbours end in `Rows::links`.
    end: u32,
}

#[derive(Default)]
pub struct Rows {
    rows: Vec<Row>,
    links: Vec<u32>,
    /// How many neighbours the current row had when its repeats were last removed.
    distinct: usize,
    empty_lines: u32,
    /// The printed form numbers its lines, so its empty ones are always spacing.
    numbered: bool,
    owned: Vec<(Field, PlayerId)>,
}

impl Rows {
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// A title stands above the first field, so the empty lines before it were no fields.
    pub fn title(&mut self) {
        self.empty_lines = 0;
    }

    pub fn empty_line(&mut self) {
        self.empty_lines += 1;
    }

    pub fn number_row(&mut self, found: u32) -> Result<(), Cause> {
        self.numbered = true;
        let expected = self.count();
        if found == expected { Ok(()) } else { Err(Cause::Misnumbered { expected, found }) }
    }

    pub fn own(&mut self, owner: PlayerId) {
        self.owned.push((Field(self.count()), owner));
    }

    pub fn link(&mut self, neighbour: u32) {
        self.links.push(neighbour);
        // Otherwise one endless line of repeats would fill memory.
        if self.links.len() - self.row_start(self.rows.len()) > 2 * self.distinct + 4096 {
            let mut row = self.links.split_off(self.row_start(self.rows.len()));
            row.sort_unstable();
            row.dedup();
            self.distinct = row.len();
            self.links.append(&mut row);
        }
    }

    pub fn end_row(&mut self, line: u32) -> Result<(), Cause> {
        if self.count() == MAX_FIELDS {
            return Err(Cause::TooManyFields);
        }
        let place = self.count() + self.empty_lines;
        // The size limit keeps the number of links below 2³⁰.
        self.rows.push(Row { line, place, end: self.links.len() as u32 });
        self.distinct = 0;
        Ok(())
    }

    pub fn into_map(self) -> Result<Map, MapError> {
        let last = self.rows.last().ok_or(Cause::Empty.on(1))?;
        let highest = self.links.iter().copied().max().unwrap_or(0);
        let spacing = self.numbered || highest < self.count();
        if !spacing && last.place >= MAX_FIELDS {
            return Err(Cause::TooManyFields.on(last.line));
        }
        let field_of = |index: usize| if spacing { index as u32 } else { self.rows[index].place };
        let lists = self.rows.iter().enumerate().flat_map(|(index, row)| {
            let next_free = index.checked_sub(1).map_or(0, |above| field_of(above) + 1);
            let isolated = iter::repeat_n(&[][..], (field_of(index) - next_free) as usize);
            isolated.chain([&self.links[self.row_start(index)..row.end as usize]])
        });
        let error = match Graph::new(lists.map(|list| list.iter().copied())) {
            Ok(graph) => return Ok(Map { graph, owned: self.owned }),
            Err(error) => error,
        };
        let line = match error {
            GraphError::Missing(at, _) | GraphError::SelfLink(at) | GraphError::OneSided(at, _) => {
                (0..self.rows.len())
                    .find(|&row| field_of(row) == at.0)
                    .map(|row| self.rows[row].line)
            }
            GraphError::TooLarge => None,
        };
        let from_one = highest == self.count() && !self.links.contains(&0);
        let cause = if from_one { Cause::NumberedFromOne(error) } else { Cause::Links(error) };
        Err(MapError { line, cause })
    }

    fn count(&self) -> u32 {
        self.rows.len() as u32
    }

    fn row_start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |above| self.rows[above].end as usize)
    }
}
