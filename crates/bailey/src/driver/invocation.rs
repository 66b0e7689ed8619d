//! Reads a command line as Clang will, far enough to know what it makes.

use std::ffi::OsString;
use std::path::PathBuf;

use super::flags::Flags;
use super::linker::LinkerRequests;
use super::static_link::Libraries;
use super::{Error, clang_options, private};
use crate::toolchain::is_supported_target;

/// These replace the allocator, own the address space, move the stack's locals or use the bytes before a function.
const CONFLICTING_SANITIZERS: [&str; 9] = [
    "address",
    "hwaddress",
    "kernel-address",
    "kernel-hwaddress",
    "kernel-memory",
    "memory",
    "thread",
    "safe-stack",
    "kcfi",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    /// Nothing to harden: Clang gets the command line as it is.
    PassThrough,
    /// Anything short of a final link.
    Compile,
    LinkDynamic,
    LinkStatic,
}

#[derive(Debug)]
pub struct Invocation {
    pub job: Job,
    pub flags: Flags,
    /// The user's arguments up to `--`, without Bailey's flags.
    pub arguments: Vec<OsString>,
    /// `--` and the inputs after it. No option can follow these.
    pub trailing_inputs: Vec<OsString>,
    /// Empty unless the job is a link.
    pub linker: LinkerRequests,
    /// The options that decide which linker Clang runs.
    pub linker_choice: Vec<String>,
    pub libraries: Libraries,
    /// The inputs in C or C++.
    pub sources: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub stops_before_code: bool,
    /// The caller is a build under `bailey build`.
    pub expects_gcc: bool,
    /// The caller is ccache.
    pub is_cached: bool,
}

impl Invocation {
    /// Response files must have been expanded.
    pub fn parse(words: Vec<OsString>) -> Result<Self, Error> {
        if let Some(first) = words.first().filter(|first| first.as_encoded_bytes().starts_with(b"-cc1")) {
            return Err(Error::DirectFrontEnd(first.clone()));
        }
        let mut facts = Facts::default();
        let mut flags = Flags::default();
        let (mut arguments, mut trailing_inputs) = (Vec::new(), Vec::new());
        let mut output = None;
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if word == "--" {
                trailing_inputs.push(word);
                trailing_inputs.extend(words.by_ref().inspect(|input| facts.note_input(input)));
            } else if !flags.take(&word)? {
                // Only ASCII decides anything, and Clang gets the original bytes.
                let text = word.to_string_lossy();
                let mut value = None;
                if text == "-" || !text.starts_with('-') {
                    facts.note_input(&word);
                } else if clang_options::takes_value(&text) {
                    value = words.next();
                    if text == "-o" {
                        output = value.clone().map(PathBuf::from);
                    }
                    facts.note_option_with_value(&text, value.as_ref().map(|value| value.to_string_lossy()).as_deref());
                } else {
                    facts.note_option(&text);
                }
                arguments.push(word);
                arguments.extend(value);
            }
        }
        flags.check_combination()?;
        let linker = LinkerRequests::parse(&facts.linker_words);
        let job = facts.job(&linker)?;
        if flags.private.is_some() && job != Job::PassThrough && !facts.stops_before_code {
            private::check_combination(&flags, &facts.options, facts.has_ir)?;
        }
        let links = matches!(job, Job::LinkDynamic | Job::LinkStatic);
        let linker = if links { linker } else { LinkerRequests::default() };
        let Facts { linker_choice, libraries, sources, stops_before_code, .. } = facts;
        Ok(Self {
            job,
            flags,
            arguments,
            trailing_inputs,
            linker,
            linker_choice,
            libraries,
            sources,
            output,
            stops_before_code,
            expects_gcc: false,
            is_cached: false,
        })
    }
}

#[derive(Default)]
struct Facts {
    is_query: bool,
    /// The last option lacks its value. Clang must say so, and not take one of our additions for it.
    is_incomplete: bool,
    stops_before_code: bool,
    stops_before_link: bool,
    has_header: bool,
    has_ir: bool,
    has_linker_input: bool,
    is_shared: bool,
    is_static: bool,
    language: Option<String>,
    target: Option<String>,
    word_size: Option<String>,
    sanitizers: Vec<&'static str>,
    linker_words: Vec<String>,
    linker_choice: Vec<String>,
    libraries: Libraries,
    sources: Vec<PathBuf>,
    /// The options that take no separate value, in order.
    options: Vec<String>,
}

