//! The files on disk that a compilation may read, for the cache key.
//!
//! NVRTC does not report what it included, so this errs on the side of too many: it follows every
//! `#include` and `__has_include`, whatever `#if` surrounds it, into every folder that has a match.
//! A header that appears and shadows another therefore changes the key too.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use super::program::{MAX_SOURCE_BYTES, Program, decode_source};
use super::record::KeyBuilder;

const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];

/// Options that read or write files other than headers.
const FILE_OPTIONS: [&str; 12] = [
    "-pch",
    "--pch",
    "-create-pch",
    "--create-pch",
    "-use-pch",
    "--use-pch",
    "-time",
    "--time",
    "-fdevice-time-trace",
    "--fdevice-time-trace",
    "-use-bundled-headers",
    "--use-bundled-headers",
];

/// Options that write absolute paths into the output.
const DEBUG_OPTIONS: [&str; 4] = ["-G", "--device-debug", "-lineinfo", "--generate-line-info"];

/// Adds the headers within the program's reach to `key`, or says why its output cannot be cached.
pub fn describe(
    program: &Program,
    toolkit: &[PathBuf],
    key: &mut KeyBuilder,
) -> Result<(), String> {
    if program.has_option(&FILE_OPTIONS) {
        return Err("an option reads or writes files of its own".into());
    }
    if program.options.iter().any(|option| reads_clock(option)) {
        return Err("an option uses the date or time".into());
    }
    if program.has_option(&DEBUG_OPTIONS) {
        key.add_path(&std::env::current_dir().unwrap_or_default());
    }
    let own_folders = program.option_values(["-I", "--include-path"]);
    let mut walk = Walk {
        folders: own_folders
            .into_iter()
            .map(PathBuf::from)
            .chain(toolkit.iter().cloned())
            .collect(),
        toolkit,
        pending: Vec::new(),
        sought: HashSet::new(),
        read: HashSet::new(),
        whole_toolkit: false,
    };
    for name in program.option_values(["-include", "--pre-include"]) {
        walk.seek(name, Path::new(""));
        walk.seek(name, folder_of(Path::new(&program.name)));
    }
    for (name, text) in program.texts() {
        walk.scan(Path::new(name), text)?;
    }
    while let Some(path) = walk.pending.pop() {
        walk.visit(&path, key)?;
    }
    if walk.whole_toolkit {
        toolkit.iter().for_each(|folder| stamp_tree(folder, key));
    }
    Ok(())
}

struct Walk<'a> {
    folders: Vec<PathBuf>,
    toolkit: &'a [PathBuf],
    pending: Vec<PathBuf>,
    sought: HashSet<PathBuf>,
    /// By true folder and name, so that `../here/again.h` ends and a link keeps its own neighbours.
    read: HashSet<PathBuf>,
    whole_toolkit: bool,
}

impl Walk<'_> {
    fn seek(&mut self, name: &str, beside: &Path) {
        for folder in self.folders.iter().map(PathBuf::as_path).chain([beside]) {
            let path = folder.join(name);
            if self.sought.insert(path.clone()) {
                self.pending.push(path);
            }
        }
    }

    fn visit(&mut self, path: &Path, key: &mut KeyBuilder) -> Result<(), String> {
        let metadata = match fs::metadata(path) {
            Ok(metadata) if !metadata.is_dir() => metadata,
            _ => return Ok(()),
        };
        let unreadable = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
        if !metadata.is_file() || metadata.len() > MAX_SOURCE_BYTES as u64 {
            return Err(unreadable(&"not a regular file of moderate size"));
        }
        let folder = fs::canonicalize(Path::new(".").join(folder_of(path)))
            .map_err(|error| unreadable(&error))?;
        let identity = folder.join(path.file_name().unwrap_or_default());
        key.add_path(path);
        key.add_path(&identity);
        if !self.read.insert(identity) {
            return Ok(());
        }
        let bytes = fs::read(path).map_err(|error| unreadable(&error))?;
        key.add(&bytes);
        self.scan(path, &decode_source(&bytes))
    }

    fn scan(&mut self, path: &Path, text: &str) -> Result<(), String> {
        let text = text.replace("\\\r\n", "").replace("\\\n", "");
        let in_toolkit = self.toolkit.iter().any(|folder| path.starts_with(folder));
        if !in_toolkit && reads_clock(&text) {
            return Err(format!("{} uses the date or time", path.display()));
        }
        for include in includes(&text) {
            match include {
                Include::Named(name) => self.seek(name, folder_of(path)),
                // Thrust and CUB choose among their own headers this way.
                Include::Computed if in_toolkit => self.whole_toolkit = true,
                Include::Computed => {
                    return Err(format!(
                        "{} includes a file named by a macro",
                        path.display()
                    ));
                }
            }
        }
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn reads_clock(text: &str) -> bool {
    CLOCK_MACROS.iter().any(|name| text.contains(name))
}

fn stamp_tree(folder: &Path, key: &mut KeyBuilder) {
    let mut files: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .collect();
    files.sort_by_cached_key(fs::DirEntry::file_name);
    for file in files {
        match file.metadata() {
            Ok(metadata) if metadata.is_dir() => stamp_tree(&file.path(), key),
            Ok(metadata) => key.add_stamp(&file.path(), &metadata),
            Err(_) => {}
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
enum Include<'a> {
    Named(&'a str),
    /// `#include MACRO`, which only a preprocessor could follow.
    Computed,
}

/// What `text` includes or tests for. Its continued lines must be joined already.
fn includes(text: &str) -> impl Iterator<Item = Include<'_>> {
    text.match_indices("include").filter_map(|(at, word)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let after = skip_blanks(after.strip_prefix("_next").unwrap_or(after));
        if before.ends_with("__has_") {
            let operand = skip_blanks(after.strip_prefix('(')?);
            return Some(header_name(operand).map_or(Include::Computed, Include::Named));
        }
        let before = before.trim_end_matches([' ', '\t']);
        // A comment here may hide the `#`; assuming that it does costs a cache hit at worst.
        let lead = ["#", "%:", "*/"]
            .iter()
            .find_map(|mark| before.strip_suffix(mark))?;
        let lead = lead.trim_end_matches([' ', '\t']);
        let starts_line = lead.is_empty()
            || lead.ends_with(['\n', '\r'])
            || lead.ends_with("*/")
            || before.ends_with("*/");
        header_name(after)
            .map(Include::Named)
            .or(starts_line.then_some(Include::Computed))
    })
}

fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches([' ', '\t']);
        match text
            .strip_prefix("/*")
            .and_then(|comment| within_reach(comment).find("*/"))
        {
            Some(length) => text = &text[length + "/**/".len()..],
            None => return text,
        }
    }
}

