//! A file that is ready to be recorded, and the store that makes each one once.

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{io, thread};

use binary::CodeSegment;
use gate::Alarm;
use graph::Graph;

use crate::cache::{self, Cache, Digest};
use crate::job::Job;
use crate::pages::Pages;
use crate::translate::Translation;
use crate::{Refusal, vet};

/// The most files that are prepared at once, which bounds the monitor's memory.
const MOST_JOBS: usize = 8;

pub struct Module {
    pub digest: Digest,
    /// The name under which it was first seen.
    pub path: PathBuf,
    pub graph: Arc<Graph>,
    pub(crate) translation: Arc<Translation>,
    pub(crate) code: Arc<Pages>,
    pub(crate) entry_point: u64,
    pub(crate) segments: Vec<CodeSegment>,
}

/// Device, inode, size and time of change: enough to know a file again without reading it.
type Identity = (u64, u64, u64, i64, i64);

/// What the cache holds for a file.
type Parts = (Graph, Translation, Pages);
type Prepared = Result<(Module, Source), Refusal>;

enum Source {
    Cache,
    /// With the outcome of writing it to the cache.
    Rewritten(io::Result<()>),
}

pub(crate) struct Store {
    alarm: Alarm,
    cache: Option<Arc<Cache>>,
    jobs: HashMap<Identity, Job<Prepared>>,
    known: HashMap<Identity, Rc<Module>>,
    /// Each is kept until it has been given once.
    refused: HashMap<Identity, Refusal>,
    pub rewritten: u64,
    pub cached: u64,
}

impl Store {
    pub fn new(alarm: Alarm) -> Self {
        let cache = Cache::open().inspect_err(warn_of_cache).ok().map(Arc::new);
        let (jobs, known, refused) = Default::default();
        Self { alarm, cache, jobs, known, refused, rewritten: 0, cached: 0 }
    }

    /// `link` is in /proc, and so leads to the very file that is mapped, whatever has become of its name, `path`.
    /// None while it is being prepared: ask again when the gate has been woken.
    pub fn load(&mut self, link: &Path, path: &Path) -> Result<Option<Rc<Module>>, Refusal> {
        let status = fs::metadata(link).map_err(binary::Error::from)?;
        let identity = (status.dev(), status.ino(), status.len(), status.ctime(), status.ctime_nsec());
        self.collect();
        if let Some(module) = self.known.get(&identity).cloned() {
            // Forgets earlier files at this path, or a tree that builds and runs its own programs would fill the store.
            self.known.retain(|&other, earlier| other == identity || earlier.path != path);
            return Ok(Some(module));
        }
        self.refused.remove(&identity).map_or(Ok(()), Err)?;
        if !self.jobs.contains_key(&identity) && self.jobs.len() < MOST_JOBS {
            let ((file, size), path, cache) = (binary::open_file(link)?, path.to_owned(), self.cache.clone());
            let job = Job::start(&self.alarm, move || prepare(file, size, path, cache.as_deref()));
            self.jobs.insert(identity, job.map_err(binary::Error::from)?);
        }
        Ok(None)
    }

    fn collect(&mut self) {
        let done = self.jobs.iter().filter_map(|(&identity, job)| Some((identity, job.take_result()?)));
        for (identity, result) in done.collect::<Vec<_>>() {
            self.jobs.remove(&identity);
            match result {
                Ok((module, source)) => {
                    self.count(&source);
                    self.known.insert(identity, Rc::new(module));
                }
                Err(reason) => drop(self.refused.insert(identity, reason)),
            }
        }
    }

    fn count(&mut self, source: &Source) {
        match source {
            Source::Cache => self.cached += 1,
            Source::Rewritten(written) => {
                self.rewritten += 1;
                self.cache.take_if(|_| written.as_ref().inspect_err(|error| warn_of_cache(error)).is_err());
            }
        }
    }
}

fn prepare(file: File, size: u64, path: PathBuf, cache: Option<&Cache>) -> Prepared {
    if size > binary::SIZE_LIMIT {
        return Err(binary::Error::TooLarge.into());
    }
    let bytes = Pages::read(file, size).map_err(binary::Error::from)?;
    let file = vet::parse(&bytes)?;
    let digest = cache::digest(&bytes);
    let (parts, source) = match cache.and_then(|cache| read_cache(cache, digest)) {
        Some(parts) => (parts, Source::Cache),
        None => {
            let graph = Graph::recover(&file)?;
            let (translation, code) = Translation::new(&file, &graph)?;
            let parts = (graph, translation, Pages::read(&code[..], code.len() as u64).map_err(binary::Error::from)?);
            let written = cache.map_or(Ok(()), |cache| write_cache(cache, digest, &parts));
            (parts, Source::Rewritten(written))
        }
    };
    let (graph, translation, code) = (parts.0.into(), parts.1.into(), parts.2.into());
    let (entry_point, segments) = (file.entry_point(), file.code_segments().collect());
    Ok((Module { digest, path, graph, translation, code, entry_point, segments }, source))
}

fn read_cache(cache: &Cache, digest: Digest) -> Option<Parts> {
    thread::scope(|scope| {
        let graph = thread::Builder::new().spawn_scoped(scope, || Graph::from_bytes(&cache.get(digest, "graph")?).ok());
        let translation = postcard::from_bytes(&cache.get(digest, "translation")?).ok()?;
        let code = cache.get(digest, "code")?;
        Some((graph.ok()?.join().ok()??, translation, code))
    })
}

fn write_cache(cache: &Cache, digest: Digest, (graph, translation, code): &Parts) -> io::Result<()> {
    let translation = postcard::to_stdvec(translation).expect("a translation is made of numbers and lists");
    cache.put(digest, "graph", &graph.to_bytes())?;
    cache.put(digest, "translation", &translation)?;
    cache.put(digest, "code", code)
}

/// For tests and fuzzing: does all that a first start does to a file, and keeps nothing.
pub fn try_bytes(bytes: &[u8]) -> Result<(), Refusal> {
    let file = vet::parse(bytes)?;
    Translation::new(&file, &Graph::recover(&file)?).map(drop)
}

fn warn_of_cache(error: &io::Error) {
    use io::Write;
    let _ = writeln!(io::stderr(), "bailey: warning: no cache, so each start rewrites afresh: {error}");
}