impl Facts {
    fn note_input(&mut self, input: &OsString) {
        let path = &*input.to_string_lossy();
        if clang_options::is_source(path, self.language.as_deref()) {
            self.sources.push(input.into());
        }
        self.has_ir |=
            self.language.as_ref().map_or(path.ends_with(".ll") || path.ends_with(".bc"), |name| name == "ir");
        if clang_options::is_header(path, self.language.as_deref()) {
            self.has_header = true;
        } else if !path.is_empty() {
            self.has_linker_input = true;
            self.libraries.files.push(path.into());
        }
    }

    fn note_option(&mut self, option: &str) {
        self.options.push(option.to_owned());
        match option {
            "-shared" | "--shared" => self.is_shared = true,
            "-static" | "--static" | "-static-pie" => self.is_static = true,
            "-m16" | "-m32" | "-mx32" | "-m64" => self.word_size = Some(option.to_owned()),
            "-r" | "--no-undefined" => self.note_linker_words([option]),
            _ if clang_options::is_query(option) => self.is_query = true,
            _ if clang_options::stops_before_code(option) => self.stops_before_code = true,
            _ if clang_options::stops_before_link(option) => self.stops_before_link = true,
            _ => {
                let joined = ["-Wl,", "-x", "-l", "-L", "-B"]
                    .into_iter()
                    .find_map(|name| Some((name, option.strip_prefix(name)?)));
                if let Some((name, value)) = joined.or_else(|| option.split_once('=')) {
                    self.note_option_with_value(name, Some(value));
                }
            }
        }
    }

    fn note_option_with_value(&mut self, option: &str, value: Option<&str>) {
        let Some(value) = value else {
            self.is_incomplete = true;
            return;
        };
        match option {
            "-x" | "--language" => self.language = (value != "none").then(|| value.to_owned()),
            "-target" | "--target" => self.target = Some(value.to_owned()),
            "-Wl," => self.note_linker_words(value.split(',')),
            "-Xlinker" | "--for-linker" => self.note_linker_words([value]),
            "-z" | "-rpath" | "-T" => self.note_linker_words([option, value]),
            "-e" => self.has_linker_input = true,
            "-l" => {
                self.has_linker_input = true;
                self.libraries.names.push(value.to_owned());
            }
            "-L" | "--library-directory" => self.libraries.directories.push(value.into()),
            "-B" | "--prefix" => self.linker_choice.push(format!("-B{value}")),
            "-fuse-ld" | "--ld-path" => self.linker_choice.push(format!("{option}={value}")),
            "--print-file-name" | "--print-prog-name" => self.is_query = true,
            "-fsanitize" => self.sanitizers.extend(CONFLICTING_SANITIZERS.iter().filter(|name| names(value, name))),
            "-fno-sanitize" => self.sanitizers.retain(|name| !names(value, name) && !names(value, "all")),
            _ => {}
        }
    }

    fn note_linker_words<'a>(&mut self, words: impl IntoIterator<Item = &'a str>) {
        self.has_linker_input = true;
        self.linker_words.extend(words.into_iter().map(str::to_owned));
    }

    fn job(&self, linker: &LinkerRequests) -> Result<Job, Error> {
        if self.is_query || self.is_incomplete || !(self.has_header || self.has_linker_input) {
            return Ok(Job::PassThrough);
        }
        if let Some(obstacle) = self.obstacle() {
            return if self.stops_before_code { Ok(Job::PassThrough) } else { Err(obstacle) };
        }
        Ok(if self.stops_before_code || self.stops_before_link || linker.relocatable || !self.has_linker_input {
            Job::Compile
        } else if (self.is_static || linker.ends_static) && !self.is_shared && !linker.shared {
            Job::LinkStatic
        } else {
            Job::LinkDynamic
        })
    }

    /// Why code from this command could not be hardened.
    fn obstacle(&self) -> Option<Error> {
        let foreign_target = self.target.as_ref().filter(|target| !self.is_supported(target));
        let foreign_size = self.word_size.as_ref().filter(|size| *size != "-m64");
        match foreign_target.or(foreign_size) {
            Some(target) => Some(Error::UnsupportedTarget(target.into())),
            None => self.sanitizers.first().copied().map(Error::ConflictingSanitizer),
        }
    }

    fn is_supported(&self, target: &str) -> bool {
        match target.split_once('-') {
            Some(("i386" | "i486" | "i586" | "i686", system)) if self.word_size.as_deref() == Some("-m64") => {
                is_supported_target(&format!("x86_64-{system}"))
            }
            _ => is_supported_target(target),
        }
    }
}

fn names(list: &str, name: &str) -> bool {
    list.split(',').any(|entry| entry == name)
}
