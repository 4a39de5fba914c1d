//! Times work as the JMH benchmarks do, and prints one `row<TAB>nanoseconds` line for each sample.

use std::time::{Duration, Instant};

const WARM_UPS: usize = 2;
const SAMPLES: usize = 5;
const SAMPLE_TIME: Duration = Duration::from_millis(100);

/// The rows that were asked for.
pub struct Rows(pub Vec<String>);

impl Rows {
    pub fn wants(&self, row: &str) -> bool {
        self.0.iter().any(|wanted| wanted == row)
    }

    /// Times `work`, which does `operations` of them.
    pub fn time(&self, row: &str, operations: u32, work: impl FnMut()) {
        self.time_between(row, operations, work, || {});
    }

    /// The same, running `untimed` after each call.
    pub fn time_between(
        &self,
        row: &str,
        operations: u32,
        mut work: impl FnMut(),
        mut untimed: impl FnMut(),
    ) {
        if !self.wants(row) {
            return;
        }
        for sample in 0..WARM_UPS + SAMPLES {
            let (begun, mut spent, mut calls) = (Instant::now(), Duration::ZERO, 0);
            while begun.elapsed() < SAMPLE_TIME {
                let start = Instant::now();
                work();
                spent += start.elapsed();
                calls += operations;
                untimed();
            }
            if sample >= WARM_UPS {
                println!("{row}\t{}", spent.as_nanos() as f64 / f64::from(calls));
            }
        }
    }
}
