//! The arguments that tell bubblewrap what a sandbox is cut off from, and what it sees.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::{CONTROL, Entry, INIT, MB, OBJECTS, ROOT, UPLOADS, WRITTEN, image_root};
use crate::sandbox::job::ShimCopy;
use crate::sandbox::machine::Bubblewrap;
use crate::sandbox::mounts::Replacement;
use crate::sandbox::{Sandbox, mounts};

const FLAGS: &str = "--unshare-all --unshare-user --uid 1000 --gid 1000 --cap-drop ALL --die-with-parent \
                     --new-session --clearenv --as-pid-1 --hostname sandbox --proc /proc --dev /dev --chdir /";
const SCRATCH: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// The size of a folder in memory that only stands in for another.
const STAND_IN_BYTES: u64 = 64 * MB;

const ETC_FILES: [(&str, &str); 4] = [
    ("passwd", "root:x:0:0::/root:/bin/false\nagent:x:1000:1000::/sandbox/home:/bin/bash\n"),
    ("group", "root:x:0:\nagent:x:1000:\n"),
    ("hosts", "127.0.0.1 localhost sandbox postgres redis\n::1 localhost\n"),
    ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n"),
];

struct Arguments {
    list: Vec<OsString>,
    sized_tmpfs: bool,
}

impl Arguments {
    fn add(&mut self, option: &str, paths: &[&Path]) {
        self.list.push(option.into());
        self.list.extend(paths.iter().map(OsString::from));
    }

    fn tmpfs(&mut self, place: &Path, bytes: u64) {
        if self.sized_tmpfs {
            self.list.extend(["--size".into(), bytes.to_string().into()]);
        }
        self.add("--tmpfs", &[place]);
    }
}

impl Entry<'_> {
    /// All that goes before the program.
    pub(super) fn isolation(&self, bubblewrap: &Bubblewrap, replacements: &[Replacement]) -> Result<Vec<OsString>> {
        let Sandbox { machine, settings, objects, additions, .. } = self.sandbox;
        let control = self.control.path();
        let blank = control.join("blank");
        std::fs::write(&blank, "")?;

        let list = FLAGS.split(' ').map(OsString::from).collect();
        let mut args = Arguments { list, sized_tmpfs: bubblewrap.sized_tmpfs };
        for dir in SCRATCH {
            args.tmpfs(dir.as_ref(), settings.memory_mb.saturating_mul(MB / 2));
        }
        // Our own scripts need the machine's git, whatever the repository's commands run on.
        let image = if self.is_own_script { None } else { additions.image.as_ref() };
        let (visible, loader) = match image {
            Some(image) => self.mount_image(&mut args, &image.dir)?,
            None => (self.machines_files(), Vec::new()),
        };
        let hidden = [mounts::credentials(&visible, &settings.files), machine.secrets.clone()].concat();
        let (toolchains, covers) = mounts::arguments(&visible, replacements, &hidden, &blank);
        args.list.extend(toolchains);
        if !self.is_own_script {
            for (name, prefix) in &additions.tools {
                args.add("--ro-bind", &[prefix, &self.sandbox.tool_place(name, prefix)]);
            }
        }
        for ShimCopy { original, place } in &self.shims {
            args.add("--ro-bind", &[place, original]);
            args.tmpfs(place, STAND_IN_BYTES);
        }
        let etc_files = if self.is_own_script { &[] } else { &ETC_FILES[..] };
        for (name, text) in etc_files {
            std::fs::write(control.join(name), text)?;
            args.add("--ro-bind", &[&control.join(name), &Path::new("/etc").join(name)]);
        }
        args.add(if self.is_own_script { "--bind" } else { "--ro-bind" }, &[control, CONTROL.as_ref()]);
        args.add("--ro-bind", &[objects, OBJECTS.as_ref()]);
        args.add("--ro-bind", &[&machine.init, INIT.as_ref()]);
        if let Some(dir) = &self.uploads {
            args.add("--ro-bind", &[dir, UPLOADS.as_ref()]);
        }
        if let Some(dir) = self.written.as_ref()
            && self.is_own_script
        {
            args.add("--ro-bind", &[dir, WRITTEN.as_ref()]);
        }
        self.mount_space(&mut args, &blank)?;
        for place in covers.iter().map(AsRef::as_ref).chain(["/dev", "/"].map(Path::new)) {
            args.add("--remount-ro", &[place]);
        }
        Ok([args.list, loader].concat())
    }

    fn machines_files(&self) -> BTreeSet<PathBuf> {
        // bubblewrap reads the whole mount table after each mount, which is most of the cost of a start.
        let is_needed = |path: &&PathBuf| !self.is_own_script || mounts::serves_own_scripts(path);
        self.sandbox.machine.read_only.iter().filter(is_needed).chain(&self.read_only).cloned().collect()
    }

    /// Returns the machine's files that are to be seen all the same, and the words that start a program of the machine's.
    fn mount_image(&self, args: &mut Arguments, image: &Path) -> Result<(BTreeSet<PathBuf>, Vec<OsString>)> {
        // The image's own copy of a system program fits its libraries.
        let is_in_image = |path: &&PathBuf| {
            path.strip_prefix("/usr").is_ok_and(|rest| image.join("usr").join(rest).symlink_metadata().is_ok())
        };
        let visible: BTreeSet<PathBuf> = self.read_only.iter().filter(|path| !is_in_image(path)).cloned().collect();
        let own = SCRATCH.into_iter().chain(["/dev", "/proc", "/run", "/sys", ROOT]).map(PathBuf::from);
        let in_etc = ETC_FILES.iter().map(|(name, _)| Path::new("/etc").join(name));
        let (libraries, loader) = image_root::loader()?;
        args.list.extend(image_root::mounts(image, &own.chain(in_etc).chain(visible.clone()).collect())?);
        args.list.extend(libraries);
        Ok((visible, loader))
    }

    fn mount_space(&self, args: &mut Arguments, blank: &Path) -> Result<()> {
        match &self.space.lower_root() {
            None => args.add("--bind", &[&self.space.root(), ROOT.as_ref()]),
            Some(lower) => {
                args.add("--overlay-src", &[lower]);
                args.add("--overlay", &[&self.space.root(), &self.space.dir().join("work"), ROOT.as_ref()]);
            }
        }
        for name in self.hidden {
            let place = self.repo().join(name);
            match self.space.file_type(name) {
                Some(kind) if kind.is_dir() => args.tmpfs(&place, STAND_IN_BYTES),
                Some(kind) if kind.is_file() => args.add("--ro-bind", &[blank, &place]),
                Some(kind) if kind.is_symlink() => bail!("{name} is a link, so it cannot be kept from this agent"),
                _ => {}
            }
        }
        Ok(())
    }
}