fn header_name(text: &str) -> Option<&str> {
    let (rest, close) = text
        .strip_prefix('"')
        .map(|rest| (rest, '"'))
        .or(text.strip_prefix('<').map(|rest| (rest, '>')))?;
    within_reach(rest).split_once(close).map(|(name, _)| name)
}

/// Bounds the search for a closing mark, so that many unclosed ones cost linear time.
fn within_reach(text: &str) -> &str {
    const LONGEST_PATH: usize = 4096;
    let end = (0..=text.len().min(LONGEST_PATH)).rfind(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

    use super::super::record::Key;
    use super::*;

    struct Project(TempDir);

    impl Project {
        fn new() -> Self {
            Self(TempDir::new().unwrap())
        }

        fn write(&self, name: &str, text: &str) {
            let path = self.0.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }

        fn key(&self, source: &str, option: &str) -> Result<Key, String> {
            let root = self.0.path();
            let program = Program {
                name: root.join("src/main.cu").display().to_string(),
                source: source.into(),
                options: vec![format!("-I{}", root.join("own").display()), option.into()],
                ..Program::default()
            };
            let mut key = KeyBuilder::new("test");
            describe(&program, &[root.join("toolkit")], &mut key).map(|()| key.finish())
        }

        fn depends_on(&self, source: &str, option: &str, file: &str) -> bool {
            let before = self.key(source, option).unwrap();
            assert_eq!(self.key(source, option).unwrap(), before);
            self.write(file, "// edited");
            self.key(source, option).unwrap() != before
        }
    }

    #[test]
    fn every_spelling_of_a_directive_is_followed() {
        for source in [
            "#include <a.h>",
            "  #  include\t\"a.h\" // why",
            "#include<a.h>",
            "#inc\\\r\nlude \\\n <a.h>",
            "/* x */ # /* y */ include /* z */ <a.h>",
            "%:include <a.h>",
            "#include_next <a.h>",
            "#if __has_include( <a.h> )",
        ] {
            assert!(Project::new().depends_on(source, "", "own/a.h"), "{source}");
        }
    }

    #[test]
    fn headers_are_found_wherever_the_compiler_looks() {
        for (file, depends) in [
            ("src/a.h", true),
            ("own/a.h", true),
            ("toolkit/a.h", true),
            ("toolkit/deep/c.h", true),
            ("own/first.h", true),
            ("own/unrelated.h", false),
        ] {
            let project = Project::new();
            project.write("toolkit/a.h", "#include <deep/b.h>");
            project.write(
                "toolkit/deep/b.h",
                "#include \"c.h\"\n#include \"../deep/b.h\"",
            );
            assert_eq!(
                project.depends_on("#include \"a.h\"", "-include=first.h", file),
                depends,
                "{file}"
            );
        }
    }

    #[test]
    fn a_computed_include_in_the_toolkit_covers_all_of_it() {
        let project = Project::new();
        project.write("toolkit/a.h", "#include SYSTEM(b.h)");
        assert!(project.depends_on("#include <a.h>", "", "toolkit/any/b.h"));
    }

    #[test]
    fn what_cannot_be_keyed_is_not_cached() {
        let project = Project::new();
        for (source, option) in [
            ("#include CONFIG", ""),
            ("#if __has_include(CONFIG)", ""),
            ("char built[] = __TIME__;", ""),
            ("", "-DBUILT=__DATE__"),
            ("", "--use-pch=x.pch"),
        ] {
            assert!(project.key(source, option).is_err(), "{source} {option}");
        }
    }

    #[test]
    fn prose_is_no_directive() {
        let text = "// we #include nothing\n#if defined(__has_include)\nint included;";
        assert_eq!(includes(text).count(), 0);
    }
}
