//! The undirected graph under a graph lock or a territory.

use std::fmt;
use std::num::NonZeroUsize;

/// A vertex of a [`Graph`], numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Field(pub u32);

impl Field {
    /// The field's position in a snapshot, or in any list with one entry per field.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl From<u32> for Field {
    #[inline]
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Why a [`Graph`] could not be built from the given edges or lists of neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GraphError {
    /// An edge leads from the first field to the second, but the second field doesn't exist.
    #[error("field {0} lists field {1}, which does not exist")]
    Missing(Field, Field),
    /// This field is given as its own neighbour.
    #[error("field {0} lists itself")]
    SelfLink(Field),
    /// The first field lists the second as a neighbour, but the second doesn't list the first.
    #[error("field {0} lists field {1}, which does not list it back")]
    OneSided(Field, Field),
    /// The graph has 2³² or more fields, or its lists of neighbours have 2³² or more entries in
    /// total.
    #[error("the graph is too large")]
    TooLarge,
}

/// An undirected graph, whose vertices are called fields. It takes 4 bytes per field and 8 bytes
/// per edge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    /// The neighbours of field `i` are `links[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
    links: Vec<Field>,
    /// Set if every field has this many neighbours. It saves a cache miss on `starts`.
    degree: Option<NonZeroUsize>,
}

impl Graph {
    /// Builds a graph from one list of neighbours per field. A list may be in any order, and may
    /// contain duplicates.
    ///
    /// ```
    /// use lockfree_games::sync::graph_lock::{Field, Graph};
    ///
    /// let row = Graph::new([vec![1], vec![2, 0], vec![1]])?;
    /// assert_eq!(row.neighbours(Field(1)), [Field(0), Field(2)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// - If a field lists itself, or lists a field that doesn't exist.
    /// - If field A lists field B, but B doesn't list A.
    /// - If the graph is [too large](GraphError::TooLarge).
    pub fn new(
        lists: impl IntoIterator<Item = impl IntoIterator<Item = u32>>,
    ) -> Result<Self, GraphError> {
        let mut graph = Self { starts: vec![0], links: Vec::new(), degree: None };
        let mut sorted = Vec::new();
        for list in lists {
            sorted.extend(list.into_iter().map(Field));
            sorted.sort_unstable();
            sorted.dedup();
            graph.links.append(&mut sorted);
            let fits = |count| u32::try_from(count).map_err(|_| GraphError::TooLarge);
            fits(graph.starts.len())?;
            graph.starts.push(fits(graph.links.len())?);
        }
        let mut degrees = graph.starts.windows(2).map(|pair| (pair[1] - pair[0]) as usize);
        let common = degrees.next().filter(|&first| degrees.all(|degree| degree == first));
        graph.degree = common.and_then(NonZeroUsize::new);
        graph.validate()?;
        Ok(graph)
    }

    /// Builds a graph of `field_count` fields from its edges. Each edge may be given in either
    /// direction, and any number of times.
    ///
    /// ```
    /// use lockfree_games::sync::graph_lock::{Field, Graph};
    ///
    /// let graph = Graph::from_edges(4, [(0, 1), (2, 1), (1, 0)])?;
    /// assert_eq!(graph.neighbours(Field(1)), [Field(0), Field(2)]);
    /// assert_eq!(graph.neighbours(Field(3)), []);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If an edge has an end that is not below `field_count`, or joins a field to itself, or if the
    /// graph is [too large](GraphError::TooLarge). For a list with self-loops, use
    /// [`from_edges_ignoring_loops`](Self::from_edges_ignoring_loops).
    pub fn from_edges(
        field_count: u32,
        edges: impl IntoIterator<Item = (u32, u32)>,
    ) -> Result<Self, GraphError> {
        let mut directed = Vec::new();
        for (a, b) in edges {
            let (low, high) = (a.min(b), a.max(b));
            if high >= field_count {
                return Err(GraphError::Missing(Field(low), Field(high)));
            }
            directed.extend([(a, b), (b, a)]);
        }
        directed.sort_unstable();
        let mut rest = &directed[..];
        Self::new((0..field_count).map(|field| {
            let own;
            (own, rest) = rest.split_at(rest.iter().take_while(|link| link.0 == field).count());
            own.iter().map(|link| link.1)
        }))
    }

    /// Like [`from_edges`](Self::from_edges), but skips each edge that joins a field to itself.
    /// Such a self-loop makes no difference to locking, since a guard already has access to its own
    /// field.
    ///
    /// ```
    /// use lockfree_games::sync::graph_lock::{Field, Graph};
    ///
    /// let graph = Graph::from_edges_ignoring_loops(2, [(0, 0), (0, 1)])?;
    /// assert_eq!(graph.neighbours(Field(0)), [Field(1)]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If an edge, even a self-loop, has an end that is not below `field_count`, or if the graph is
    /// [too large](GraphError::TooLarge).
    pub fn from_edges_ignoring_loops(
        field_count: u32,
        edges: impl IntoIterator<Item = (u32, u32)>,
    ) -> Result<Self, GraphError> {
        let is_loop = |&(a, b): &(u32, u32)| a == b && a < field_count;
        Self::from_edges(field_count, edges.into_iter().filter(|edge| !is_loop(edge)))
    }

    /// The number of fields.
    #[inline]
    pub fn field_count(&self) -> u32 {
        (self.starts.len() - 1) as u32
    }

    /// Every field, in ascending order.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = Field> + use<> {
        (0..self.field_count()).map(Field)
    }

    /// The neighbours of `field`, in ascending order.
    ///
    /// # Panics
    /// If there is no such field.
    #[inline(always)]
    pub fn neighbours(&self, field: Field) -> &[Field] {
        let index = field.index();
        match self.degree {
            Some(degree) => &self.links[index.saturating_mul(degree.get())..][..degree.get()],
            None => &self.links[self.starts[index] as usize..self.starts[index + 1] as usize],
        }
    }

    /// A number that stands for the link from `from` to `to`, if they are neighbours.
    pub(in crate::sync) fn link_number(&self, from: Field, to: Field) -> Option<u32> {
        let position = self.neighbours(from).binary_search(&to).ok()?;
        Some(self.starts[from.index()] + position as u32)
    }

    /// The inverse of [`link_number`](Self::link_number).
    pub(in crate::sync) fn link(&self, number: u32) -> (Field, Field) {
        let from = self.starts.partition_point(|&start| start <= number) - 1;
        (Field(from as u32), self.links[number as usize])
    }

    /// A wrong number also leaves a link one-sided, so wrong numbers are looked for first.
    fn validate(&self) -> Result<(), GraphError> {
        let links = || self.fields().flat_map(|a| self.neighbours(a).iter().map(move |&b| (a, b)));
        if let Some((a, b)) = links().find(|&(_, b)| b.0 >= self.field_count()) {
            return Err(GraphError::Missing(a, b));
        }
        if let Some((a, _)) = links().find(|(a, b)| a == b) {
            return Err(GraphError::SelfLink(a));
        }
        match links().find(|(a, b)| self.neighbours(*b).binary_search(a).is_err()) {
            Some((a, b)) => Err(GraphError::OneSided(a, b)),
            None => Ok(()),
        }
    }
}
