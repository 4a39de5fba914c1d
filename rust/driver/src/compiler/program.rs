//! What goes into a compilation and what comes out of it.

use std::path::PathBuf;

use super::choice::Plan;
use super::error::CompileError;
use super::record::{self, KeyBuilder};

/// The most text that a source and its headers may hold together.
pub(super) const MAX_SOURCE_BYTES: usize = 64 << 20;

/// A translation unit of CUDA C++.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The file name for messages. Quoted includes are also sought in its folder.
    pub name: String,
    /// The text to compile.
    pub source: String,
    /// Headers held in memory, as name and text.
    pub headers: Vec<(String, String)>,
    /// NVRTC's options, without the target.
    pub options: Vec<String>,
    /// Kernels and variables to instantiate and find the symbols of, such as `scale<float>`.
    pub name_expressions: Vec<String>,
}

/// The product of a successful compilation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    /// A cubin, or PTX with no terminator.
    pub image: Vec<u8>,
    /// The compiler's warnings.
    pub log: String,
    /// The symbol of each name expression, in their order.
    pub lowered_names: Vec<String>,
}

/// The text of a source file: UTF-8, or what its byte-order mark says.
pub fn decode_source(bytes: &[u8]) -> String {
    unify_line_ends(&encoding_rs::UTF_8.decode(bytes).0)
}

/// NVRTC does not end a line at a lone carriage return, so one comment would swallow the rest.
pub fn unify_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl Program {
    pub(super) fn validate(&self) -> Result<(), CompileError> {
        let misuse = |text: String| Err(CompileError::Misuse(text));
        let size: usize = self.texts().map(|(_, text)| text.len()).sum();
        if size > MAX_SOURCE_BYTES {
            return misuse(format!(
                "{} has {size} bytes of source, and the limit is {MAX_SOURCE_BYTES}",
                self.name
            ));
        }
        // NVRTC would stop reading at the zero and silently compile less than it was given.
        if let Some((name, _)) = self
            .texts()
            .find(|(name, text)| name.contains('\0') || text.contains('\0'))
        {
            return misuse(format!(
                "{name} contains a zero character, so it is not CUDA C++ text"
            ));
        }
        if let Some(text) = self
            .options
            .iter()
            .chain(&self.name_expressions)
            .find(|text| text.contains('\0'))
        {
            return misuse(format!("{text:?} contains a zero character"));
        }
        if self.has_option(&["-arch", "--gpu-architecture"]) {
            return misuse(
                "The option -arch is not accepted: compile for a device or a named target instead"
                    .into(),
            );
        }
        Ok(())
    }

    /// The source and the headers, as name and text. NVRTC rejects the byte-order mark that a file
    /// read as plain UTF-8 starts with.
    pub(super) fn texts(&self) -> impl Iterator<Item = (&str, &str)> {
        let headers = self.headers.iter().map(|(name, text)| (name, text));
        std::iter::once((&self.name, &self.source))
            .chain(headers)
            .map(|(name, text)| (name.as_str(), text.trim_start_matches('\u{feff}')))
    }

    /// Whether one of `names` is among the options, with or without a value.
    pub(super) fn has_option(&self, names: &[&str]) -> bool {
        let mut given = self
            .options
            .iter()
            .filter_map(|option| option.trim().split(['=', ' ']).next());
        given.any(|name| names.contains(&name))
    }

    /// The values of an option, which NVRTC takes as `-Ix`, `-I x`, `-I=x` or in the next string.
    pub(super) fn option_values(&self, names: [&str; 2]) -> Vec<&str> {
        let mut values = Vec::new();
        let mut options = self.options.iter().map(|option| option.trim());
        while let Some(option) = options.next() {
            match names.iter().find_map(|name| option.strip_prefix(name)) {
                Some("") => values.extend(options.next()),
                Some(value) => values.push(value.strip_prefix('=').unwrap_or(value).trim()),
                None => {}
            }
        }
        values
    }

    /// Everything to pass to NVRTC. The user's include folders come before the toolkit's.
    pub(super) fn full_options(&self, plan: Plan, toolkit_headers: &[PathBuf]) -> Vec<String> {
        let mut options = vec![plan.option()];
        // By default NVRTC changes the stack limit of the whole process while it runs.
        if cfg!(unix) && !self.has_option(&["-modify-stack-limit", "--modify-stack-limit"]) {
            options.push("--modify-stack-limit=false".into());
        }
        options.extend(self.options.iter().cloned());
        options.extend(
            toolkit_headers
                .iter()
                .map(|folder| format!("--include-path={}", folder.display())),
        );
        options
    }

    /// Adds the parts of the program that are held in memory, other than its options.
    pub(super) fn describe(&self, key: &mut KeyBuilder) {
        // Debug information holds absolute paths.
        if self.has_option(&["-G", "--device-debug", "-lineinfo", "--generate-line-info"]) {
            key.add_path(&std::env::current_dir().unwrap_or_default());
        }
        key.add_all(&self.name_expressions);
        key.add(self.headers.len().to_le_bytes());
        for (name, text) in self.texts() {
            key.add(name);
            key.add(text);
        }
    }
}

impl Code {
    pub(super) fn encode(&self) -> Vec<u8> {
        let names = self.lowered_names.iter().map(String::as_bytes);
        record::join(
            [&self.image[..], self.log.as_bytes()]
                .into_iter()
                .chain(names),
        )
    }

    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let text = |field: &&[u8]| String::from_utf8(field.to_vec()).ok();
        let [image, log, names @ ..] = &record::split(bytes)?[..] else {
            return None;
        };
        Some(Self {
            image: image.to_vec(),
            log: text(log)?,
            lowered_names: names.iter().map(text).collect::<Option<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_options(options: &[&str]) -> Program {
        Program {
            options: options.iter().map(ToString::to_string).collect(),
            ..Program::default()
        }
    }

    #[test]
    fn every_spelling_of_an_option_gives_its_value() {
        let program = with_options(&[
            "-Ia",
            "-I b c",
            "-I=d",
            "-DX",
            "-I",
            "e",
            " -If ",
            "--include-path=g",
            "--include-path",
            "h",
        ]);
        assert_eq!(
            program.option_values(["-I", "--include-path"]),
            ["a", "b c", "d", "e", "f", "g", "h"]
        );
    }

    #[test]
    fn a_second_target_and_zero_characters_are_refused() {
        let zero = Program {
            source: "a\0b".into(),
            ..Program::default()
        };
        for program in [
            with_options(&["-arch=sm_90"]),
            with_options(&["--gpu-architecture", "sm_90"]),
            with_options(&["-D\0"]),
            zero,
        ] {
            assert!(
                matches!(program.validate(), Err(CompileError::Misuse(_))),
                "{program:?}"
            );
        }
        assert_eq!(with_options(&["-Darch=1"]).validate(), Ok(()));
    }

    #[test]
    fn every_kind_of_line_end_ends_a_line() {
        assert_eq!(decode_source(b"a\rb\r\nc\n"), "a\nb\nc\n");
    }

    #[test]
    fn marked_files_are_decoded() {
        for bytes in [
            &b"\xc3\xa9;"[..],
            b"\xef\xbb\xbf\xc3\xa9;",
            b"\xff\xfe\xe9\0;\0",
            b"\xfe\xff\0\xe9\0;",
        ] {
            assert_eq!(decode_source(bytes), "é;");
        }
    }
}
