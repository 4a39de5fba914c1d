//! Prints the nanoseconds that a process with no JVM takes to read its first device attribute.

fn main() {
    let start = std::time::Instant::now();
    cudajvm_baseline::multiprocessors();
    println!("{}", start.elapsed().as_nanos());
}
