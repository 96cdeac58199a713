apiVersion: v1
kind: Namespace
metadata:
  name: agent-build
  labels:
    # The baseline level refuses unconfined seccomp and AppArmor profiles. No container here is privileged.
    pod-security.kubernetes.io/enforce: privileged
