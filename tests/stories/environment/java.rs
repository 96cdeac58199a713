//! The JVM behind the proxy.

use super::repository;
use crate::sandbox::server::Server;
use crate::world::*;

#[tokio::test]
async fn a_jvm_downloads_through_the_proxy_and_trusts_it() {
    let source = "class Get { public static void main(String[] args) throws Exception {\n\
                  System.out.write(java.net.URI.create(args[0]).toURL().openStream().readAllBytes()); System.out.flush(); } }";
    let world = repository(&[("Get.java", source)]).await;
    let _internet = Server::as_internet_of(&world).await;

    assert_eq!(
        world.configure("gate: java Get.java").in_shell("java Get.java https://packages.test/hello").await,
        "hello"
    );
}

#[tokio::test]
#[ignore = "run by tests/toolchains"]
async fn an_installed_maven_downloads_through_the_proxy() {
    let pom =
        |rest: &str| format!("<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>{rest}</project>");
    let parent = "<groupId>a</groupId><artifactId>parent</artifactId><version>1</version>";
    let child = format!(
        "<parent>{parent}</parent><artifactId>child</artifactId>\
         <repositories><repository><id>central</id><url>https://packages.test</url></repository></repositories>"
    );
    let world = repository(&[("pom.xml", &pom(&child))]).await;
    world.on_bare_machine().in_shell("mvn --version").await;
    let internet = Server::as_internet_of(&world).await;
    internet.page("/a/parent/1/parent-1.pom", "text/xml", pom(parent));

    assert_has(&world.in_shell("mvn --batch-mode validate").await, "BUILD SUCCESS");
}
