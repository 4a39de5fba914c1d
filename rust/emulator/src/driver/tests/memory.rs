use super::*;
use crate::driver::Pointer;

const MIB: u64 = 1 << 20;

impl Gpu {
    fn pool(self, release_threshold: u64) -> Handle {
        let pool = self.call().create_pool(0, 0).unwrap();
        self.call()
            .set_pool_attribute(pool, 4, || release_threshold)
            .unwrap();
        pool
    }

    /// Used and reserved, in MiB.
    fn pool_figures(self, pool: Handle) -> [u64; 2] {
        [7, 5].map(|attribute| self.call().pool_attribute(pool, attribute).unwrap() / MIB)
    }
}

#[test]
fn memory_runs_out_and_comes_back() {
    let gpu = Gpu::with(&[("memory", "4m")]);
    assert_eq!(
        [0, 1 << 40, u64::MAX].map(|size| code(gpu.call().allocate(size)).0),
        [1, 2, 2]
    );
    let large = gpu.call().allocate(3 * MIB).unwrap();
    assert_eq!(gpu.call().memory_info(), Ok((MIB, 4 * MIB)));
    assert_eq!(code(gpu.call().allocate(2 * MIB)), Code::OUT_OF_MEMORY);

    gpu.control("memory", "1m");
    assert_eq!(gpu.call().memory_info(), Ok((0, MIB)));
    assert_eq!(
        [large + 1, large, large].map(|address| code(gpu.call().free(address)).0),
        [1, 0, 1]
    );
    assert_eq!(gpu.call().memory_info(), Ok((MIB, MIB)));
}

#[test]
fn transfers_outside_their_memory_are_refused() {
    let gpu = Gpu::new();
    let (buffer, pinned) = (gpu.call().allocate(64).unwrap(), gpu.pinned(8));
    assert_fails(
        gpu.call().upload(buffer + 60, &[0; 5]),
        Code::INVALID_VALUE,
        "past the end",
    );
    assert_fails(
        gpu.set(buffer + 2, 0, LEGACY),
        Code::INVALID_VALUE,
        "not aligned",
    );
    assert_eq!(
        code(gpu.call().fill_async(buffer, &[0; 4], usize::MAX, LEGACY)),
        Code::INVALID_VALUE
    );
    assert_eq!(gpu.call().upload(0, &[]), Ok(()));

    let start = pinned.as_ptr().addr() as u64;
    assert_eq!(start % 4096, 0);
    assert_eq!(
        gpu.call().pointer(start + 7),
        Ok(Pointer {
            on_host: true,
            device: 0,
            start,
            size: 8
        })
    );
    assert_eq!(
        gpu.call().pointer(buffer + 9),
        Ok(Pointer {
            on_host: false,
            device: 0,
            start: buffer,
            size: 64
        })
    );
    assert_eq!(code(gpu.call().pointer(start + 8)), Code::INVALID_VALUE);
}

#[test]
fn pinned_memory_is_read_in_stream_order_and_pageable_memory_at_once() {
    let gpu = Gpu::new();
    let (stream, late, early) = (gpu.free_stream(), gpu.word(), gpu.word());
    let (pinned, mut pageable) = (gpu.pinned(4), [1, 0, 0, 0]);
    let gate = gpu.gate(stream);
    gpu.call().upload_async(late, pinned, stream).unwrap();
    gpu.call().upload_async(early, &pageable, stream).unwrap();
    pinned[0] = 2;
    pageable[0] = 3;
    drop(gate);
    assert_eq!([late, early].map(|word| gpu.get(word, stream)), [2, 1]);

    let gate = gpu.gate(stream);
    gpu.call().download_async(pinned, early, stream).unwrap();
    assert_eq!(pinned[0], 2);
    gpu.assert_waits_for(gate, |call| {
        call.download_async(&mut pageable, late, stream)
    });
    assert_eq!((pinned[0], pageable[0]), (1, 2));
}

