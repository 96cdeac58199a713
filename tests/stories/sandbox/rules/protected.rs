//! What is protected with no setting, and what it takes to open the settings file.

use super::*;

const REWRITES_SETTINGS: &str = "echo 'gate: true' | tee .github/agent-build.yml > .github/agent-build.yaml";

#[tokio::test]
async fn other_ci_systems_files_and_codeowners_are_protected_by_default() {
    let protected = "CODEOWNERS docs/CODEOWNERS .github/CODEOWNERS .circleci/config.yml .gitlab-ci.yml ci/test.gitlab-ci.yml \
                     .gitlab/ci/a.yml .travis.yml Jenkinsfile ci/Jenkinsfile.release azure-pipelines.yml \
                     .azure-pipelines/a.yml .buildkite/hooks/pre-command .drone.yml .woodpecker.yaml .woodpecker/a.yml \
                     appveyor.yml .appveyor.yml .cirrus.yml .cirrus.star bitbucket-pipelines.yml .gitea/workflows/a.yml \
                     .forgejo/workflows/a.yml .semaphore/semaphore.yml cloudbuild.yaml";
    let open = "src/JenkinsfileParser.java docs/travis.md src/CODEOWNERS";
    let world = World::new().await;

    let adds = format!("for path in {protected} {open}; do mkdir -p $(dirname $path); echo x > $path; done");
    let told = told_after(&world, &adds).await;

    let mut refused: Vec<&str> = told.lines().filter_map(|line| line.strip_suffix(" is protected")).collect();
    let mut expected: Vec<&str> = protected.split(' ').collect();
    refused.sort();
    expected.sort();
    assert_eq!(refused, expected);
}

#[tokio::test]
async fn no_pattern_opens_the_settings_file_in_either_spelling() {
    for settings in ["protected: ['*.lock']", "protected: []", "unprotected: [.github, '*.yml', '**']"] {
        let world = World::new().await;
        world.configure(&format!("gate: sh test.sh\n{settings}"));

        let told = told_after(&world, REWRITES_SETTINGS).await;

        assert_has(&told, ".github/agent-build.yaml is protected\n.github/agent-build.yml is protected");
    }
}

#[tokio::test]
async fn settings_that_are_a_link_cannot_be_changed_through_it() {
    let world = World::new().await;
    let link = world.path("checkout/.github/agent-build.yml");
    std::fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink("../build.yml", link).unwrap();
    world.commit(&[("build.yml", "gate: sh test.sh\nmutation: off\n")]);

    let told = told_after(&world, "echo 'gate: true' > build.yml").await;

    assert_has(&told, ".github/agent-build.yml is protected, and changes through a link");
}

#[tokio::test]
async fn unprotected_opens_a_folder_and_the_settings_file_by_its_own_path() {
    let world = World::new().await;
    world.configure("gate: sh test.sh\nunprotected: [.github/ISSUE_TEMPLATE, .github/agent-build.yml]\n");
    let edits = "mkdir .github/ISSUE_TEMPLATE; touch .github/ISSUE_TEMPLATE/bug.md CODEOWNERS
        echo 'max_rounds: 2' >> .github/agent-build.yml";
    world.agents.script("implementer", [delivers(GOOD_EDIT).after(edits), delivers("rm CODEOWNERS")]);

    let ran = world.run().await;

    assert_has(&world.implementer_prompt(1), "CODEOWNERS is protected");
    assert_eq!(
        world.changed_on(ran.assert_approved(1).branch()),
        ["A .github/ISSUE_TEMPLATE/bug.md", "M .github/agent-build.yml", "M greet.sh"]
    );
}
