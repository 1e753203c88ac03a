apiVersion: apps/v1
kind: Deployment
metadata:
  name: hookonce-receiver
  labels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: receiver}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: receiver}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: receiver}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      # HOOKONCE_DRAIN_DELAY, 15 s for the requests in hand, and a margin.
      terminationGracePeriodSeconds: 35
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
            matchLabels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: receiver}
      containers:
        - name: receiver
          image: hookonce:latest  # replace with the image that you pushed
          command: [receiver]
          env:
            # Go on answering until the ingress has learnt that the pod is leaving.
            - {name: HOOKONCE_DRAIN_DELAY, value: 10s}
          envFrom:
            - secretRef: {name: hookonce}
            - secretRef: {name: hookonce-receiver, optional: true}
          ports:
            - {name: hooks, containerPort: 8080}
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
          secret: {secretName: hookonce-receiver, optional: true}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hookonce-receiver
spec:
  maxUnavailable: 1
  # Or an outage of Postgres, which makes every pod unready, would block the draining of nodes.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: receiver}
---
# Point your ingress here.
apiVersion: v1
kind: Service
metadata:
  name: hookonce-receiver
spec:
  selector: {app.kubernetes.io/name: hookonce, app.kubernetes.io/component: receiver}
  ports:
    - {name: hooks, port: 80, targetPort: hooks}