#[test]
fn frees_wait_for_the_work_that_may_use_the_memory() {
    let gpu = Gpu::new();
    let (stream, word, pinned) = (gpu.free_stream(), gpu.word(), gpu.pinned(4));
    let gate = gpu.gate(stream);
    gpu.call().upload_async(word, pinned, stream).unwrap();
    let address = pinned.as_ptr().addr();
    gpu.assert_waits_for(gate, |call| call.free_pinned(address));

    let gate = gpu.gate(stream);
    gpu.set(word, 1, stream).unwrap();
    gpu.assert_waits_for(gate, |call| call.free(word));
}

#[test]
fn a_pool_keeps_memory_up_to_its_threshold() {
    let gpu = Gpu::new();
    let (pool, stream) = (gpu.pool(64 * MIB), gpu.free_stream());
    let buffer = gpu.call().allocate_async(100 * MIB, pool, stream).unwrap();
    assert_eq!(gpu.pool_figures(pool), [100, 128]);

    let gate = gpu.gate(stream);
    gpu.set(buffer, 1, stream).unwrap();
    gpu.call().free_async(buffer, stream).unwrap();
    gpu.call().trim_pool(pool, 0).unwrap();
    assert_eq!(gpu.pool_figures(pool), [0, 128]);
    gpu.assert_waits_for(gate, |call| call.synchronize_stream(stream));
    assert_eq!(gpu.pool_figures(pool), [0, 64]);
    assert_eq!(
        gpu.call().memory_info(),
        Ok(((8192 - 64) * MIB, 8192 * MIB))
    );

    gpu.call().trim_pool(pool, 0).unwrap();
    assert_eq!(gpu.pool_figures(pool), [0, 0]);
    assert_eq!(gpu.call().pool_attribute(pool, 8), Ok(100 * MIB));
}

#[test]
fn idle_pool_memory_gives_way_to_other_allocations() {
    let gpu = Gpu::with(&[("memory", "8m")]);
    let pool = gpu.pool(u64::MAX);
    assert_eq!(
        code(gpu.call().allocate_async(9 * MIB, pool, LEGACY)),
        Code::OUT_OF_MEMORY
    );
    let buffer = gpu.call().allocate_async(6 * MIB, pool, LEGACY).unwrap();
    assert_eq!(code(gpu.call().allocate(6 * MIB)), Code::OUT_OF_MEMORY);
    gpu.call().free(buffer).unwrap();
    assert_eq!(code(gpu.call().allocate(6 * MIB)), Code::SUCCESS);
}

#[test]
fn a_small_pool_buffer_leaves_a_small_device_usable() {
    let gpu = Gpu::with(&[("memory", "8m")]);
    let pool = gpu.pool(0);
    gpu.call().allocate_async(MIB, pool, LEGACY).unwrap();
    assert_eq!(code(gpu.call().allocate(6 * MIB)), Code::SUCCESS);
}

#[test]
fn a_destroyed_pool_lasts_until_its_buffers_are_freed() {
    let gpu = Gpu::new();
    let pool = gpu.pool(u64::MAX);
    let buffer = gpu.call().allocate_async(4, pool, LEGACY).unwrap();
    gpu.call().destroy_pool(pool).unwrap();
    assert_eq!(
        code(gpu.call().allocate_async(4, pool, LEGACY)),
        Code::INVALID_VALUE
    );
    gpu.set(buffer, 3, LEGACY).unwrap();
    assert_eq!(gpu.get(buffer, LEGACY), 3);
    gpu.call().free(buffer).unwrap();
    assert_eq!(gpu.control("memoryInfo", "0"), "0 8589934592");
}

#[test]
fn a_free_that_overtakes_another_streams_work_is_a_fault() {
    let gpu = Gpu::new();
    let (user, freer) = (gpu.free_stream(), gpu.free_stream());
    let pool = gpu.pool(0);
    let buffer = gpu.call().allocate_async(4, pool, user).unwrap();
    let gate = gpu.gate(user);
    gpu.set(buffer, 1, user).unwrap();
    gpu.call().free_async(buffer, freer).unwrap();
    gpu.call().synchronize_stream(freer).unwrap();
    drop(gate);
    assert_fails(
        gpu.call().synchronize_stream(user),
        Code::ILLEGAL_ADDRESS,
        "was freed",
    );
}
