//! Finds an agent's program, and what the sandbox must mount for it.

use std::path::{Path, PathBuf};

use agent_build_core::{Diagnosis, Role};

use crate::config::AgentSettings;
use crate::sandbox::locate_program;

pub struct Program {
    pub argv: Vec<String>,
    pub mounts: Vec<PathBuf>,
}

impl Program {
    pub fn locate(settings: &AgentSettings, role: Role) -> Result<Self, Diagnosis> {
        let mut argv = settings.argv();
        let named_files = argv.iter().skip(1).map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file());
        let mut mounts: Vec<PathBuf> = named_files.collect();
        // A relative path is the work tree's to supply.
        if let Some(program) =
            argv.first_mut().filter(|program| Path::new(program).is_absolute() || !program.contains('/'))
        {
            let remedy =
                "The operator should install it on the service's PATH, or name it under `agents` in the settings.";
            let missing =
                || Diagnosis::new(format!("The {role}'s program, `{program}`, cannot be found or run."), remedy);
            let (file, root) = locate_program(program).ok_or_else(missing)?;
            *program = file.to_string_lossy().into();
            mounts.push(root);
        }
        Ok(Self { argv, mounts })
    }
}
