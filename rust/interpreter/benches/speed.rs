//! Times the interpreter against its targets: `cargo bench -p cudajvm-interpreter`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cudajvm_interpreter::{Device, Launch, Memory, Module};

const PTX: &str = include_str!("kernels.ptx");
const DEVICE: Device = Device {
    ordinal: 0,
    multiprocessors: 132,
};

struct Bench {
    memory: Arc<Memory>,
    module: Module,
}

impl Bench {
    fn upload(&self, values: impl Iterator<Item = f32>) -> u64 {
        let bytes: Vec<u8> = values.flat_map(f32::to_le_bytes).collect();
        let address = self.memory.allocate(0, bytes.len() as u64).unwrap();
        self.memory
            .span(address, bytes.len())
            .unwrap()
            .write(&bytes);
        address
    }

    fn element(&self, array: u64, index: u32) -> f32 {
        let mut bytes = [0; 4];
        self.memory
            .span(array + 4 * u64::from(index), 4)
            .unwrap()
            .read(&mut bytes);
        f32::from_le_bytes(bytes)
    }

    fn launch(&self, kernel: &str, grid: [u32; 3], block: [u32; 3], words: &[u64]) {
        let parameters: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let kernel = &self.module.kernels()[self.module.kernel_index(kernel).unwrap()];
        assert_eq!(
            kernel.launch(&Launch::new(grid, block, &parameters)).fault,
            None
        );
    }

    fn saxpy(&self, work: &str, n: u32, runs: usize) {
        let (x, y) = (
            self.upload((0..n).map(|i| (i % 8) as f32)),
            self.upload((0..n).map(|_| 0.0)),
        );
        let a_and_n = u64::from(2f32.to_bits()) | u64::from(n) << 32;
        let block = n.min(256);
        measure(work, runs, || {
            self.launch("saxpy", [n / block, 1, 1], [block, 1, 1], &[x, y, a_and_n])
        });
        assert_eq!(self.element(y, n - 1), 14.0 * runs as f32);
    }

    fn multiply(&self, work: &str, n: u32) {
        let value = |i: u32| (i % 7) as f32;
        let [a, b, product] = [(); 3].map(|()| self.upload((0..n * n).map(value)));
        measure(work, 11, || {
            self.launch(
                "multiply",
                [n / 16, n / 16, 1],
                [16, 16, 1],
                &[a, b, product, n.into()],
            )
        });
        let corner: f32 = (0..n)
            .map(|k| value((n - 1) * n + k) * value(k * n + n - 1))
            .sum();
        assert_eq!(self.element(product, n * n - 1), corner);
    }

    fn load(&self, kernels: usize) {
        let (header, rest) = PTX.split_once(".visible").unwrap();
        let (_, multiply) = rest.split_once(".visible").unwrap();
        let copies = (0..kernels).map(|index| multiply.replace("multiply", &format!("k{index}")));
        let text = header.to_owned() + &copies.collect::<String>();
        measure(
            &format!("load {kernels} kernels, {} MB", text.len() / 1_000_000),
            3,
            || {
                assert_eq!(
                    Module::load(&text, &self.memory, DEVICE)
                        .unwrap()
                        .kernels()
                        .len(),
                    kernels
                );
            },
        );
    }
}

fn measure(work: &str, runs: usize, run: impl Fn()) {
    let cpu = cpu_time::ProcessTime::now();
    let time = |_| {
        let start = Instant::now();
        run();
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..runs).map(time).collect();
    let cpu = cpu.elapsed() / runs as u32;
    times.sort_unstable();
    println!(
        "{work:<52}{:>10.1?}{:>10.1?}{cpu:>10.1?}",
        times[0],
        times[runs / 2]
    );
}

fn main() {
    let memory = Arc::new(Memory::new());
    let bench = Bench {
        module: Module::load(PTX, &memory, DEVICE).unwrap(),
        memory,
    };
    println!("{:<52}{:>10}{:>10}{:>10}", "", "best", "median", "mean CPU");
    bench.saxpy("saxpy, 2^20 floats (target 50 ms)", 1 << 20, 21);
    bench.multiply("matrix product, 256 x 256 (target 500 ms)", 256);
    bench.saxpy("launch of one warp", 32, 10_001);
    for _ in 0..100_000 {
        bench.memory.allocate(0, 64).unwrap();
    }
    bench.saxpy("launch of one warp, among 100,000 buffers", 32, 10_001);
    bench.load(1_000);
    bench.load(10_000);
}
