use super::*;
use crate::driver::{Input, Reference};

fn with_header(version: &str, target: &str) -> String {
    ADD.replace("8.0", version).replace("sm_75", target)
}

fn targeting(target: &str) -> Options {
    Options {
        target: Some(target.parse().unwrap()),
        ..Options::default()
    }
}

#[test]
fn images_get_the_answers_of_a_real_driver() {
    let gpu = Gpu::new();
    for (image, expected) in [
        (with_header("3.2", "sm_20"), 0),
        (with_header("8.0", "sm_90a"), 0),
        (with_header("9.0", "sm_90"), 0),
        (with_header("9.1", "sm_90"), 222),
        (with_header("9.0", "sm_120"), 218),
        (with_header("9.0", "sm_100f"), 218),
        (with_header("7.0", "sm_90"), 218),
        (ADD.replace('\n', "\r\n"), 0),
        (format!("\u{feff}{ADD}"), 200),
        (String::new(), 200),
        ("some plain text".into(), 200),
        (format!("// caf\u{e9}\n{ADD}"), 218),
        (ADD.replace("ret;", "ret"), 218),
    ] {
        assert_eq!(code(gpu.load(&image)), Code(expected), "{image}");
    }
}

#[test]
fn the_newest_ptx_follows_the_driver_version() {
    let gpu = Gpu::with(&[("driverVersion", "12020")]);
    assert_eq!(code(gpu.load(with_header("8.2", "sm_90"))), Code::SUCCESS);
    assert_fails(
        gpu.load(with_header("8.3", "sm_90")),
        Code::UNSUPPORTED_PTX_VERSION,
        "8.2",
    );
}

#[test]
fn a_cubin_is_refused_with_advice_in_the_log() {
    let (gpu, mut report) = (Gpu::new(), Report::default());
    let result = gpu
        .call()
        .load_module(b"\x7fELF\x02\x01\x01", Options::default(), &mut report);
    assert_fails(result, Code::NO_BINARY_FOR_GPU, "supply PTX");
    assert!(report.error_log.contains("supply PTX"));
}

#[test]
fn a_fatbins_ptx_stands_in_for_its_cubin() {
    let with_ptx = include_bytes!("../../../../../tests/kernels/tiny-sm_90-and-ptx.fatbin");
    let cubins_only = include_bytes!("../../../../../tests/kernels/tiny-sm_100-sm_120.fatbin");
    let gpu = Gpu::with(&[("devices", "sm_90,sm_120"), ("driverVersion", "12080")]);
    let module = gpu.load(with_ptx).unwrap();
    assert_eq!(code(gpu.call().function(module, "answer")), Code::SUCCESS);

    // No cubin fits this one, so a GPU would have to compile the PTX, which is too new.
    gpu.select(1);
    assert_eq!(code(gpu.load(with_ptx)), Code::UNSUPPORTED_PTX_VERSION);
    assert_fails(
        gpu.load(cubins_only),
        Code::NO_BINARY_FOR_GPU,
        "without PTX for sm_120",
    );
}

#[test]
fn targets_get_the_answers_of_a_real_driver() {
    let gpu = Gpu::new();
    let load = |target| {
        code(
            gpu.call()
                .load_module(ADD.as_bytes(), targeting(target), &mut Report::default()),
        )
        .0
    };
    let link = |target| gpu.call().create_link(targeting(target), Box::new(|_| ()));
    assert_eq!(
        ["sm_90", "sm_90a", "sm_75", "sm_121"].map(load),
        [0, 0, 300, 300]
    );

    let unavailable = ["sm_10", "sm_20", "sm_107", "sm_35"];
    assert_eq!(unavailable.map(load), [1, 1, 1, 200]);
    assert_eq!(
        unavailable.map(|target| code(link(target)).0),
        [1, 1, 1, 200]
    );
    assert_fails(
        link("sm_120"),
        Code::NOT_SUPPORTED,
        "cross-compiling a cubin for sm_120",
    );
}

#[test]
fn symbols_are_found_by_name_and_kind() {
    let gpu = Gpu::new();
    let module = gpu.load(format!("{ADD}.global .texref image;\n")).unwrap();
    let add = gpu.call().function(module, "add").unwrap();
    assert_eq!(gpu.call().functions(module), Ok(vec![add]));
    assert_eq!(
        [5, 6].map(|attribute| gpu.call().function_attribute(add, attribute)),
        [Ok(75), Ok(90)]
    );

    let (counter, size) = gpu.call().global(module, "counter").unwrap();
    assert_eq!((gpu.get(counter, LEGACY), size), (7, 4));
    assert_eq!(code(gpu.call().free(counter)), Code::INVALID_VALUE);
    assert_eq!(
        code(gpu.call().function(module, "counter")),
        Code::NOT_FOUND
    );
    let image = |kind| code(gpu.call().reference(module, kind, "image")).0;
    assert_eq!(
        [Reference::Texture, Reference::Surface].map(image),
        [0, 500]
    );
}

#[test]
fn variables_count_against_the_devices_memory() {
    let gpu = Gpu::with(&[("memory", "1m")]);
    let large = format!("{ADD}.visible .global .b8 table[600000];\n");
    let module = gpu.load(&large).unwrap();
    assert_eq!(code(gpu.load(&large)), Code::OUT_OF_MEMORY);
    gpu.call().unload_module(module).unwrap();
    assert_eq!(gpu.control("memoryInfo", "0"), "0 1048576");
}

#[test]
fn the_linker_joins_ptx_and_logs_what_it_refuses() {
    let gpu = Gpu::new();
    let (sender, logs) = mpsc::channel();
    let start = || {
        let sender = sender.clone();
        let reporter =
            Box::new(move |report: &Report| sender.send(report.error_log.clone()).unwrap());
        gpu.call()
            .create_link(Options::default(), reporter)
            .unwrap()
    };
    let add = |link, kind, name, text: &str| {
        let input = Input {
            kind,
            data: text.as_bytes(),
            name,
        };
        gpu.call()
            .add_to_link(link, input, Options::default(), &mut Report::default())
    };

    assert_fails(
        add(start(), 1, "broken.ptx", &ADD.replace("ret;", "ret")),
        Code::INVALID_PTX,
        "broken.ptx",
    );
    assert!(logs.recv().unwrap().contains("broken.ptx"));
    let unknown = ADD.replace("add.s32", "frobnicate.s32");
    assert_fails(
        add(start(), 1, "new.ptx", &unknown),
        Code::INVALID_PTX,
        "frobnicate",
    );
    assert_fails(
        add(start(), 3, "host.o", "object"),
        Code::NO_BINARY_FOR_GPU,
        "supply PTX",
    );

    let link = start();
    add(link, 1, "first.ptx", &format!("{ADD}\0")).unwrap();
    let second = ADD.replace("add(", "other(").replace("counter", "total");
    add(link, 1, "second.ptx", &second).unwrap();

    let joined = gpu.call().complete_link(link).unwrap();
    // SAFETY: the output lives until the linker is destroyed.
    let module = gpu.load(unsafe { &*joined }).unwrap();
    gpu.call().destroy_link(link).unwrap();
    assert_eq!(gpu.call().functions(module).unwrap().len(), 2);
}
