//! Images and files that people attach, on their way to the agents.

use std::io::ErrorKind;
use std::net::TcpListener;

use insta::assert_snapshot;
use stand_ins::github::{ATTACHMENT, DOWNLOAD, Fault, ReviewState};

use crate::world::*;

const UPLOADS: &str = "/run/agent-build/uploads";

/// A server that is not GitHub's.
struct Elsewhere(TcpListener);

impl Elsewhere {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    fn url(&self) -> String {
        format!("http://{}/user-attachments/assets/elsewhere.png", self.0.local_addr().unwrap())
    }

    #[track_caller]
    fn assert_unvisited(&self) {
        assert_eq!(self.0.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    }
}

fn png(words: &str) -> Vec<u8> {
    [b"\x89PNG\r\n\x1a\n", words.as_bytes(), b"\n"].concat()
}

/// From the heading that starts with `title` to the next one, without the ids that vary.
fn section(text: &str, title: &str) -> String {
    let rest = &text[text.find(title).unwrap_or_else(|| panic!("no {title} in {text}"))..];
    let end = ["\n#", "\n<"].iter().filter_map(|next| rest.find(next)).min().unwrap();
    let ids = regex::Regex::new(r"/(assets|files)/([0-9a-f-]{36}|\d+)").unwrap();
    steady(&ids.replace_all(&rest[..end], "/$1/ID"))
}

#[tokio::test]
async fn in_a_private_repository_every_role_gets_the_images_and_the_rest_is_named() {
    let (world, elsewhere) = (World::new().await, Elsewhere::new());
    world.configure(&format!("gate: sh test.sh && test ! -e {UPLOADS}\n"));
    let attach = |name: &str| world.maintainer().attaches(name, png(name));
    let [wanted, commented, strangers, hidden, reviewed] =
        ["wanted.png", "commented.png", "strangers.png", "hidden.png", "reviewed.png"].map(attach);
    let log = world.maintainer().attaches("crash.log", "It crashed.\n");
    let look = format!("tail -qn 1 {UPLOADS}/*; touch {UPLOADS}/new {UPLOADS}/1-* 2> /dev/null || echo read-only");
    let edit = delivers(GOOD_EDIT).after(&look);
    world.agents.script("implementer", [edit.clone(), edit.after("echo '# Bold.' >> greet.sh")]);
    world.agents.script("reviewer", [approves().after(&look)]);
    let criteria = ["`greet.sh Ada` prints `Hello, Ada`", "With no name it prints `Hello`"];
    world.agents.script("pm", [reports(serde_json::json!({"criteria": criteria})).after(&look)]);
    let body =
        format!("![Wanted]({wanted}) [crash.log]({log}) ![]({})\n<!-- ![]({hidden}) -->\n\n{SPEC}", elsewhere.url());
    let issue = world.open_issue(TITLE, &body).await;
    world.maintainer().comments(&issue, &format!("<img width=\"300\" alt=\"Image\" src=\"{commented}\" />")).await;
    world.github.user("reader").comments(&issue, &format!("![]({strangers})")).await;

    world.label(&issue).await;
    world.settled(&issue).await;

    assert_eq!(world.agents.order(), ["pm", "implementer", "reviewer"]);
    for turn in world.agents.all_turns() {
        assert_eq!(turn.printed, "wanted.png\ncommented.png\nread-only\n", "{}", turn.role);
    }
    assert_snapshot!(section(&world.agents.turns("implementer")[0].prompt, "## Attached"));
    let pull = world.pull_request();
    assert_snapshot!(section(&pull.body, "### Notes"));
    assert_eq!(section(&world.history(&issue), "### Notes"), section(&pull.body, "### Notes"));
    assert_eq!(world.github.git(REPO, &["diff", "--name-only", "main", &pull.head]), "greet.sh");

    let inline = format!("Like this: ![]({reviewed})");
    world.maintainer().reviews(&pull, ReviewState::ChangesRequested, "", &[("greet.sh", 2, &inline)]).await;
    eventually("the answer", || world.comments(&pull.issue, "answer").pop()).await;

    let printed = &world.agents.turns("implementer")[1].printed;
    assert_eq!(printed, "wanted.png\ncommented.png\nreviewed.png\nread-only\n");
    assert_eq!(world.github.statuses("GET", DOWNLOAD), [200; 3], "each is fetched once");
    elsewhere.assert_unvisited();
}

#[tokio::test]
async fn in_a_public_repository_text_files_come_too_within_the_limits() {
    let (world, elsewhere) = (World::new().await, Elsewhere::new());
    world.publish();
    world.github.make_public(REPO);
    world.github.intercept("GET", ATTACHMENT, 1, Fault::before(302).header("location", &elsewhere.url()));
    world.github.intercept("GET", DOWNLOAD, 1, Fault::before(503));
    let ten_mb = || vec![b'a'; 10 << 20];
    let files = [
        ("redirected.txt", b"Never read.".into()),
        ("../Crash report.log", b"It crashed.\n".into()),
        ("archive.zip", b"PK\x03\x04\0\0".into()),
        ("huge.txt", [ten_mb(), b"a".into()].concat()),
        ("first.csv", ten_mb()),
        ("second.csv", ten_mb()),
        ("third.csv", ten_mb()),
    ];
    let files = files.into_iter().map(|(name, content): (_, Vec<u8>)| world.maintainer().attaches(name, content));
    let images = (0..14).map(|_| world.maintainer().attaches("shot.png", png("A shot")));
    let links: String = files.chain(images).map(|url| format!("{url}\n")).collect();
    let look = format!("cd {UPLOADS}; cat 1-*; ls | wc -l; ls [1-4]-*");
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(&look)]);

    world.build(TITLE, &format!("{links}\n{SPEC}")).await;

    let printed = only(world.agents.turns("implementer")).printed;
    assert_eq!(printed, "It crashed.\n16\n1-crash-report.log\n2-first.csv\n3-second.csv\n4-image.png\n");
    assert_snapshot!(section(&world.pull_request().body, "### Notes"));
    elsewhere.assert_unvisited();
}
