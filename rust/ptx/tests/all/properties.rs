//! What holds for any bytes at all. The seeded tests and the fuzz targets both check it.

use cudajvm_ptx::{Capability, Format, Image, Isa, Signature, mangled_matches, syntax};

/// Reading ends without a panic, and whatever is accepted keeps [`Image`]'s promises.
/// Tells whether the bytes were accepted.
pub fn check_image(bytes: &[u8]) -> bool {
    let mut image = match Image::read(bytes.to_vec()) {
        Ok(image) => image,
        Err(error) => {
            assert!(!error.to_string().is_empty());
            return false;
        }
    };
    if let Err(misfit) = image.check(Capability::new(9, 0)) {
        assert!(misfit.to_string().len() < 2000);
    }
    assert!(
        image
            .ptx_for(Capability::new(10, 0))
            .is_none_or(|text| text.is_ascii())
    );
    let names = || {
        image
            .kernels()
            .unwrap_or_default()
            .iter()
            .map(|kernel| kernel.name.as_str())
    };
    assert!(
        mangled_matches("add", names())
            .iter()
            .all(|name| name.contains("add"))
    );

    let (&terminator, contents) = image.driver_bytes().split_last().unwrap();
    assert_eq!(terminator, 0);
    if image.format() == Format::Ptx {
        check_text(&mut image);
    } else {
        assert_eq!(contents, bytes);
    }
    true
}

fn check_text(image: &mut Image) {
    let text = image.ptx().unwrap();
    assert!(text.is_ascii() && !text.contains(['\0', '\r']));

    // The reader that skips bodies must agree with the one that doesn't.
    if let Ok(module) = syntax::parse(text) {
        let kernels = module
            .functions
            .iter()
            .filter(|it| it.is_kernel && it.body.is_some());
        assert_eq!(
            image.kernels(),
            Some(kernels.map(Signature::from).collect::<Vec<_>>().as_slice())
        );
    }

    let lines = text.lines().count();
    image.lower_isa(Isa::new(8, 0));
    let again = Image::read(image.driver_bytes().to_vec()).unwrap();
    assert_eq!(again.driver_bytes(), image.driver_bytes());
    assert_eq!(again.kernels(), image.kernels());
    assert_eq!(again.ptx().unwrap().lines().count(), lines);
    assert!(
        again
            .codes()
            .iter()
            .all(|code| code.isa <= Some(Isa::new(8, 0)))
    );
}

/// The parser takes any text, normalised or not, and blames a line that exists.
pub fn check_syntax(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let Err(error) = syntax::parse(&text) {
        assert!(
            (1..=text.split('\n').count()).contains(&(error.line as usize)),
            "{error}"
        );
        assert!(error.message.len() < 1000);
    }
}
