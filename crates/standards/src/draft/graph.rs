//! Which steps come before which. A draft may have circles and links to nowhere.

use errand_journeys::JourneySpec;

pub(crate) struct Graph {
    /// For each step, where each of its links leads; `None` for the end.
    pub ways: Vec<Vec<Option<usize>>>,
    pub is_reached: Vec<bool>,
    /// Each step comes after all that lead to it.
    pub order: Vec<usize>,
    earlier: Vec<Vec<bool>>,
}

impl Graph {
    pub fn new(spec: &JourneySpec) -> Self {
        let count = spec.steps.len();
        let ways =
            |from: usize| spec.steps[from].links().iter().map(|link| spec.target(from, link)).collect();
        let mut graph = Self {
            ways: (0..count).map(ways).collect(),
            is_reached: Vec::new(),
            order: Vec::new(),
            earlier: vec![vec![false; count]; count],
        };
        graph.is_reached = graph.reached_avoiding(|_| false);
        let mut is_seen = vec![false; count];
        (0..count).for_each(|step| graph.visit(step, &mut is_seen));
        graph.order.reverse();
        for &from in &graph.order {
            let mut passed = graph.earlier[from].clone();
            passed[from] = true;
            // What nobody reaches sets nothing for those who come another way.
            for &to in graph.ways[from]
                .iter()
                .flatten()
                .filter(|&&to| graph.is_reached[from] || !graph.is_reached[to])
            {
                graph.earlier[to].iter_mut().zip(&passed).for_each(|(known, passed)| *known |= passed);
            }
        }
        graph
    }

    fn visit(&mut self, step: usize, is_seen: &mut [bool]) {
        if !std::mem::replace(&mut is_seen[step], true) {
            self.ways[step].clone().into_iter().flatten().for_each(|to| self.visit(to, is_seen));
            self.order.push(step);
        }
    }

    /// Whether someone can pass `first` on the way to `then`.
    pub fn precedes(&self, first: usize, then: usize) -> bool {
        self.earlier[then][first]
    }

    /// For each step, whether someone can arrive there without having passed one that `is_avoided`.
    pub fn reached_avoiding(&self, is_avoided: impl Fn(usize) -> bool) -> Vec<bool> {
        let (mut reached, mut next) = (vec![false; self.ways.len()], vec![0]);
        while let Some(step) = next.pop() {
            if reached.get_mut(step).is_some_and(|reached| !std::mem::replace(reached, true))
                && !is_avoided(step)
            {
                next.extend(self.ways[step].iter().flatten());
            }
        }
        reached
    }
}
