apiVersion: apps/v1
kind: Deployment
metadata:
  name: hookonce-worker
  labels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: worker}
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: worker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: worker}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      # At least the longest `timeout` of any route, plus 15 s.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: worker}
      containers:
        - name: worker
          image: hookonce:latest  # replace with the image that you pushed
          command: [worker]
          envFrom:
            - secretRef: {name: hookonce}
            - secretRef: {name: hookonce-worker, optional: true}
          ports:
            - {name: admin, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 1
            failureThreshold: 60
          # /healthz does not fail with Postgres or NATS, so their outage restarts nothing.
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 3
            timeoutSeconds: 3
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/hookonce, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: config
          configMap: {name: hookonce}
        # The same secret as files. Unlike env:NAME, file:/secrets/NAME follows a rotation.
        - name: secrets
          secret: {secretName: hookonce-worker, optional: true}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hookonce-worker
spec:
  maxUnavailable: 1
  # Or an outage of Postgres, which makes every pod unready, would block the draining of nodes.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: worker}
---
# Needs an adapter that serves hookonce_backlog_jobs as an external metric; see docs/deployment.md.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hookonce-worker
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hookonce-worker}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: External
      external:
        metric: {name: hookonce_backlog_jobs}
        target: {type: AverageValue, averageValue: "500"}
