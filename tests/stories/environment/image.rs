//! An OCI image as the sandbox's root, from a registry on loopback.

use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::server::Server;
use crate::world::*;

/// The first layer is a few of this machine's programs with their libraries. The second changes and removes files.
const LAYERS: &str = r#"
mkdir -p one/{usr/bin,opt/shop/old,etc} two/{opt/shop/old,etc}
for name in bash sh cat curl ls mktemp; do
  program=$(command -v $name); cp -L $program one/usr/bin/$name
  ldd $program | grep -o '/[^ ]*' | xargs -I{} cp -L --parents {} one
done
ln -s usr/bin one/bin; ln -s /etc/shadow one/outside
echo 1 | tee one/opt/shop/{library,removed,old/gone} > one/etc/shop.conf; chmod 555 one/opt/shop
echo 2 | tee two/opt/shop/library > two/opt/shop/old/new; touch two/opt/shop/{.wh.removed,old/.wh..wh..opq}
tar -C one -cf one.tar .; tar -C two -czf two.tar.gz .; chmod 755 one/opt/shop"#;

async fn registry(world: &World) -> Server {
    assert!(Command::new("bash").args(["-ec", LAYERS]).current_dir(world.path("")).status().unwrap().success());
    let server = Server::listed_in(world).await;
    let blob = |kind: &str, content: Vec<u8>| -> Value {
        let digest = format!("sha256:{}", hex::encode(Sha256::digest(&content)));
        let descriptor =
            json!({"mediaType": format!("application/vnd.oci.image.{kind}"), "digest": digest, "size": content.len()});
        server.page(&format!("/v2/shop/blobs/{digest}"), "application/octet-stream", content);
        descriptor
    };
    let layer = |kind, file| blob(kind, std::fs::read(world.path(file)).unwrap());
    let config = json!({"config": {"Env": ["PATH=/usr/bin", "SHOP=open", "HOME=/root"]}});
    let kind = "application/vnd.oci.image.manifest.v1+json";
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": kind,
        "config": blob("config.v1+json", config.to_string().into()),
        "layers": [layer("layer.v1.tar", "one.tar"), layer("layer.v1.tar+gzip", "two.tar.gz")],
    });
    server.page("/v2/shop/manifests/1", kind, manifest.to_string());
    server
}

fn name(registry: &Server, tag: &str) -> String {
    format!("{}/shop:{tag}", registry.url().trim_start_matches("http://"))
}

#[tokio::test]
async fn the_gate_and_agents_run_on_the_image_which_is_pulled_once() {
    let world = World::new().await;
    let registry = registry(&world).await;
    world.configure(&format!(
        "image: {}\ngate: [sh test.sh, 'test $(cat /opt/shop/library) = 2']",
        name(&registry, "1")
    ));
    let looks = "echo $SHOP $HOME; ls /opt/shop /opt/shop/old; cat /etc/shop.conf; command -v git; cat /outside; echo > /opt/shop/library";
    world.agents.script("reviewer", [approves().after(looks)]);

    let ran = world.run().await;

    assert_has(ran.assert_approved(1).report(), "/shop:1` (`sha256:");
    let printed = only(world.agents.turns("reviewer")).printed;
    assert_has(
        &printed,
        "open /sandbox/home\n/opt/shop:\nlibrary\nold\n\n/opt/shop/old:\nnew\n1\ncat: /outside: No such file",
    );
    assert_has(&printed, "Read-only file system");
    assert_eq!(registry.count("/manifests/"), 1);
}

#[tokio::test]
async fn a_missing_image_stops_the_build_unless_it_is_only_a_dev_containers() {
    let world = World::new().await;
    let registry = Server::listed_in(&world).await;
    world.commit(&[(".devcontainer.json", &json!({"image": name(&registry, "2")}).to_string())]);

    assert_has(world.run().await.assert_approved(1).report(), "from `.devcontainer.json`, could not be used");

    let ran = world.configure(&format!("image: {}\ngate: sh test.sh", name(&registry, "2"))).run().await;
    assert_has(ran.assert_stopped("environment").report(), "cannot be pulled");
    assert_eq!(world.agents.order(), ["implementer", "reviewer"]);
}

#[tokio::test]
async fn a_dev_container_in_which_the_gate_cannot_run_is_done_without() {
    let world = World::new().await;
    let registry = registry(&world).await;
    world.commit(&[(".devcontainer.json", &json!({"image": name(&registry, "1")}).to_string())]);

    let ran = world.configure("gate: [sh test.sh, git --version]").run().await;

    assert_has(ran.assert_approved(1).report(), "/shop:1` in `.devcontainer.json`: it does not pass here on the base");
}
