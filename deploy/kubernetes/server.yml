apiVersion: v1
kind: Service
metadata:
  name: agent-build
spec:
  selector: {app.kubernetes.io/name: agent-build, app.kubernetes.io/component: server}
  ports:
    - {name: http, port: 3000, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: server
spec:
  # Its volume holds the App, so a second server would have none. Add workers instead.
  replicas: 1
  serviceName: agent-build
  selector:
    matchLabels: {app.kubernetes.io/name: agent-build, app.kubernetes.io/component: server}
  template:
    metadata:
      labels: {app.kubernetes.io/name: agent-build, app.kubernetes.io/component: server}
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
        # Otherwise every start would open the App's key to the group, and change the modes of all work trees.
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: agent-build
          image: agent-build
          envFrom:
            - secretRef: {name: environment}
          ports:
            - {name: http, containerPort: 3000}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          volumeMounts:
            - {name: data, mountPath: /var/lib/agent-build}
            - {name: settings, mountPath: /etc/agent-build, readOnly: true}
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
        - name: settings
          configMap: {name: settings}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}
