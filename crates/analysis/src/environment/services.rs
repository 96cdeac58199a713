//! The servers that one word starts inside a sandbox.

use super::tools::ToolRequest;
use super::versions::Version;
use crate::config::Service;

/// It takes any password. The variables are those of its Docker image, and of its clients.
const START_POSTGRES: &str = r#"export PGDATA=${PGDATA:-$(mktemp -d)}
if [ ! -s "$PGDATA/PG_VERSION" ]; then
  initdb --username="$PGUSER" --auth=trust --encoding=UTF8 --no-sync > /dev/null
  if [ "$PGDATABASE" != postgres ]; then postgres --single postgres <<< "CREATE DATABASE \"$PGDATABASE\"" > /dev/null; fi
fi
exec postgres -c fsync=off -c unix_socket_directories=/tmp"#;
const START_REDIS: &str = r#"exec redis-server --port "$REDIS_PORT" --bind 127.0.0.1 --save '' --dir /tmp"#;

#[derive(Clone, Copy, PartialEq)]
pub enum Server {
    Postgres,
    Redis,
}

impl Server {
    /// From a word such as `postgres` or `redis:7`, with the version.
    pub fn named(word: &str) -> Option<(Self, &str)> {
        let (name, version) = word.split_once(':').unwrap_or((word, ""));
        let server = match name.to_lowercase().as_str() {
            "postgres" | "postgresql" => Self::Postgres,
            "redis" => Self::Redis,
            _ => return None,
        };
        (version.is_empty() || Version::parse(version).is_some()).then_some((server, version))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Postgres => "postgres",
            Self::Redis => "redis",
        }
    }

    pub(super) fn tool(self, version: &str, source: &str) -> ToolRequest {
        ToolRequest::new(self.name(), version, source)
    }

    /// The variables that it and its clients read, where `given` has none of that name.
    pub(super) fn variables(self, given: impl Fn(&str) -> Option<String>) -> Vec<(&'static str, String)> {
        let or = |name, default: &str| given(name).unwrap_or_else(|| default.into());
        match self {
            Self::Postgres => {
                let (user, port) = (or("PGUSER", "postgres"), or("PGPORT", "5432"));
                let database = or("PGDATABASE", &user);
                let url = format!("postgres://{user}@localhost:{port}/{database}");
                let host = "localhost".into();
                vec![
                    ("PGHOST", host),
                    ("PGPORT", port),
                    ("PGUSER", user),
                    ("PGDATABASE", database),
                    ("DATABASE_URL", url),
                ]
            }
            Self::Redis => {
                let port = or("REDIS_PORT", "6379");
                vec![("REDIS_URL", format!("redis://localhost:{port}")), ("REDIS_PORT", port)]
            }
        }
    }
}

/// The commands that a service's one word stands for.
pub fn spelled_out(service: &Service) -> Service {
    let (run, ready) = match Server::named(&service.run) {
        Some((Server::Postgres, _)) => (START_POSTGRES, "pg_isready --quiet"),
        Some((Server::Redis, _)) => (START_REDIS, r#"redis-cli -p "$REDIS_PORT" ping"#),
        None => return service.clone(),
    };
    Service { run: run.into(), ready: service.ready.clone().or_else(|| Some(ready.into())) }
}
