//! Tells when the programs and variables that a sandbox sees have changed. It starts no program, and reads only the names,
//! sizes and times of files.

use std::collections::BTreeSet;
use std::fs::{DirEntry, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::sandbox::{Sandbox, environment, mounts};

/// Rewritten whenever a system package comes, goes or is upgraded, also one that has only libraries or headers.
const PACKAGE_LISTS: [&str; 6] = [
    "/etc/ld.so.cache",
    "/lib/apk/db/installed",
    "/var/lib/dpkg/status",
    "/var/lib/pacman/local",
    "/var/lib/rpm/Packages",
    "/var/lib/rpm/rpmdb.sqlite",
];

/// Where pyenv, rbenv, asdf, mise and rustup keep toolchains, from their root.
const TOOLCHAINS: [&str; 3] = ["versions/*", "installs/*/*", "toolchains/*"];

/// What says which toolchain is behind the shims, or which parts one has.
const CHOICES: [&str; 4] = ["version", "settings.toml", "VERSION", "lib/rustlib/components"];

/// Libraries that are installed into a toolchain, and have their version in their name.
const VERSIONED_LIBRARIES: [&str; 3] =
    ["lib/python*/*-packages/*-info", "lib/ruby/gems/*/specifications/*", "share/gems/specifications/*"];
const NODE_LIBRARIES: [&str; 2] = ["lib/node_modules/*", "lib/node_modules/@*/*"];

impl Sandbox {
    /// A name that is the same for as long as the tools are.
    pub(super) fn tools(&self) -> String {
        let mut seen = Fingerprint(Sha256::new());
        for (name, value) in environment::untrusted(Path::new("/"), &self.settings.env) {
            seen.bytes(format!("{name}={value}").as_bytes());
        }
        let on_path = mounts::search_path();
        let mut roots: BTreeSet<PathBuf> = on_path.iter().filter_map(|dir| dir.parent().map(PathBuf::from)).collect();
        let named = environment::locations().map(|(_, path)| PathBuf::from(path));
        let passed = self.settings.read_only.iter().chain(&self.settings.files).cloned();
        roots.extend(named.chain(passed));
        let managed: Vec<PathBuf> = roots.iter().flat_map(|root| matching(root, &TOOLCHAINS)).collect();
        roots.extend(managed);

        let mut folders: Vec<PathBuf> = roots.iter().map(|root| root.join("bin")).chain(on_path).collect();
        folders.extend(self.settings.read_only.iter().cloned());
        for folder in mounts::real_paths(&folders) {
            seen.programs(&folder);
        }
        for root in mounts::real_paths(&Vec::from_iter(roots)) {
            seen.toolchain(&root);
        }
        for list in PACKAGE_LISTS {
            seen.file(Path::new(list));
        }
        hex::encode(seen.0.finalize())
    }
}

struct Fingerprint(Sha256);

impl Fingerprint {
    fn bytes(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
        self.0.update([0]);
    }

    fn name(&mut self, path: &Path) {
        self.bytes(path.as_os_str().as_encoded_bytes());
    }

    fn file(&mut self, path: &Path) {
        if let Ok(found) = path.symlink_metadata() {
            self.found(path, found);
        }
    }

    /// With no inode or change time, so that machines from one image agree. A link counts as what it leads to.
    fn found(&mut self, path: &Path, mut found: Metadata) {
        self.name(path);
        if found.is_symlink()
            && let Ok(target) = path.metadata()
        {
            self.name(&path.read_link().unwrap_or_default());
            found = target;
        }
        self.0.update(found.mode().to_le_bytes());
        self.0.update(found.size().to_le_bytes());
        self.0.update(found.mtime().to_le_bytes());
        self.0.update(found.mtime_nsec().to_le_bytes());
    }

    fn programs(&mut self, folder: &Path) {
        let mut entries: Vec<DirEntry> = folder.read_dir().into_iter().flatten().flatten().collect();
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_cached_key(DirEntry::file_name);
        let has_shims = folder.ends_with("shims");
        for entry in entries {
            match entry.metadata() {
                Ok(found) if !has_shims && !found.is_dir() => self.found(&entry.path(), found),
                // Shims are written anew by every shell that starts, and a folder's time tells of any scratch file in it.
                _ => self.name(&entry.path()),
            }
        }
    }

    /// `root` may also be a single file, such as a list of certificates.
    fn toolchain(&mut self, root: &Path) {
        if root.is_file() {
            return self.file(root);
        }
        for path in matching(root, &CHOICES).into_iter().chain(matching(root, &NODE_LIBRARIES)) {
            self.file(&path);
        }
        for path in matching(root, &VERSIONED_LIBRARIES) {
            self.name(&path);
        }
    }
}

/// The paths beneath `root` that fit one of the patterns, in a steady order. Each part of a pattern may have one `*`,
/// which fits no hidden name. A part that has none is taken to be there.
fn matching(root: &Path, patterns: &[&str]) -> Vec<PathBuf> {
    let step = |dir: PathBuf, part: &str| {
        let Some((start, end)) = part.split_once('*') else { return vec![dir.join(part)] };
        let fits = |name: &str| !name.starts_with('.') && name.starts_with(start) && name.ends_with(end);
        let entries = dir.read_dir().into_iter().flatten().flatten();
        entries.filter(|entry| fits(&entry.file_name().to_string_lossy())).map(|entry| entry.path()).collect()
    };
    let mut all = Vec::new();
    for pattern in patterns {
        let mut found = vec![root.to_owned()];
        for part in pattern.split('/') {
            found = found.into_iter().flat_map(|dir| step(dir, part)).collect();
        }
        all.extend(found);
    }
    all.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    all
}
