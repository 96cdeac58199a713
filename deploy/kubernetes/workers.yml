apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: agent-build, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent-build, app.kubernetes.io/component: worker}
    spec:
      # The sandbox needs an unmasked /proc, which only a pod in a user namespace may have.
      hostUsers: false
      automountServiceAccountToken: false
      # The Service's variables would start with AGENT_BUILD_, as settings do.
      enableServiceLinks: false
      # Handing builds back takes up to 25 s.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
      containers:
        - name: agent-build
          image: agent-build
          args: [worker]
          envFrom:
            - secretRef: {name: environment}
          env:
            - {name: AGENT_BUILD_SECRETS_DIR, value: /run/secrets/app}
            # Named, so that a worker does not start without it and wait on an SQLite file of its own.
            - name: AGENT_BUILD_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: environment, key: AGENT_BUILD_DATABASE_URL}
          volumeMounts:
            - {name: data, mountPath: /var/lib/agent-build}
            - {name: settings, mountPath: /etc/agent-build, readOnly: true}
            - {name: app, mountPath: /run/secrets/app, readOnly: true}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 10Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            # The sandbox needs these three: to make namespaces, to mount, and to get a fresh /proc.
            seccompProfile: {type: Unconfined}
            appArmorProfile: {type: Unconfined}
            procMount: Unmasked
      volumes:
        - name: data
          emptyDir: {sizeLimit: 50Gi}
        - name: settings
          configMap: {name: settings}
        - name: app
          # 0440 in octal.
          secret: {secretName: app, defaultMode: 288}
