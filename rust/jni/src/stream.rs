//! Entry points for streams, events and graphs.

use cudajvm_driver::{Device, Event, Graph, Stream};

use crate::callback::Upcall;

natives! {
    fn streamCreate(device: &'static Device, flags: u32, priority: i32) -> Stream {
        Ok(Stream::new(device, flags, priority)?)
    }

    fn streamLegacy(device: &'static Device) -> Stream {
        Ok(Stream::legacy(device))
    }

    fn streamForeign(device: &'static Device, handle: usize) -> Stream {
        // SAFETY: `CudaStream.wrap` documents this as the one thing that its caller must get right.
        Ok(unsafe { Stream::foreign(device, handle) }?)
    }

    fn streamHandle(stream: &Stream) -> usize {
        Ok(stream.raw().expose_provenance())
    }

    fn streamFlags(stream: &Stream) -> u32 {
        Ok(stream.flags()?)
    }

    fn streamPriority(stream: &Stream) -> i32 {
        Ok(stream.priority()?)
    }

    fn streamIsDone(stream: &Stream) -> bool {
        Ok(stream.is_done()?)
    }

    fn streamSynchronize(stream: &Stream) -> () {
        Ok(stream.synchronize()?)
    }

    fn streamWaitFor(stream: &Stream, event: &Event) -> () {
        Ok(stream.wait_for(event)?)
    }

    fn streamAddCallback(stream: &Stream, callback: Upcall) -> () {
        Ok(stream.add_callback(move || callback.run())?)
    }

    fn streamIsCapturing(stream: &Stream) -> bool {
        Ok(stream.is_capturing()?)
    }

    fn streamBeginCapture(stream: &Stream) -> () {
        Ok(stream.begin_capture()?)
    }

    fn streamAbandonCapture(stream: &Stream) -> () {
        Ok(stream.abandon_capture()?)
    }

    fn eventCreate(device: &'static Device, flags: u32) -> Event {
        Ok(Event::new(device, flags)?)
    }

    fn eventRecord(event: &Event, stream: &Stream) -> () {
        Ok(event.record(stream)?)
    }

    fn eventRecordDevice(event: &Event) -> () {
        Ok(event.record_device()?)
    }

    fn eventIsDone(event: &Event) -> bool {
        Ok(event.is_done()?)
    }

    fn eventSynchronize(event: &Event) -> () {
        Ok(event.synchronize()?)
    }

    fn eventMillisecondsSince(event: &Event, earlier: &Event) -> f32 {
        Ok(event.milliseconds_since(earlier)?)
    }

    fn graphFromCapture(stream: &Stream) -> Graph {
        Ok(Graph::from_capture(stream)?)
    }

    fn graphUpdate(graph: &Graph, stream: &Stream) -> () {
        Ok(graph.update(stream)?)
    }

    fn graphLaunch(graph: &Graph, stream: &Stream) -> () {
        Ok(graph.launch(stream)?)
    }
}
