//! The arguments that make an image a sandbox's root, and start our first process there.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;

const LIBRARIES: &str = "/run/agent-build/libraries";

/// Shows all of `image` read-only, but for the places that other mounts will take.
///
/// Nothing can be made in a read-only folder, so one that leads to such a place is put together from its entries.
pub fn mounts(image: &Path, taken: &BTreeSet<PathBuf>) -> Result<Vec<OsString>> {
    let (mut arguments, mut folders) = (Vec::new(), vec![(image.to_owned(), PathBuf::from("/"))]);
    while let Some((folder, place)) = folders.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            let (kind, place) = (entry.file_type()?, place.join(entry.file_name()));
            if taken.iter().any(|other| other.starts_with(&place)) {
                folders.extend((kind.is_dir() && !taken.contains(&place)).then(|| (entry.path(), place)));
            } else if kind.is_symlink() {
                // Followed out here, it could lead to any file of the machine.
                arguments.extend(["--symlink".into(), entry.path().read_link()?.into(), place.into()]);
            } else {
                arguments.extend(["--ro-bind".into(), entry.path().into(), place.into()]);
            }
        }
    }
    Ok(arguments)
}

/// The image's C library may be older than this program's, or another one. So it is started through the machine's own
/// loader. Returns the mounts for that, and the words that go before the program.
pub fn loader() -> Result<(Vec<OsString>, Vec<OsString>)> {
    let maps = std::fs::read_to_string("/proc/self/maps")?;
    let files = maps.lines().filter_map(|line| line.split_whitespace().nth(5)).map(Path::new);
    let own = std::env::current_exe()?;
    let is_library =
        |file: &&Path| *file != own && file.file_name().is_some_and(|name| name.to_string_lossy().contains(".so"));
    let files: BTreeSet<&Path> = files.filter(is_library).collect();
    let folders: BTreeSet<&Path> = files.iter().filter_map(|file| file.parent()).collect();
    let inside = |path: &Path| Path::new(LIBRARIES).join(path.strip_prefix("/").unwrap_or(path));
    let mounts = folders.iter().flat_map(|folder| ["--ro-bind".into(), folder.into(), inside(folder).into()]).collect();
    let is_loader = |file: &&&Path| file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"ld-"));
    let search_path = std::env::join_paths(folders.iter().map(|folder| inside(folder)))?;
    let words =
        files.iter().find(is_loader).map(|file| vec![inside(file).into(), "--library-path".into(), search_path]);
    Ok((mounts, words.unwrap_or_default()))
}
