//! A real PostgreSQL server of a test's own, on a unix socket in a temporary folder.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// As an archive, since `initdb` takes longer than most tests.
static EMPTY_CLUSTER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let postgres = Postgres::without_data(false);
    postgres.run("initdb", &["--username=agent", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C"]);
    let packed = Command::new("tar").arg("-cC").arg(postgres.dir.path()).arg("data").output().expect("tar runs");
    assert!(packed.status.success(), "the cluster cannot be packed");
    packed.stdout
});

pub struct Postgres {
    server: Option<Child>,
    dir: TempDir,
    is_durable: bool,
}

impl Postgres {
    /// It does not wait for the disk.
    pub fn start() -> Self {
        Self::with_durability(false)
    }

    /// With PostgreSQL's own defaults, for benchmarks.
    pub fn start_durable() -> Self {
        Self::with_durability(true)
    }

    fn with_durability(is_durable: bool) -> Self {
        let mut postgres = Self::without_data(is_durable);
        let mut unpack = Command::new("tar");
        let mut unpack = unpack.arg("-xC").arg(postgres.dir.path()).stdin(Stdio::piped()).spawn().expect("tar starts");
        unpack.stdin.take().expect("tar's input").write_all(&EMPTY_CLUSTER).expect("tar reads the cluster");
        assert!(unpack.wait().expect("tar ends").success(), "the cluster cannot be unpacked");
        postgres.resume();
        postgres
    }

    fn without_data(is_durable: bool) -> Self {
        Self { server: None, dir: tempfile::tempdir().expect("a temporary folder"), is_durable }
    }

    pub fn url(&self) -> String {
        format!("postgres://agent@localhost/postgres?host={}", self.dir.path().display())
    }

    /// Starts the server on the data that it has.
    pub fn resume(&mut self) {
        let mut server = self.command("postgres");
        server
            .args(["-c", "listen_addresses=", "-c", &format!("fsync={}", self.is_durable), "-k"])
            .arg(self.dir.path());
        self.server = Some(server.stderr(Stdio::null()).spawn().expect("PostgreSQL starts"));
        let started = Instant::now();
        while !self.command("pg_isready").arg("--quiet").status().expect("pg_isready runs").success() {
            assert!(started.elapsed() < Duration::from_secs(120), "PostgreSQL did not become ready");
            std::thread::sleep(Duration::from_millis(50));
        }
    }

    /// Stops it as a crash would, cutting every connection.
    pub fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            self.run("pg_ctl", &["stop", "--mode=immediate"]);
            server.wait().expect("the server ends");
        }
    }

    /// Runs one of PostgreSQL's programs against this server, and returns what it printed.
    pub fn run(&self, program: &str, args: &[&str]) -> String {
        let output = self.command(program).args(args).output().expect("bubblewrap is installed; tests/run installs it");
        assert!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into()
    }

    /// PostgreSQL refuses to run as root, so it runs as `nobody` in a user namespace.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new("bwrap");
        command.args(["--unshare-user", "--uid", "65534", "--dev-bind", "/", "/", "--die-with-parent"]);
        command
            .arg(programs().join(program))
            .env("PGDATA", self.dir.path().join("data"))
            .env("PGHOST", self.dir.path());
        command.env("PGUSER", "agent").env("PGDATABASE", "postgres").env_remove("PGPORT").stdin(Stdio::null());
        command
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

fn programs() -> PathBuf {
    let versions = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let servers = versions.map(|version| version.path().join("bin")).filter(|bin| bin.join("initdb").exists());
    servers.max().expect("PostgreSQL's server is installed; tests/run installs it")
}
