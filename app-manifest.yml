# What the GitHub App needs, and no more. docs/setup.md says how to create the App from it.
name: agent-build
description: Label an issue, get a reviewed pull request. It never merges.
url: https://agent-build.example.com
hook_attributes:
  url: https://agent-build.example.com/webhook
public: false
default_events:
  - issues
default_permissions:
  contents: write # fetch the base, push agent/ branches
  issues: write # comments and labels
  pull_requests: write # open the pull request
  checks: write # the receipt, as a check run
  metadata: read # who has write access
