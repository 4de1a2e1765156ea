//! Compares the order with a graph that is searched anew for each question.

use super::*;

const QUEUES: usize = 4;

/// Each node lists the nodes that it directly waits for. The host is a node too, which is replaced
/// after each wait.
#[derive(Default)]
struct Graph {
    edges: Vec<Vec<usize>>,
    /// The node of each id.
    nodes: Vec<usize>,
    host: Vec<usize>,
    commands: [Vec<usize>; QUEUES],
    barriers: [Vec<usize>; QUEUES],
}

impl Graph {
    fn add(&mut self, edges: Vec<usize>) -> usize {
        self.edges.push(edges);
        self.edges.len() - 1
    }

    fn learn(&mut self, nodes: &[usize]) {
        self.host = vec![self.add([nodes, &self.host].concat())];
    }

    fn ancestors(&self, from: &[usize]) -> Vec<bool> {
        let (mut is_found, mut open) = (vec![false; self.edges.len()], from.to_vec());
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut is_found[node], true) {
                open.extend(&self.edges[node]);
            }
        }
        is_found
    }
}

/// Makes the same random calls on both models. The odd queues are out of order.
fn run(mut seed: u64, steps: usize) -> (Order, Graph) {
    let mut below = |end: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % end
    };
    let (mut order, mut graph, mut unset) = (Order::default(), Graph::default(), Vec::new());
    let (queue_at, event_at) = (|it| Handle::at(it + 1), |id| Handle::at(id + 100));
    (0..QUEUES).for_each(|queue| order.set_queue(queue_at(queue), queue % 2 == 1));
    for _ in 0..steps {
        let (queue, id) = (below(QUEUES), graph.nodes.len());
        let count = if id > 0 && below(4) == 0 { 1 + below(2) } else { 0 };
        let reach = if below(50) == 0 { id } else { id.min(12) };
        let waits = Vec::from_iter((0..count).map(|_| id - 1 - below(reach)));
        let mut edges = Vec::from_iter(waits.iter().map(|id| graph.nodes[*id]));
        // A program that waits for a held command would hang.
        let can_end = |nodes: &[usize]| {
            let is_needed = graph.ancestors(nodes);
            unset.iter().all(|gate: &usize| !is_needed[graph.nodes[*gate]])
        };
        match below(20) {
            0 => {
                order.add_gate(event_at(id));
                let node = graph.add(Vec::new());
                graph.nodes.push(node);
                unset.push(id);
            }
            1 | 2 if !unset.is_empty() => {
                let gate = unset.swap_remove(below(unset.len()));
                order.set_gate(event_at(gate));
                graph.edges[graph.nodes[gate]] = graph.host.clone();
            }
            3 if can_end(&graph.commands[queue]) => {
                order.learn(&order.through_queue(queue_at(queue)));
                graph.learn(&graph.commands[queue].clone());
            }
            4..=6 if can_end(&edges) => {
                waits.iter().for_each(|id| order.learn(&order.through(Some(*id as Id))));
                graph.learn(&edges);
            }
            _ => {
                let kind = *[Kind::Marker, Kind::Barrier].get(below(12)).unwrap_or(&Kind::Plain);
                let events = Vec::from_iter(waits.iter().map(|id| event_at(*id)));
                assert_eq!(order.enqueue(queue_at(queue), kind, &events), id as Id);
                order.name_event(event_at(id), id as Id);
                let waits_for_all = kind != Kind::Plain && waits.is_empty();
                edges.extend(
                    &(if waits_for_all { &graph.commands } else { &graph.barriers })[queue],
                );
                let node = graph.add([&edges[..], &graph.host].concat());
                graph.nodes.push(node);
                graph.commands[queue].push(node);
                if queue % 2 == 0 || kind == Kind::Barrier {
                    graph.barriers[queue] = vec![node];
                }
            }
        }
    }
    (order, graph)
}

/// For every pair with one of the last `count` commands: whether the graph and the order have it
/// ordered.
fn verdicts(order: &Order, graph: &Graph, count: usize) -> Vec<(bool, bool)> {
    let commands = graph.commands.concat();
    let ids = (0..).zip(&graph.nodes).filter(|(_, node)| commands.contains(node));
    let (ids, mut verdicts) = (Vec::from_iter(ids), Vec::new());
    for (later, node) in ids.iter().rev().take(count) {
        let is_ancestor = graph.ancestors(&graph.edges[**node]);
        verdicts
            .extend(ids.iter().map(|(id, it)| (is_ancestor[**it], order.is_before(*id, *later))));
    }
    verdicts
}

#[test]
fn inside_the_window_the_order_is_that_of_the_graph() {
    for seed in 0..40 {
        let (order, graph) = run(seed, 300);
        let verdicts = verdicts(&order, &graph, usize::MAX);
        assert!(verdicts.iter().all(|(expected, found)| expected == found), "seed {seed}");
        assert!(verdicts.contains(&(true, true)) && verdicts.contains(&(false, false)));
    }
}

#[test]
fn beyond_the_window_no_order_is_lost() {
    for seed in 0..2 {
        let (order, graph) = run(seed, 2 * WINDOW);
        let verdicts = verdicts(&order, &graph, 100);
        assert!(!verdicts.contains(&(true, false)), "seed {seed}");
        assert!(order.pasts.len() == WINDOW && verdicts.contains(&(false, false)));
    }
}
