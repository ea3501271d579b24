//! Chooses the arcs that get no counter: a spanning tree of greatest weight, by Kruskal's
//! algorithm (Ball and Larus, *Optimally profiling and tracing programs*, TOPLAS 1994).

use super::{ENTRY, EXIT};

/// An arc, with what it would cost to count it.
#[derive(Clone, Copy, Debug)]
pub struct Candidate {
    pub source: u32,
    pub target: u32,
    /// Code can be put on the arc: it is neither fake nor abnormal.
    pub countable: bool,
    /// A counter would need a block of its own.
    pub critical: bool,
    /// How often the arc is expected to run, in any unit.
    pub frequency: f32,
}

/// How the count of an arc is found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// It is deduced from the flow equations.
    OnTree,
    /// It is measured.
    Counted,
    /// It can be neither measured nor deduced, so the graph must do without the arc.
    Ignored,
}

/// Splitting an edge adds a jump to the increment, so a critical arc weighs this much more.
const CRITICAL_WEIGHT: f32 = 1.25;

/// Decides for each of `arcs` how its count is found. Ties go to the earlier arc.
pub fn place_counters(blocks: u32, arcs: &[Candidate]) -> Vec<Placement> {
    let weight = |arc: &Candidate| arc.frequency * if arc.critical { CRITICAL_WEIGHT } else { 1.0 };
    let mut order: Vec<usize> = (0..arcs.len()).collect();
    order.sort_by(|&a, &b| {
        let (a, b) = (&arcs[a], &arcs[b]);
        a.countable.cmp(&b.countable).then(weight(b).total_cmp(&weight(a)))
    });

    let mut components = Components::new(blocks);
    components.join(EXIT, ENTRY);
    let mut placements = vec![Placement::Counted; arcs.len()];
    for index in order {
        let arc = &arcs[index];
        if components.join(arc.source, arc.target) {
            placements[index] = Placement::OnTree;
        } else if !arc.countable {
            placements[index] = Placement::Ignored;
        }
    }
    placements
}

/// Union-find with path halving. The root of a component is its least member.
pub(crate) struct Components {
    parents: Vec<u32>,
}

impl Components {
    pub fn new(members: u32) -> Components {
        Components { parents: (0..members).collect() }
    }

    /// The number of members.
    pub fn count(&self) -> u32 {
        self.parents.len() as u32
    }

    /// Adds a member that is a component of its own.
    pub fn add(&mut self) -> u32 {
        self.parents.push(self.count());
        self.count() - 1
    }

    pub fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            let grandparent = self.parents[self.parents[member as usize] as usize];
            self.parents[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    /// Joins two components, and tells whether they were apart.
    pub fn join(&mut self, a: u32, b: u32) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
        a != b
    }
}
