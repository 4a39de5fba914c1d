use super::*;
use crate::driver::UpdateResult;

const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

impl Gpu {
    fn capture(self, stream: Handle, mode: u32, work: impl FnOnce(Handle)) -> Result<Handle> {
        self.call().begin_capture(stream, mode).unwrap();
        work(stream);
        self.call().end_capture(stream)
    }

    fn graph(self, work: impl FnOnce(Handle)) -> Handle {
        self.capture(self.free_stream(), RELAXED, work).unwrap()
    }

    fn executable(self, work: impl FnOnce(Handle)) -> Handle {
        let graph = self.graph(work);
        let executable = self.call().instantiate_graph(graph, 0).unwrap();
        self.call().destroy_graph(graph).unwrap();
        executable
    }

    /// Makes `waiter` follow the work so far of `stream`.
    fn follow(self, waiter: Handle, stream: Handle) -> Result<()> {
        let event = self.event_on(stream);
        self.call().wait_event(waiter, event, 0)
    }
}

#[test]
fn captured_work_runs_only_when_the_graph_is_launched() {
    let gpu = Gpu::new();
    let (first, second, side) = (gpu.word(), gpu.word(), gpu.free_stream());
    let executable = gpu.executable(|stream| {
        gpu.follow(side, stream).unwrap();
        gpu.set(first, 4, side).unwrap();
        gpu.follow(stream, side).unwrap();
        gpu.call().copy_async(second, first, 4, stream).unwrap();
    });
    assert_eq!(gpu.get(first, side), 0);

    gpu.call().launch_graph(executable, side).unwrap();
    gpu.call().destroy_executable(executable).unwrap();
    assert_eq!(gpu.get(second, side), 4);
    assert!(gpu.control("live", "").ends_with("graphs=0"));
}

#[test]
fn launches_of_one_graph_do_not_overlap_and_keep_their_arguments() {
    let gpu = Gpu::new();
    let (old, new, held, other) = (gpu.word(), gpu.word(), gpu.free_stream(), gpu.free_stream());
    let executable = gpu.executable(|stream| gpu.set(old, 1, stream).unwrap());
    let gate = gpu.gate(held);
    gpu.call().launch_graph(executable, held).unwrap();

    let graph = gpu.graph(|stream| gpu.set(new, 2, stream).unwrap());
    assert_eq!(
        gpu.call().update_graph(executable, graph),
        Ok(UpdateResult::Success)
    );
    gpu.call().launch_graph(executable, other).unwrap();
    gpu.assert_waits_for(gate, |call| call.synchronize_stream(other));
    assert_eq!([old, new].map(|word| gpu.get(word, other)), [1, 2]);
}

#[test]
fn an_update_to_another_shape_changes_nothing() {
    let gpu = Gpu::new();
    let (word, other) = (gpu.word(), gpu.word());
    let executable = gpu.executable(|stream| gpu.set(word, 1, stream).unwrap());
    let longer = gpu.graph(|stream| (2..4).for_each(|value| gpu.set(word, value, stream).unwrap()));
    let copy = gpu.graph(|stream| gpu.call().copy_async(word, other, 4, stream).unwrap());

    let results = [longer, copy].map(|graph| gpu.call().update_graph(executable, graph).unwrap());
    assert_eq!(
        results,
        [UpdateResult::TopologyChanged, UpdateResult::NodeTypeChanged]
    );
    gpu.call().launch_graph(executable, LEGACY).unwrap();
    assert_eq!(gpu.get(word, LEGACY), 1);
}

#[test]
fn forbidden_calls_invalidate_a_capture_which_still_ends() {
    let gpu = Gpu::new();
    let (stream, word, outside) = (gpu.blocking_stream(), gpu.word(), gpu.event_on(LEGACY));
    let forbidden: [(u32, &dyn Fn() -> Result<()>); 9] = [
        (900, &|| gpu.call().synchronize_context()),
        (900, &|| gpu.call().synchronize_stream(stream)),
        (900, &|| gpu.call().query_stream(stream)),
        (900, &|| gpu.call().add_callback(stream, drop)),
        (900, &|| gpu.call().allocate(4).map(drop)),
        (905, &|| gpu.call().wait_event(stream, outside, 0)),
        (906, &|| gpu.set(word, 1, LEGACY)),
        (907, &|| {
            let event = gpu.event_on(stream);
            gpu.call().synchronize_event(event)
        }),
        (801, &|| gpu.call().upload_async(word, &[1; 4], stream)),
    ];
    for (expected, call) in forbidden {
        let ended = gpu.capture(stream, GLOBAL, |_| {
            assert_eq!(code(call()), Code(expected));
            assert_eq!(
                code(gpu.set(word, 1, stream)),
                Code::STREAM_CAPTURE_INVALIDATED
            );
        });
        assert_fails(ended, Code::STREAM_CAPTURE_INVALIDATED, "was invalidated: ");
        assert_eq!(gpu.get(word, stream), 0);
    }
}

#[test]
fn a_relaxed_capture_of_a_non_blocking_stream_survives_other_work() {
    let gpu = Gpu::new();
    let stream = gpu.free_stream();
    gpu.call().begin_capture(stream, RELAXED).unwrap();
    let other_thread = thread::spawn(move || {
        gpu.select(0);
        let word = gpu.word();
        gpu.call().free(word).unwrap();
        gpu.call().end_capture(stream)
    });
    assert_eq!(code(other_thread.join().unwrap()), Code::SUCCESS);
}

#[test]
fn a_capture_must_begin_and_end_properly() {
    let gpu = Gpu::new();
    let (stream, side, word) = (gpu.free_stream(), gpu.free_stream(), gpu.word());
    assert_eq!(
        code(gpu.call().begin_capture(LEGACY, RELAXED)),
        Code::STREAM_CAPTURE_UNSUPPORTED
    );
    assert_eq!(code(gpu.call().end_capture(stream)), Code::ILLEGAL_STATE);

    let unjoined = gpu.capture(stream, RELAXED, |_| {
        assert_eq!(
            code(gpu.call().begin_capture(stream, RELAXED)),
            Code::ILLEGAL_STATE
        );
        gpu.follow(side, stream).unwrap();
        gpu.set(word, 1, side).unwrap();
    });
    assert_eq!(code(unjoined), Code::STREAM_CAPTURE_UNJOINED);

    gpu.call().begin_capture(side, RELAXED).unwrap();
    let merged = gpu.capture(stream, RELAXED, |_| {
        assert_eq!(code(gpu.follow(side, stream)), Code::STREAM_CAPTURE_MERGE);
    });
    assert_eq!(code(merged), Code::STREAM_CAPTURE_INVALIDATED);
    gpu.call().destroy_stream(side).unwrap();
    assert_eq!(gpu.call().synchronize_context(), Ok(()));
}

#[test]
fn a_graph_that_outlives_its_pinned_memory_faults() {
    let gpu = Gpu::new();
    let (word, pinned) = (gpu.word(), gpu.pinned(4));
    let executable =
        gpu.executable(|stream| gpu.call().download_async(pinned, word, stream).unwrap());
    gpu.call().free_pinned(pinned.as_ptr().addr()).unwrap();
    gpu.call().launch_graph(executable, LEGACY).unwrap();
    assert_fails(
        gpu.call().synchronize_context(),
        Code::ILLEGAL_ADDRESS,
        "pinned host memory was freed",
    );
}
