//! Splits a mesh into connected parts, one a thread, as before a parallel simulation.
//!
//! Each thread grows its part from a seed. A move holds its cell still, so the thread can look
//! at the old owner and back out. Snapshots show the progress without stopping anybody.

use std::collections::VecDeque;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use lockfree_games::sync::territory::{Field, Graph, Player, PlayerId, Territory};

const WIDTH: u32 = 48;
const HEIGHT: u32 = 12;

fn neighbours(cell: u32) -> impl Iterator<Item = u32> {
    let place = |cell| (cell % WIDTH, cell / WIDTH);
    let (x, y) = place(cell);
    (0..WIDTH * HEIGHT)
        .filter(move |&other| x.abs_diff(place(other).0) + y.abs_diff(place(other).1) == 1)
}

fn grow(mut part: Player, seed: Field, mesh: &Graph) {
    let mut frontier = VecDeque::from_iter(mesh.neighbours(seed));
    while let Some(&cell) = frontier.pop_front() {
        // Dropping the move leaves a rival's cell as it is.
        if let Ok(claim) = part.begin(cell)
            && claim.owner().is_none()
        {
            // Stands for work on the cell, during which no adjacent cell changes hands.
            thread::sleep(Duration::from_micros(500));
            claim.commit();
            frontier.extend(mesh.neighbours(cell));
        }
    }
}

fn main() {
    let mesh = Arc::new(Graph::new((0..WIDTH * HEIGHT).map(neighbours)).unwrap());
    let seeds = [52, 130, 450, 520].map(Field);
    let start = seeds.into_iter().zip((0..).map(PlayerId::new));
    let Territory { players, mut scanner, .. } = Territory::new(Arc::clone(&mesh), 4, start);
    thread::scope(|scope| {
        for (part, seed) in players.into_iter().zip(seeds) {
            let mesh = &mesh;
            scope.spawn(move || grow(part, seed, mesh));
        }
        while let left @ 1.. = scanner.snapshot().filter(Option::is_none).count() {
            println!("{left} cells left");
            thread::sleep(Duration::from_millis(25));
        }
    });
    let marks = scanner.snapshot().flatten().map(|part| ['#', '.', 'o', '+'][part.index()]);
    for row in marks.collect::<Vec<_>>().chunks(WIDTH as usize) {
        println!("{}", String::from_iter(row));
    }
    println!("{:?}", scanner.counts());
}
