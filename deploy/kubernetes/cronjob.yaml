# Each night, on the threads of one pod: no scheduler, no port and no operator.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: dgraphon-nightly
spec:
  schedule: "0 2 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  jobTemplate:
    spec:
      activeDeadlineSeconds: 57600
      backoffLimit: 4
      # Wait for a preempted pod to end, or its successor would find the run locked.
      podReplacementPolicy: Failed
      podFailurePolicy:
        rules:
          - action: Ignore
            onPodConditions:
              - {type: DisruptionTarget, status: "True"}
          # A change in the network, a mistake or damage: trying again would end the same way.
          - action: FailJob
            onExitCodes: {operator: In, values: [1, 2, 3]}
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true}
          containers:
            - name: nightly
              image: registry.example.com/dgraphon:0.1.0
              args:
                - dgraphon
                - nightly
                - s3://my-bucket/edges.parquet
                - s3://my-bucket/runs
                - --memory-limit=14GiB
              envFrom:
                - secretRef: {name: dgraphon-s3}
              resources:
                requests: {cpu: "8", memory: 16Gi}
                limits: {cpu: "8", memory: 16Gi}
