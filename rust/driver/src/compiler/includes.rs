//! The files on disk that a compilation may read, and whether they have changed since.
//!
//! NVRTC does not report what it included, so this errs on the side of too many: it follows every
//! `#include` and `__has_include`, whatever `#if` surrounds it, into every folder. The paths where
//! nothing was found count too, so a header that appears and shadows another is noticed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::directives::{Include, includes};
use super::program::{MAX_SOURCE_BYTES, Program, decode_source};
use super::record::{self, Key, KeyBuilder};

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

/// The paths within a program's reach, and a digest of what was there.
pub struct Headers {
    paths: Vec<PathBuf>,
    digest: Key,
}

impl Headers {
    /// Follows the program's includes, or says why its output cannot be cached.
    pub fn of(program: &Program, toolkit: &[PathBuf]) -> Result<Self, String> {
        if program.has_option(&FILE_OPTIONS) {
            return Err("an option reads or writes files of its own".into());
        }
        if program.options.iter().any(|option| reads_clock(option)) {
            return Err("an option uses the date or time".into());
        }
        let own_folders = program
            .option_values(["-I", "--include-path"])
            .into_iter()
            .map(PathBuf::from);
        let mut walk = Walk {
            folders: own_folders.chain(toolkit.iter().cloned()).collect(),
            toolkit,
            paths: Vec::new(),
            sought: HashSet::new(),
            scanned: HashSet::new(),
            whole_toolkit: false,
        };
        for name in program.option_values(["-include", "--pre-include"]) {
            walk.seek(name, Some(Path::new("")));
            walk.seek(name, Some(folder_of(Path::new(&program.name))));
        }
        for (name, text) in program.texts() {
            walk.scan(Path::new(name), text)?;
        }
        walk.finish()
    }

    /// Whether every path is as it was. This reads none of the toolkit's files.
    pub fn are_unchanged(&self, toolkit: &[PathBuf]) -> bool {
        let mut digest = KeyBuilder::new("headers");
        self.paths
            .iter()
            .all(|path| observe(path, toolkit, &mut digest).is_ok())
            && digest.finish() == self.digest
    }

    /// A path that is not Unicode comes back altered, which only makes the entry a miss.
    pub fn encode(&self) -> Vec<u8> {
        let paths: Vec<_> = self
            .paths
            .iter()
            .map(|path| path.to_string_lossy())
            .collect();
        record::join(
            [&self.digest[..]]
                .into_iter()
                .chain(paths.iter().map(|path| path.as_bytes())),
        )
    }

    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let fields = record::split(bytes)?;
        let (&digest, paths) = fields.split_first()?;
        let paths = paths
            .iter()
            .map(|path| str::from_utf8(path).ok().map(PathBuf::from));
        Some(Self {
            paths: paths.collect::<Option<_>>()?,
            digest: digest.try_into().ok()?,
        })
    }
}

enum Found {
    Nothing,
    /// Known by size and time: the toolkit has megabytes of headers, and nobody edits them.
    Installed,
    /// Known by content, since an edit may keep both size and time.
    Own(Vec<u8>),
}

/// Adds to `digest` what is at `path` now.
fn observe(path: &Path, toolkit: &[PathBuf], digest: &mut KeyBuilder) -> io::Result<Found> {
    let Some(metadata) = fs::metadata(path)
        .ok()
        .filter(|metadata| !metadata.is_dir())
    else {
        return Ok(Found::Nothing);
    };
    if !metadata.is_file() || metadata.len() > MAX_SOURCE_BYTES as u64 {
        return Err(io::Error::other("not a regular file of at most 64 MiB"));
    }
    if is_within(path, toolkit) {
        digest.add_stamp(path, &metadata);
        return Ok(Found::Installed);
    }
    let bytes = fs::read(path)?;
    digest.add_path(path);
    digest.add(&bytes);
    Ok(Found::Own(bytes))
}

