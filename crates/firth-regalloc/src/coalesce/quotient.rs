//! The interference graph with each group of nodes merged into one, and Chaitin's simplification of it.

use firth_table::{Lists, Table};

use super::grouping::Grouping;
use super::{Node, Problem};

pub(super) struct Quotient {
    /// For each leader: the leaders of the groups that its own interferes with.
    pub rivals: Lists<Node, Node>,
    /// The groups that have a register whatever the others get, if they are coloured last, and from last to first.
    pub simplified: Vec<Node>,
    /// The other groups.
    pub core: Vec<Node>,
}

impl Quotient {
    /// Only the groups that `may_simplify` are simplified.
    pub fn new(problem: &Problem, grouping: &Grouping, may_simplify: impl Fn(Node) -> bool) -> Self {
        let members = grouping.members();
        let (mut rivals, mut list) = (Lists::new(problem.node_count()), Vec::new());
        let leaders = || problem.nodes().filter(|&node| grouping.leader[node] == node);
        for leader in leaders() {
            list.extend(
                members[leader]
                    .iter()
                    .flat_map(|&member| problem.neighbours(member))
                    .map(|rival| grouping.leader[rival]),
            );
            list.retain(|&rival| !(grouping.allowed[rival] & grouping.allowed[leader]).is_empty());
            list.sort_unstable();
            list.dedup();
            rivals.set(leader, list.drain(..));
        }
        let mut degree: Table<Node, usize> = problem.nodes().map(|node| rivals[node].len()).collect();
        let is_easy = |node: Node, degree: usize| degree < grouping.allowed[node].len() && may_simplify(node);
        let mut simplified: Vec<Node> = leaders().filter(|&leader| is_easy(leader, degree[leader])).collect();
        let mut next = 0;
        while let Some(&node) = simplified.get(next) {
            next += 1;
            for &rival in &rivals[node] {
                degree[rival] -= 1;
                if is_easy(rival, degree[rival]) && !is_easy(rival, degree[rival] + 1) {
                    simplified.push(rival);
                }
            }
        }
        let core = leaders().filter(|&leader| !is_easy(leader, degree[leader])).collect();
        Quotient { rivals, simplified, core }
    }
}
