//! The tree that holds Bailey's files. It can be moved as a whole.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::{Clang, Error};
use crate::text::escape;

pub struct Installation {
    prefix: PathBuf,
}

impl Installation {
    /// The tree around the running executable. The kernel has already resolved symbolic links to it.
    pub fn locate() -> Result<Self, Error> {
        let executable = env::current_exe().map_err(Error::LocateInstallation)?;
        let prefix = executable.ancestors().nth(2).ok_or(Error::LocateInstallation(io::ErrorKind::NotFound.into()))?;
        Ok(Self::at(prefix))
    }

    pub fn at(prefix: &Path) -> Self {
        Self { prefix: prefix.to_owned() }
    }

    pub fn executable(&self, name: &str) -> PathBuf {
        self.prefix.join("bin").join(name)
    }

    pub fn include_directory(&self) -> PathBuf {
        self.prefix.join("include")
    }

    pub fn library_directory(&self) -> PathBuf {
        self.prefix.join("lib")
    }

    pub fn shared_runtime(&self) -> Result<PathBuf, Error> {
        self.runtime("libbailey.so")
    }

    /// What a dynamic link names. It has the runtime's soname, and defines none of libc's functions.
    pub fn runtime_stub(&self) -> Result<PathBuf, Error> {
        self.shared_runtime()?;
        self.runtime("bailey/libbailey.so")
    }

    pub fn static_runtime(&self) -> Result<PathBuf, Error> {
        self.runtime("libbailey.a")
    }

    pub fn private_runtime(&self) -> Result<PathBuf, Error> {
        self.runtime("libbailey-private.so")
    }

    /// A plugin loads only into the major version of Clang that it was built against.
    pub fn plugin_for(&self, clang: &Clang) -> Result<PathBuf, Error> {
        let plugin = self.plugin_directory().join(format!("plugin-{}.so", clang.version));
        if plugin.is_file() {
            return Ok(plugin);
        }
        let versions: Vec<String> = self.plugin_versions().iter().map(u32::to_string).collect();
        if versions.is_empty() {
            return Err(Error::FindPlugin(plugin));
        }
        Err(Error::UnsupportedClang {
            clang: clang.path.clone(),
            version: clang.version,
            supported: versions.join(" or "),
        })
    }

    /// The major versions of Clang that have a plugin, oldest first.
    pub fn plugin_versions(&self) -> Vec<u32> {
        let entries = fs::read_dir(self.plugin_directory()).into_iter().flatten().flatten();
        let mut versions: Vec<u32> = entries
            .filter(|entry| entry.path().is_file())
            .filter_map(|entry| escape(entry.file_name()).strip_prefix("plugin-")?.strip_suffix(".so")?.parse().ok())
            .collect();
        versions.sort_unstable();
        versions
    }

    fn plugin_directory(&self) -> PathBuf {
        self.library_directory().join("bailey")
    }

    fn runtime(&self, name: &str) -> Result<PathBuf, Error> {
        let path = self.library_directory().join(name);
        if path.is_file() { Ok(path) } else { Err(Error::FindRuntime(path)) }
    }
}
