//! A file that is ready to be recorded, and the store that makes each one once.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use binary::{CodeSegment, Elf};
use graph::Graph;

use crate::cache::{self, Cache, Digest};
use crate::translate::Translation;
use crate::{Error, Refusal, vet};

pub struct Module {
    pub digest: Digest,
    /// The name under which it was first seen.
    pub path: PathBuf,
    pub graph: Rc<Graph>,
    pub(crate) translation: Translation,
    pub(crate) entry_point: u64,
    pub(crate) segments: Vec<CodeSegment>,
}

/// Device, inode, size and time of change: enough to know a file again without reading it.
type Identity = (u64, u64, u64, i64, i64);

#[derive(Default)]
pub(crate) struct Store {
    cache: Option<Cache>,
    known: HashMap<Identity, Rc<Module>>,
    pub rewritten: u64,
    pub cached: u64,
}

impl Store {
    pub fn new() -> Self {
        Self { cache: Cache::open().inspect_err(warn_of_cache).ok(), ..Self::default() }
    }

    /// `link` is in /proc, and so leads to the very file that is mapped, whatever has become of its name.
    pub fn load(&mut self, link: &Path, is_program: bool) -> Result<Rc<Module>, Error> {
        let path = fs::read_link(link).unwrap_or_else(|_| link.into());
        let module = self.find_or_make(link, &path).map_err(|reason| reason.of(&path))?;
        if is_program && !module.translation.replaces(module.entry_point) {
            return Err(Refusal::NoCode.of(path));
        }
        Ok(module)
    }

    fn find_or_make(&mut self, link: &Path, path: &Path) -> Result<Rc<Module>, Refusal> {
        let status = fs::metadata(link).map_err(binary::Error::from)?;
        let identity = (status.dev(), status.ino(), status.len(), status.ctime(), status.ctime_nsec());
        if let Some(module) = self.known.get(&identity) {
            return Ok(module.clone());
        }
        let bytes = binary::read_file(link)?;
        let file = vet::parse(&bytes)?;
        let digest = cache::digest(&bytes);
        let (graph, translation) = self.read_cache(digest).map_or_else(|| self.rewrite(digest, &file), Ok)?;
        let module = Rc::new(Module {
            digest,
            path: path.into(),
            graph: Rc::new(graph),
            translation,
            entry_point: file.entry_point(),
            segments: file.code_segments().collect(),
        });
        // Forgets earlier files at this path, or a tree that builds and runs its own programs would fill the store.
        self.known.retain(|_, earlier| earlier.path != path);
        self.known.insert(identity, module.clone());
        Ok(module)
    }

    fn read_cache(&mut self, digest: Digest) -> Option<(Graph, Translation)> {
        let cache = self.cache.as_ref()?;
        let graph = Graph::from_bytes(&cache.get(digest, "graph")?).ok()?;
        let translation = postcard::from_bytes(&cache.get(digest, "code")?).ok()?;
        self.cached += 1;
        Some((graph, translation))
    }

    fn rewrite(&mut self, digest: Digest, file: &Elf) -> Result<(Graph, Translation), Refusal> {
        let graph = Graph::recover(file)?;
        let translation = Translation::new(file, &graph)?;
        self.rewritten += 1;
        self.cache = self.cache.take().filter(|cache| {
            let code = postcard::to_stdvec(&translation).expect("a translation is made of numbers and lists");
            let written = cache.put(digest, "graph", &graph.to_bytes()).and_then(|()| cache.put(digest, "code", &code));
            written.inspect_err(warn_of_cache).is_ok()
        });
        Ok((graph, translation))
    }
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
