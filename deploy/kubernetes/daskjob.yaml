# One analysis on a cluster that the Dask operator makes for it, and deletes afterwards.
apiVersion: kubernetes.dask.org/v1
kind: DaskJob
metadata:
  name: dgraphon
spec:
  job:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: &user {runAsNonRoot: true, fsGroup: 1000}
      volumes: &volumes
        - name: tls
          secret: {secretName: dgraphon-tls, defaultMode: 0440}
      containers:
        - name: job
          image: &image registry.example.com/dgraphon:0.1.0
          args:
            - dgraphon
            - analyze
            - s3://my-bucket/edges.parquet
            - --output=s3://my-bucket/runs/first
            - --scheduler=$(DASK_SCHEDULER_ADDRESS)
            - --wait-for-workers=1800
          env: &env
            - {name: DASK_CONFIG, value: /tls/dask.yaml}
            - {name: DASK_SCHEDULER_ADDRESS, value: "tls://dgraphon-scheduler:8786"}
            # The scheduler's node may have to start first.
            - {name: DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT, value: 600s}
          envFrom: &credentials
            - secretRef: {name: dgraphon-s3}
          volumeMounts: &mounts
            - {name: tls, mountPath: /tls, readOnly: true}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
  cluster:
    spec:
      worker:
        replicas: 8
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          volumes: *volumes
          containers:
            - name: worker
              image: *image
              args:
                - dask
                - worker
                - $(DASK_SCHEDULER_ADDRESS)
                - --nthreads=4
                - --memory-limit=7GiB
                - --no-dashboard
                - --dashboard-address=127.0.0.1:0
              env: *env
              envFrom: *credentials
              volumeMounts: *mounts
              resources:
                requests: {cpu: "4", memory: 8Gi}
                limits: {memory: 8Gi}
      scheduler:
        spec:
          automountServiceAccountToken: false
          securityContext: *user
          volumes: *volumes
          containers:
            - name: scheduler
              image: *image
              args:
                - dask
                - scheduler
                - --protocol=tls
                - --no-dashboard
                - --dashboard-address=127.0.0.1:0
              env:
                - {name: DASK_CONFIG, value: /tls/dask.yaml}
              volumeMounts: *mounts
              ports:
                - {name: tcp-comm, containerPort: 8786, protocol: TCP}
              resources:
                requests: {cpu: "1", memory: 2Gi}
        service:
          type: ClusterIP
          selector:
            dask.org/cluster-name: dgraphon
            dask.org/component: scheduler
          ports:
            - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