struct Walk<'a> {
    folders: Vec<PathBuf>,
    toolkit: &'a [PathBuf],
    /// In the order of discovery, which is also that of the digest.
    paths: Vec<PathBuf>,
    sought: HashSet<PathBuf>,
    /// By true folder and name, so that `../here/again.h` ends and a link keeps its own neighbours.
    scanned: HashSet<PathBuf>,
    whole_toolkit: bool,
}

impl Walk<'_> {
    fn finish(mut self) -> Result<Headers, String> {
        let mut digest = KeyBuilder::new("headers");
        let mut next = 0;
        while let Some(path) = self.paths.get(next).cloned() {
            let text = self
                .read(&path, &mut digest)
                .map_err(|error| format!("{}: {error}", path.display()))?;
            self.scan(&path, &text)?;
            next += 1;
        }
        if self.whole_toolkit {
            let mut files = Vec::new();
            self.toolkit
                .iter()
                .for_each(|folder| list_tree(folder, &mut files));
            for path in files
                .into_iter()
                .filter(|path| self.sought.insert(path.clone()))
            {
                observe(&path, self.toolkit, &mut digest)
                    .map_err(|error| format!("{}: {error}", path.display()))?;
                self.paths.push(path);
            }
        }
        Ok(Headers {
            paths: self.paths,
            digest: digest.finish(),
        })
    }

    fn seek(&mut self, name: &str, beside: Option<&Path>) {
        for folder in self.folders.iter().map(PathBuf::as_path).chain(beside) {
            let path = folder.join(name);
            if self.sought.insert(path.clone()) {
                self.paths.push(path);
            }
        }
    }

    /// Observes `path`, and gives the text there that has not been scanned yet.
    fn read(&mut self, path: &Path, digest: &mut KeyBuilder) -> io::Result<String> {
        let bytes = match observe(path, self.toolkit, digest)? {
            Found::Nothing => return Ok(String::new()),
            Found::Installed => fs::read(path)?,
            Found::Own(bytes) => bytes,
        };
        let folder = fs::canonicalize(Path::new(".").join(folder_of(path)))?;
        let is_new = self
            .scanned
            .insert(folder.join(path.file_name().unwrap_or_default()));
        Ok(if is_new {
            decode_source(&bytes)
        } else {
            String::new()
        })
    }

    fn scan(&mut self, path: &Path, text: &str) -> Result<(), String> {
        let text = text.replace("\\\r\n", "").replace("\\\n", "");
        let in_toolkit = is_within(path, self.toolkit);
        if !in_toolkit && reads_clock(&text) {
            return Err(format!("{} uses the date or time", path.display()));
        }
        for include in includes(&text) {
            match include {
                Include::Angled(name) => self.seek(name, None),
                Include::Quoted(name) => self.seek(name, Some(folder_of(path))),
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

fn is_within(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

fn reads_clock(text: &str) -> bool {
    CLOCK_MACROS.iter().any(|name| text.contains(name))
}

fn list_tree(folder: &Path, files: &mut Vec<PathBuf>) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        if file.file_type().is_ok_and(|kind| kind.is_dir()) {
            list_tree(&file.path(), files);
        } else {
            files.push(file.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use tempfile::TempDir;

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

        fn headers(&self, source: &str, option: &str) -> Result<Headers, String> {
            let root = self.0.path();
            let program = Program {
                name: root.join("src/main.cu").display().to_string(),
                source: source.into(),
                options: vec![format!("-I{}", root.join("own").display()), option.into()],
                ..Program::default()
            };
            Headers::of(&program, &[root.join("toolkit")])
        }

        fn depends_on(&self, source: &str, option: &str, file: &str) -> bool {
            let headers = Headers::decode(&self.headers(source, option).unwrap().encode()).unwrap();
            let toolkit = [self.0.path().join("toolkit")];
            assert!(headers.are_unchanged(&toolkit));
            self.write(file, "// edited");
            !headers.are_unchanged(&toolkit)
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
        project.write("toolkit/any/b.h", "");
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
            assert!(
                project.headers(source, option).is_err(),
                "{source} {option}"
            );
        }
    }
}
